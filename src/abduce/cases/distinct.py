"""Finding the rows of a table that are the same."""

import numpy as np

from abduce.runtime.arrays import Ints

_MOST_KEYS = 2**62


def distinct_cases(codes: Ints) -> tuple[Ints, Ints]:
    """The different columns of `codes`, and which of them each column is.

    >>> distinct_cases(np.array([[1, -1, 1], [0, 0, 0]]))
    (array([[-1,  1],
           [ 0,  0]]), array([1, 0, 1]))
    """
    cases = codes.shape[1]
    keys: Ints = np.zeros(cases, dtype=np.int64)
    key_count = 1
    for row, greatest in zip(codes, codes.max(axis=1, initial=0).tolist(), strict=True):
        radix = greatest + 2
        if key_count * radix > _MOST_KEYS:
            keys, key_count = _ranked(keys, key_count)
        keys *= radix
        keys += row
        keys += 1
        key_count *= radix
    which, count = _ranked(keys, key_count)
    examples = np.empty(count, dtype=np.intp)
    examples[which] = np.arange(cases)
    return codes.take(examples, axis=1), which


def _ranked(keys: Ints, key_count: int) -> tuple[Ints, int]:
    """The keys renumbered from 0 without gaps, and how many there are."""
    if key_count > 4 * len(keys):
        used, ranks = np.unique(keys, return_inverse=True)
        return ranks, len(used)
    is_used = np.zeros(key_count, dtype=bool)
    is_used[keys] = True
    ranks = np.cumsum(is_used) - 1
    return ranks[keys], int(ranks[-1]) + 1
