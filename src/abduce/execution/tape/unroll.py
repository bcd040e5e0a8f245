"""From a plan's contractions to a circuit, leaving out every term that has a zero in it."""

from collections.abc import Sequence

import numpy as np

from abduce.execution.offsets import OffsetTables
from abduce.execution.tape.circuit import ZERO, Circuit
from abduce.planning.plan import Plan
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.jit import kernel


def unrolled(
    plan: Plan, leaves: Sequence[Ints], inputs: int, constants: Floats, most_terms: int
) -> Circuit | None:
    """The circuit of the forward pass, given each leaf's operands; None if it grows too long."""
    sizes = dict(enumerate(plan.problem.sizes))
    operands = {leaf: np.ravel(array).astype(np.int32) for leaf, array in enumerate(leaves)}
    all_lengths, all_terms = [np.zeros(inputs + 1, dtype=np.int32)], []
    nodes, room = inputs, most_terms
    for out, left, right, eliminated in plan.steps:
        if plan.problem.size(plan.scopes[out]) > room:
            return None
        tables = OffsetTables(sizes, plan.scopes[left], plan.scopes[right])
        kept, summed = tables.over(plan.scopes[out]), tables.over(eliminated)
        operands[out], lengths = np.empty((2, len(kept)), dtype=np.int32)
        terms = np.empty((min(room, len(kept) * len(summed)), 2), dtype=np.int32)
        made, used = _unroll_step(
            operands.pop(left),
            operands.pop(right),
            kept,
            summed,
            nodes,
            operands[out],
            lengths,
            terms,
        )
        if used < 0:
            return None
        all_lengths.append(lengths[:made].copy())
        all_terms.append(terms[:used].copy())
        nodes, room = nodes + made, room - used
    starts = np.cumsum(np.concatenate(all_lengths), dtype=np.int32)
    return Circuit(inputs, starts, np.concatenate(all_terms), constants, operands[plan.root])


@kernel
def _unroll_step(
    left: Ints,
    right: Ints,
    kept: Ints,
    summed: Ints,
    first_node: int,
    out: Ints,
    lengths: Ints,
    terms: Ints,
) -> tuple[int, int]:
    made = used = 0
    for entry in range(len(out)):
        start = used
        for term in range(len(summed)):
            a, b = left[kept[entry, 0] + summed[term, 0]], right[kept[entry, 1] + summed[term, 1]]
            if a != ZERO and b != ZERO:
                if used == len(terms):
                    return made, -1
                terms[used, 0], terms[used, 1] = a, b
                used += 1
        out[entry] = ZERO
        if used > start:
            out[entry], lengths[made] = first_node + made, used - start
            made += 1
    return made, used
