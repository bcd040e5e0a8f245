"""A tape that sums, over many cases, the part that each table entry plays in them."""

import math

import numpy as np

from abduce.execution.tape.assemble import assembled
from abduce.execution.tape.circuit import Circuit, bounds_of
from abduce.execution.tape.costs import SAFE_TOTAL
from abduce.execution.tape.differentiate import with_beliefs
from abduce.execution.tape.kernels import run_stream
from abduce.execution.tape.lanes import (
    Shape,
    add,
    converted,
    filled,
    load,
    logarithm,
    multiply_add,
    plain,
    ratio,
    shape_of,
    store,
    where_allowed,
    zeros,
)
from abduce.execution.tape.simplify import simplified
from abduce.runtime.arrays import Floats, Ints, aligned_floats
from abduce.runtime.jit import kernel
from abduce.runtime.threads import in_parallel, spans

_LANES = 8
_WORDS_A_TASK = 2**23
_MOST_TASKS = 64


class CountingTape:
    """A circuit whose inputs are table entries and then indicators, so one tape serves any tables.

    An entry's expected count is the entry times the sum, over the cases, of the total's derivative
    by it over the total. Many entries share a derivative, and only the sums leave the kernel.
    """

    def __init__(self, forward: Circuit, rows: list[int], sizes: list[int]) -> None:
        """Each group of indicators has a size, and a row of the codes that sets it."""
        self._rows = np.array(rows, np.int32)
        entries = forward.inputs - sum(sizes)
        self._bounds = 1 + entries + bounds_of(sizes)
        both = with_beliefs(forward, np.arange(entries))
        derivatives = both.terms[both.starts[both.outputs[1:]], 1]
        circuit = simplified(both._replace(outputs=np.append(both.outputs[0], derivatives)))
        # An entry is the same for all cases, so read it as a constant: an eighth of the traffic.
        first = circuit.terms[:, 0]
        is_entry = (first >= 0) & (first < entries)
        first[is_entry] = ~(len(circuit.constants) + first[is_entry])
        self._code = assembled(circuit)
        operands = self._code.outputs[1:]
        self._slots, self._slot_of = np.unique(np.maximum(operands, 0), return_inverse=True)
        self._factors = np.ones(entries)  # Slot 0 holds 1, and stands in for the constants.
        self._factors[operands < 0] = circuit.constants[~operands[operands < 0]]

    def run(
        self,
        entries: Floats,
        codes: Ints,
        weights: Floats,
        threads: int,
        memory: int,
        is_wide: bool = False,
    ) -> tuple[Floats, Floats]:
        """The expected counts, and the logarithm of each case's total.

        In plain floats only the cases above `SAFE_TOTAL` are counted. Wide numbers count all, but
        need every entry to be above it or zero.
        """
        code, cases = self._code, len(weights)
        padded = -(-cases // _LANES) * _LANES
        # The spare lanes repeat a case. Blanks where no case has any could sum to infinity.
        inputs = np.ascontiguousarray(np.pad(codes, ((0, 0), (0, padded - cases)), "edge"))
        shares, totals, heaviest = np.zeros(padded), np.empty(padded), weights.max()
        shares[:cases] = weights / heaviest
        constants = np.concatenate([code.constants, entries])
        fixed = code.stream, constants, code.outputs[0], self._slots, self._rows, self._bounds
        words, shape = code.slots * _LANES * (1 + is_wide), shape_of(_LANES, is_wide)
        least = -math.inf if is_wide else math.log(SAFE_TOTAL)

        def run_span(span: slice) -> Floats:
            work, sums = aligned_floats(words), aligned_floats(len(self._slots) * _LANES)
            sums[:] = 0
            batch = inputs, span.start, span.stop, shares, least, totals
            _sum_derivatives(*fixed, *batch, work, sums, shape)
            return np.asarray(sums.reshape(-1, _LANES).sum(axis=1))

        # The spans do not depend on the threads, and so neither does the order of the additions.
        vectors = padded // _LANES
        tasks = min(_MOST_TASKS, 1 + vectors * len(code.stream) * _LANES // _WORDS_A_TASK)
        threads = max(1, min(threads, memory // (16 * words)))
        parts = in_parallel(run_span, spans(padded, _LANES * -(-vectors // tasks)), threads)
        sums = np.sum(parts, axis=0)[self._slot_of]
        return entries * self._factors * sums * heaviest, totals[:cases]


@kernel
def _sum_derivatives(
    stream: Ints,
    constants: Floats,
    root: int,
    slots: Ints,
    rows: Ints,
    bounds: Ints,
    codes: Ints,
    start: int,
    stop: int,
    shares: Floats,
    least: float,
    totals: Floats,
    work: Floats,
    sums: Floats,
    shape: Shape,
) -> None:
    """Add up `slots`, each case's values times its share over its total. It uses up `shares`.

    The entries are the last of `constants`. `least` and `totals` are logarithms.
    """
    zero = zeros(shape)
    one, floats, entries = filled(1.0, zero), plain(zero), bounds[0] - 1
    for entry in range(entries):
        store(work, (1 + entry) * _LANES, filled(constants[entry - entries], zero))
    for case in range(start, stop, _LANES):
        for group in range(len(rows)):
            place = rows[group] * codes.shape[1] + case
            for slot in range(bounds[group], bounds[group + 1]):
                store(work, slot * _LANES, where_allowed(codes, place, slot - bounds[group], one))
        run_stream(stream, constants, work, shape)
        total = load(work, root * _LANES, zero)
        store(totals, case, logarithm(total))
        for lane in range(case, case + _LANES):
            shares[lane] *= totals[lane] > least
        scale = ratio(converted(load(shares, case, floats), zero), total)
        for at in range(len(slots)):
            term = plain(multiply_add(load(work, slots[at] * _LANES, zero), scale, zero))
            store(sums, at * _LANES, add(load(sums, at * _LANES, floats), term))
