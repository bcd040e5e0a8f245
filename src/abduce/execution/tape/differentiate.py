"""The backward pass of a circuit, as more circuit."""

import numpy as np

from abduce.execution.tape.circuit import ONE, Circuit
from abduce.runtime.arrays import Ints
from abduce.runtime.jit import kernel


def with_beliefs(circuit: Circuit, inputs: Ints) -> Circuit:
    """Add an output for each of `inputs`: the input times the total's derivative by it.

    That is the part of the total in which the input takes part. For the indicator of a state it
    is P(state, evidence), and for a table's entry it is P(its row and state, evidence).
    """
    nodes, total = circuit.nodes, int(circuit.outputs[0])
    # Node i's derivative is node 2 * nodes - 1 - i, with a term for each use of node i.
    uses = np.zeros(nodes, dtype=np.int32)
    _count_uses(circuit.terms, uses)
    if total >= 0:
        uses[total] += 1
    lengths = np.concatenate([uses[::-1], np.ones(len(inputs), dtype=np.int32)])
    ends = circuit.starts[-1] + np.cumsum(lengths, dtype=np.int32)
    starts = np.concatenate([circuit.starts, ends])
    terms = np.empty((starts[-1], 2), dtype=np.int32)
    terms[: len(circuit.terms)] = circuit.terms
    cursors = starts[nodes : 2 * nodes][::-1].copy()
    _transpose(circuit.starts, terms, cursors)
    if total >= 0:
        terms[cursors[total]] = ONE
    terms[starts[2 * nodes] :] = np.column_stack([inputs, 2 * nodes - 1 - inputs])
    outputs = np.concatenate([[total], 2 * nodes + np.arange(len(inputs))])
    return circuit._replace(starts=starts, terms=terms, outputs=outputs)


@kernel
def _count_uses(terms: Ints, uses: Ints) -> None:
    for term in range(len(terms)):
        for side in range(2):
            if terms[term, side] >= 0:
                uses[terms[term, side]] += 1


@kernel
def _transpose(starts: Ints, terms: Ints, cursors: Ints) -> None:
    nodes = len(cursors)
    for node in range(nodes):
        for term in range(starts[node], starts[node + 1]):
            for side in range(2):
                operand = terms[term, side]
                if operand >= 0:
                    terms[cursors[operand], 0] = 2 * nodes - 1 - node
                    terms[cursors[operand], 1] = terms[term, 1 - side]
                    cursors[operand] += 1
