"""The compiled loop that draws cases.

Indices are unsigned, so that Numba emits no test for negative ones and the loops vectorise.
"""

import numpy as np

from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.jit import inlined, kernel

_U = np.uint64
_MOST_SCANNED = 24  # With more states than this, bisection beats comparing with each.


@inlined
def _uniform(key: np.uint64, case: np.uint64) -> float:
    """Number `case` of the SplitMix64 stream that starts at `key`, from 0 up to but not 1."""
    bits = key + case * _U(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> _U(30))) * _U(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> _U(27))) * _U(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> _U(31))) >> _U(11)) * 2.0**-53


@inlined
def _pass_thresholds(
    thresholds: Floats, states: np.uint64, chances: Floats, entries: Ints, count: np.uint64
) -> None:
    """Move each of `entries` from the start of its row past the thresholds under its chance."""
    if states <= _MOST_SCANNED:
        for _ in range(_U(1), states):
            for i in range(count):
                entries[i] += _U(thresholds[entries[i]] <= chances[i])
        return
    while states > 1:
        half = states >> _U(1)
        for i in range(count):
            entries[i] += half * _U(thresholds[entries[i] + half - _U(1)] <= chances[i])
        states -= half


@kernel
def draw_cases(
    steps: Ints,
    inputs: Ints,
    thresholds: Floats,
    log_totals: Floats,
    keys: Ints,
    first_case: np.uint64,
    start: np.uint64,
    stop: np.uint64,
    codes: Ints,
    log_weights: Floats,
    rows: Ints,
    entries: Ints,
    chances: Floats,
) -> None:
    """Fill `codes[:, start:stop]`, and add to `log_weights` unless that is empty.

    `Sampler` describes the first five arrays. The last three are scratch: their length is the
    number of cases that go through each step together.
    """
    while start < stop:
        count = min(_U(len(rows)), stop - start)
        for step in range(len(steps)):
            output, states, table = steps[step, 0], steps[step, 1], steps[step, 2]
            key = keys[step]
            for i in range(count):
                rows[i] = table
                chances[i] = _uniform(key, first_case + start + i)
            for link in range(steps[step, 3], steps[step, 4]):
                parent, stride = inputs[link, 0], inputs[link, 1]
                for i in range(count):
                    rows[i] += stride * _U(codes[parent, start + i])
            for i in range(count):
                entries[i] = rows[i]
            _pass_thresholds(thresholds, states, chances, entries, count)
            for i in range(count):
                codes[output, start + i] = entries[i] - rows[i]
            if len(log_weights) and steps[step, 5]:
                for i in range(count):
                    log_weights[start + i] += log_totals[rows[i]]
        start += count
