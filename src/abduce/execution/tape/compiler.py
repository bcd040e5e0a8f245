"""From a plan and its tables to a tape."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from abduce.execution.tape.assemble import assembled
from abduce.execution.tape.circuit import ONE, ZERO, Circuit, bounds_of
from abduce.execution.tape.differentiate import with_beliefs
from abduce.execution.tape.simplify import simplified
from abduce.execution.tape.tape import Tape
from abduce.execution.tape.unroll import unrolled
from abduce.planning.plan import Plan
from abduce.runtime.arrays import Floats, Ints

# The most that any stage holds at once, for each term of the forward pass that it starts from.
_UNROLLING_BYTES_A_TERM = 56
_COMPILING_BYTES_A_TERM = 100
_COMPILING_BYTES_A_NODE = 100
_MOST_TERMS = 2**28  # Three times as many must still be numbered in 32 bits.


def forward_circuit(plan: Plan, tables: Sequence[Floats], memory: int) -> Circuit | None:
    """The plan's root as a circuit; None if it could not be compiled within `memory`.

    The plan's first factors are the constant `tables`, and the entries of the rest are inputs.
    """
    shapes = plan.problem.scopes[len(tables) :]
    entries = np.concatenate([np.ravel(table) for table in tables])
    if _UNROLLING_BYTES_A_TERM * len(entries) > memory:
        return None
    constants, codes = np.unique(entries, return_inverse=True)
    operands = ~np.where(constants == 1, ~ONE, 2 + np.arange(len(constants)))
    operands[constants == 0] = ZERO
    leaves: list[Ints] = np.split(operands[codes], list(accumulate(t.size for t in tables[:-1])))
    bounds = bounds_of(map(plan.problem.size, shapes))
    leaves += map(np.arange, bounds[:-1], bounds[1:])
    most_terms = min(memory // _UNROLLING_BYTES_A_TERM, _MOST_TERMS)
    raw = unrolled(plan, leaves, int(bounds[-1]), np.concatenate([[0, 1], constants]), most_terms)
    if raw is None:
        return None
    circuit = simplified(raw)
    needed = _COMPILING_BYTES_A_TERM * len(circuit.terms) + _COMPILING_BYTES_A_NODE * circuit.nodes
    return circuit if needed <= memory else None


def tape_of(
    forward: Circuit, sizes: dict[int, int], given: Sequence[int], targets: Sequence[int]
) -> Tape:
    """The tape that takes findings on `given` to the beliefs in `targets`.

    `sizes` has the variables whose indicators are the circuit's inputs, in order. Those that are
    not given stay at 1, which turns much of the circuit into constants.
    """
    bounds = bounds_of(sizes.values())
    span = dict(zip(sizes, map(np.arange, bounds[:-1], bounds[1:]), strict=True))
    given_inputs, target_inputs = (
        np.concatenate([np.arange(0), *(span[variable] for variable in group)])
        for group in (given, targets)
    )
    inputs = np.full(forward.inputs, ONE)
    inputs[given_inputs] = np.arange(len(given_inputs))
    code = assembled(simplified(with_beliefs(forward, target_inputs), inputs))
    return Tape(code, {v: sizes[v] for v in given}, {v: sizes[v] for v in targets})
