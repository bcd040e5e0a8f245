"""Making a circuit shorter without changing what it computes."""

import numpy as np

from abduce.execution.tape.circuit import ONE, ZERO, Circuit
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.jit import inlined, kernel

# Twins come from one step and so lie close together: a table that fits in cache finds them.
_MOST_REMEMBERED = 2**18
_MIXER = 0x2545F4914F6CDD1D


def simplified(circuit: Circuit, inputs: Ints | None = None) -> Circuit:
    """Fold constants, skip multiplications by one, merge equal nodes and drop unused ones.

    `inputs` may give each input a new number, or fix it at `ONE`. In the result, a term's smaller
    operand comes first, so a constant does.
    """
    inputs = np.arange(circuit.inputs) if inputs is None else inputs
    kept_inputs = int(np.count_nonzero(inputs >= 0))
    renamed = np.empty(circuit.nodes, dtype=np.int32)
    renamed[: circuit.inputs] = inputs
    starts, terms = np.zeros_like(circuit.starts), np.empty_like(circuit.terms)
    constants = np.empty(len(circuit.constants) + circuit.nodes)
    constants[: len(circuit.constants)] = circuit.constants
    remembered = min(_MOST_REMEMBERED, 8 << circuit.nodes.bit_length())
    seen = np.zeros((2, remembered), dtype=np.int32)
    made = (kept_inputs, len(circuit.constants))
    nodes, constant_count = _fold(
        circuit.inputs,
        circuit.starts,
        circuit.terms,
        renamed,
        starts,
        terms,
        constants,
        seen,
        *made,
    )
    outputs = _renamed(circuit.outputs, renamed)

    renamed[:nodes] = ZERO
    renamed[:kept_inputs] = renamed[outputs[outputs >= 0]] = 0
    nodes = _drop_unused(starts[: nodes + 1], terms, renamed)
    starts = starts[: nodes + 1].copy()
    return Circuit(
        kept_inputs,
        starts,
        terms[: starts[-1]].copy(),
        constants[:constant_count].copy(),
        _renamed(outputs, renamed),
    )


def _renamed(operands: Ints, names: Ints) -> Ints:
    result = operands.astype(np.int32)
    result[operands >= 0] = names[operands[operands >= 0]]
    return result


@inlined
def _bucket(key: int, seen: Ints) -> int:
    return (key * _MIXER >> 40) & (len(seen[0]) - 1)


@kernel
def _fold(
    inputs: int,
    old_starts: Ints,
    old_terms: Ints,
    renamed: Ints,
    starts: Ints,
    terms: Ints,
    constants: Floats,
    seen: Ints,
    nodes: int,
    constant_count: int,
) -> tuple[int, int]:
    """Write each old node's operand in `renamed`, adding a node or a constant only if need be."""
    bits = constants.view(np.int64)
    for old in range(inputs, len(renamed)):
        start = end = np.int64(starts[nodes])
        offset, key = 0.0, 0
        for term in range(old_starts[old], old_starts[old + 1]):
            a, b = old_terms[term, 0], old_terms[term, 1]
            a, b = renamed[a] if a >= 0 else a, renamed[b] if b >= 0 else b
            a, b = min(a, b), max(a, b)
            if b < 0:
                offset += constants[~a] * constants[~b]
            elif a != ZERO:
                terms[end, 0], terms[end, 1] = a, b
                key = (key + (np.int64(a) << 32) + b) * _MIXER
                key ^= key >> 29
                end += 1

        constant = ONE if offset == 1 else ZERO
        if offset != 0 and offset != 1:
            constants[constant_count] = offset
            bucket = _bucket(bits[constant_count] ^ bits[constant_count] >> 32, seen)
            if constants[seen[0, bucket]] != offset:
                seen[0, bucket] = constant_count
                constant_count += 1
            constant = ~seen[0, bucket]
        if end == start:
            renamed[old] = constant
            continue
        if constant != ZERO:
            terms[end, 0], terms[end, 1] = constant, ONE
            end += 1
        if end == start + 1 and terms[start, 0] == ONE:
            renamed[old] = terms[start, 1]
            continue

        bucket = _bucket(key, seen)
        twin = seen[1, bucket]
        shift = starts[twin] - start
        is_twin = twin < nodes and starts[twin + 1] == end + shift
        for term in range(start, end if is_twin else start):
            is_twin &= terms[term + shift, 0] == terms[term, 0]
            is_twin &= terms[term + shift, 1] == terms[term, 1]
        if not is_twin:
            twin = seen[1, bucket] = nodes
            nodes += 1
            starts[nodes] = end
        renamed[old] = twin
    return nodes, constant_count


@kernel
def _drop_unused(starts: Ints, terms: Ints, renamed: Ints) -> int:
    """Keep, in place, the nodes not marked `ZERO` in `renamed` and all that they depend on."""
    for node in range(len(starts) - 2, -1, -1):
        if renamed[node] != ZERO:
            for term in range(starts[node], starts[node + 1]):
                for side in range(2):
                    if terms[term, side] >= 0:
                        renamed[terms[term, side]] = 0
    nodes = used = start = 0
    for node in range(len(starts) - 1):
        end = starts[node + 1]
        if renamed[node] != ZERO:
            for term in range(start, end):
                for side in range(2):
                    operand = terms[term, side]
                    terms[used, side] = renamed[operand] if operand >= 0 else operand
                used += 1
            renamed[node] = nodes
            nodes += 1
            starts[nodes] = used
        start = end
    return nodes
