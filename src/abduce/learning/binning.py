"""Cutting a column of measurements into intervals."""

import math
from collections.abc import Sequence
from itertools import pairwise
from numbers import Real

import numpy as np

from abduce.cases.source import MAX_STATES_SHOWN
from abduce.errors import AbduceError, whole_number
from abduce.model.matching import intervals
from abduce.runtime.arrays import Floats

Binning = int | Sequence[float]
"""A number of bins that hold about as many cases each, or the edges between the bins."""


def checked_binning(binning: object) -> Binning:
    if isinstance(binning, list | tuple | np.ndarray) and np.iterable(binning):
        edges = [float(edge) if isinstance(edge, Real) else math.nan for edge in binning]
        if not all(a < b for a, b in pairwise([-math.inf, *edges, math.inf])):
            raise AbduceError(
                f"the edges of bins must be finite numbers that rise, not {binning!r}"
            )
        checked: Binning = edges
        count = len(edges) + 1
    else:
        checked = count = whole_number(binning, "the number of bins", 2)
    if count > MAX_STATES_SHOWN:
        raise AbduceError(f"{count:,} bins are past the limit of {MAX_STATES_SHOWN:,}")
    return checked


def binned_states(numbers: Floats, binning: Binning) -> tuple[str, ...]:
    """The intervals for some finite numbers. Equal numbers share one, so there may be fewer.

    >>> binned_states(np.array([0.12, 0.31, 0.48, 1.93, 2.71, 14.2]), 3)
    ('(-inf, 0.4)', '[0.4, 2)', '[2, inf)')
    """
    if not isinstance(binning, int):
        return intervals(binning)
    values, counts = np.unique(numbers, return_counts=True)
    below = np.concatenate([[0], np.cumsum(counts)])
    edges, start = [], 0
    for left in range(binning, 1, -1):
        if start >= len(values) - 1:
            break
        # A share of what is left, so that a value which fills several shares wastes no bins.
        wanted = below[start] + (below[-1] - below[start]) / left
        start += 1 + int(np.abs(below[start + 1 : -1] - wanted).argmin())
        edges.append(_roundest(float(values[start - 1]), float(values[start])))
    return intervals(edges)


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and not above `high`."""
    if low < 0 <= high:
        return 0.0
    rounded = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 17))
    return next((edge for edge in rounded if low < edge <= high), high)
