"""Improving a plan by simulated annealing on its tree.

The one move turns (A * B) * C into (A * C) * B. It changes a single node's scope, so its effect on
the cost is known at once. The method is from Kalachev, Panteleev and Yung, "Multi-tensor
contraction for XEB verification of quantum circuits" (2021).
"""

import math

import numpy as np

from abduce.planning.plan import Plan
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.jit import inlined, kernel
from abduce.runtime.threads import spans

_SPARE_WIDTH = 8
_MOVES_A_CALL = 2**19  # Ctrl-C is heard only between calls of the kernel.
_HOT, _COLD = 1.5, 15.0  # Inverse temperatures, for a cost measured in natural logarithms.
_IN_A, _IN_B, _IN_C, _IN_RESULT = 1, 2, 4, 8


def annealed(plan: Plan, entry_cost: float, sweeps: int, seed: int) -> Plan:
    """The plan after `sweeps` tries at each of its nodes, while the temperature falls."""
    widths = np.array([len(scope) for scope in plan.scopes], dtype=np.int32)
    scopes = np.zeros((len(widths), widths.max() + _SPARE_WIDTH), dtype=np.int32)
    is_used = np.arange(scopes.shape[1]) < widths[:, None]
    scopes[is_used] = [variable for scope in plan.scopes for variable in scope]
    pairs = np.array(plan.pairs, dtype=np.int32)
    sizes = np.array(plan.problem.sizes, dtype=np.float64)
    marks, spare = np.zeros(len(sizes), dtype=np.int32), np.zeros(3 * scopes.shape[1], np.int32)
    coldness = np.geomspace(_HOT, _COLD, sweeps)
    fixed = pairs, scopes, widths, sizes, float(entry_cost), marks, spare
    for span in spans(sweeps, 1 + _MOVES_A_CALL // len(pairs)):
        seed = _anneal(*fixed, coldness[span], np.uint64(seed))
    return Plan.from_tree(plan.problem, [(left, right) for left, right in pairs.tolist()])


@inlined
def _mark(marks: Ints, scopes: Ints, widths: Ints, node: int, flag: int) -> None:
    for position in range(widths[node]):
        marks[np.uint32(scopes[node, position])] |= flag


@kernel
def _anneal(
    pairs: Ints,
    scopes: Ints,
    widths: Ints,
    sizes: Floats,
    entry_cost: float,
    marks: Ints,
    spare: Ints,
    coldness: Floats,
    random: np.uint64,
) -> int:
    """Make a sweep at each coldness, and return the state of the random generator."""
    leaves = len(widths) - len(pairs)
    for beta in coldness:
        for outer in range(len(pairs)):
            random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            side = np.int64(random >> np.uint64(63))
            if pairs[outer, side] < leaves:
                side = 1 - side
            inner = pairs[outer, side]
            if inner < leaves:
                continue
            turn = np.int64(random >> np.uint64(62)) & 1
            a, b = pairs[inner - leaves, turn], pairs[inner - leaves, 1 - turn]
            c = pairs[outer, 1 - side]
            _mark(marks, scopes, widths, a, _IN_A)
            _mark(marks, scopes, widths, b, _IN_B)
            _mark(marks, scopes, widths, c, _IN_C)
            _mark(marks, scopes, widths, leaves + outer, _IN_RESULT)

            old_first = old_entries = old_second = new_first = new_entries = new_second = 1.0
            width = 0
            for node in (a, b, c):
                for position in range(widths[node]):
                    variable = np.uint32(scopes[node, position])
                    flags, size = marks[variable], sizes[variable]
                    marks[variable] = 0
                    in_ab, in_ac = flags & (_IN_A | _IN_B) != 0, flags & (_IN_A | _IN_C) != 0
                    in_old = in_ab & (flags & (_IN_C | _IN_RESULT) != 0)
                    in_new = in_ac & (flags & (_IN_B | _IN_RESULT) != 0)
                    old_first *= size if in_ab else 1.0
                    old_entries *= size if in_old else 1.0
                    old_second *= size if in_old | (flags & _IN_C != 0) else 1.0
                    new_first *= size if in_ac else 1.0
                    new_entries *= size if in_new else 1.0
                    new_second *= size if in_new | (flags & _IN_B != 0) else 1.0
                    spare[width] = variable
                    width += in_new

            old = old_first + entry_cost * old_entries + old_second
            new = new_first + entry_cost * new_entries + new_second
            chance = ((random >> np.uint64(30)) & np.uint64(2**32 - 1)) / 2**32
            if width <= scopes.shape[1] and (new <= old or chance < math.pow(old / new, beta)):
                pairs[inner - leaves, 1 - turn], pairs[outer, 1 - side] = c, b
                widths[inner] = width
                for position in range(width):
                    scopes[inner, position] = spare[position]
    return random  # type: ignore[return-value]
