"""From a circuit to the stream of numbers that the kernels run.

The stream is a series of runs. A run is `count, scaled, products`, then for each of `count` nodes
its slot, `scaled` pairs of a constant and a slot, and `products` pairs of slots. Like nodes are
put side by side so that the kernel's loops are predictable, and slots are reused so that the
values stay in cache. Slot 0 holds 1, and the inputs follow. A count of 0 ends the stream.
"""

from typing import NamedTuple

import numpy as np

from abduce.execution.tape.circuit import Circuit
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.jit import inlined, kernel

_WINDOW_BITS = 10  # Nodes are reordered within windows of this many bits, to stay near their use.
_COUNT_BITS = 18
_NEVER_FREED = 2**30


class Code(NamedTuple):
    """A circuit ready to run.

    Attributes:
        outputs: The slot in which each output ends up, or its constant's operand.
    """

    stream: Ints
    constants: Floats
    outputs: Ints
    slots: int
    terms: int


def assembled(circuit: Circuit) -> Code:
    """The code of a simplified circuit."""
    count, window = circuit.nodes - circuit.inputs, 1 << _WINDOW_BITS
    keys = np.full(-(-count // window) * window, np.iinfo(np.int64).max)
    uses = np.zeros(circuit.nodes, dtype=np.int32)
    _survey(circuit.inputs, circuit.starts, circuit.terms, keys, uses)
    keys.reshape(-1, window).sort()
    is_node = circuit.outputs >= 0
    uses[circuit.outputs[is_node]] = uses[: circuit.inputs] = _NEVER_FREED

    stream = np.empty(2 * len(circuit.terms) + 4 * count + 1, dtype=np.uint32)
    slot_of, free = np.arange(1, circuit.nodes + 1, dtype=np.int32), np.empty(count, dtype=np.int32)
    length, slots = _write(
        circuit.inputs, circuit.starts, circuit.terms, keys[:count], uses, slot_of, free, stream
    )
    outputs = circuit.outputs.astype(np.int32)
    outputs[is_node] = slot_of[outputs[is_node]]
    stream.resize(length, refcheck=False)
    return Code(stream, circuit.constants, outputs, slots, len(circuit.terms))


@inlined
def _scaled_terms(starts: Ints, terms: Ints, node: int) -> int:
    scaled = 0
    for term in range(starts[node], starts[node + 1]):
        scaled += terms[term, 0] < 0
    return scaled


@kernel
def _survey(inputs: int, starts: Ints, terms: Ints, keys: Ints, uses: Ints) -> None:
    """Count each node's uses, and key it by its depth in its window, its shape and its place."""
    most = (1 << _COUNT_BITS) - 1
    for node in range(inputs, len(uses)):
        place = (node - inputs) & ((1 << _WINDOW_BITS) - 1)
        depth = 0
        for term in range(starts[node], starts[node + 1]):
            for side in range(2):
                operand = terms[term, side]
                if operand >= 0:
                    uses[operand] += 1
                if operand >= node - place:
                    depth = max(
                        depth, 1 + (keys[operand - inputs] >> (2 * _COUNT_BITS + _WINDOW_BITS))
                    )
        scaled = _scaled_terms(starts, terms, node)
        products = starts[node + 1] - starts[node] - scaled
        shape = min(scaled, most) << _COUNT_BITS | min(products, most)
        keys[node - inputs] = (depth << 2 * _COUNT_BITS | shape) << _WINDOW_BITS | place


@kernel
def _write(
    inputs: int,
    starts: Ints,
    terms: Ints,
    keys: Ints,
    uses: Ints,
    slot_of: Ints,
    free: Ints,
    stream: Ints,
) -> tuple[int, int]:
    """Write the nodes in the order of `keys`, and return the stream's length and the slots used."""
    place_mask = (1 << _WINDOW_BITS) - 1
    slots, free_count, cursor, run = inputs + 1, 0, 0, -1
    for turn in range(len(keys)):
        node = inputs + (turn & ~place_mask) + (keys[turn] & place_mask)
        scaled = _scaled_terms(starts, terms, node)
        products = starts[node + 1] - starts[node] - scaled
        if run < 0 or stream[run + 1] != scaled or stream[run + 2] != products:
            run, cursor = cursor, cursor + 3
            stream[run], stream[run + 1], stream[run + 2] = 0, scaled, products
        stream[run] += 1

        next_scaled, next_product = cursor + 1, cursor + 1 + 2 * scaled
        for term in range(starts[node], starts[node + 1]):
            a, b = terms[term, 0], terms[term, 1]
            if a < 0:
                stream[next_scaled], stream[next_scaled + 1] = ~a, slot_of[b] if b >= 0 else 0
                next_scaled += 2
            else:
                stream[next_product], stream[next_product + 1] = slot_of[a], slot_of[b]
                next_product += 2
            for operand in (a, b):
                if operand >= 0:
                    uses[operand] -= 1
                    if uses[operand] == 0:
                        free[free_count] = slot_of[operand]
                        free_count += 1
        if free_count:
            free_count -= 1
            slot_of[node] = free[free_count]
        else:
            slot_of[node] = slots
            slots += 1
        stream[cursor], cursor = slot_of[node], next_product
    stream[cursor] = 0
    return cursor + 1, slots
