"""Keeping the cases that EM goes over again and again: merged, and on disk if they are many."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from abduce.cases.distinct import distinct_cases
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.files import about_file
from abduce.runtime.threads import spans

CHUNK_CELLS = 2**23
BYTES_IN_MEMORY = 2**26

_ROW_OVERHEAD = 16  # Merging holds several numbers for each row, however few its cells.

Arrays = list[NDArray[Any]]


def merged(codes: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """The different cases, each with its total weight. Those that weigh nothing are left out."""
    cases, which = distinct_cases(codes)
    totals = np.bincount(which, weights).astype(np.float64)
    return (cases, totals) if totals.all() else (cases[:, totals > 0], totals[totals > 0])


def merged_chunks(batches: Iterable[tuple[Ints, Floats]]) -> Iterator[tuple[Ints, Floats]]:
    """The same cases in chunks of bounded size, none empty. A log that repeats itself makes one."""
    waiting: list[tuple[Ints, Floats]] = []
    rows = 0
    for codes, weights in batches:
        most = 1 + CHUNK_CELLS // (len(codes) + _ROW_OVERHEAD)
        for span in spans(len(weights), most):
            waiting.append((codes[:, span], weights[span]))
            rows += span.stop - span.start
            if rows >= most:
                waiting = [_joined(waiting)]
                if (rows := len(waiting[0][1])) > most // 2:
                    yield waiting.pop()
                    rows = 0
    if waiting and len((last := _joined(waiting))[1]):
        yield last


def _joined(batches: list[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
    codes, weights = zip(*batches, strict=True)
    return merged(np.hstack(codes), np.hstack(weights))


class Shelf:
    """Like a list of lists of arrays, of which only the first few stay in memory."""

    def __init__(self) -> None:
        self._in_memory: list[Arrays] = []
        self._bytes = 0
        self._file: IO[bytes] | None = None
        self._lengths_on_disk: list[int] = []

    def append(self, arrays: Arrays) -> None:
        self._bytes += sum(array.nbytes for array in arrays)
        if self._bytes <= BYTES_IN_MEMORY:
            self._in_memory.append(arrays)
            return
        with about_file(f"{tempfile.gettempdir()} (TMPDIR), where EM keeps a large log"):
            if self._file is None:
                self._file = tempfile.TemporaryFile(prefix="abduce-")  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            for array in arrays:
                np.save(self._file, array)
        self._lengths_on_disk.append(len(arrays))

    def __iter__(self) -> Iterator[Arrays]:
        yield from self._in_memory
        if self._file is not None:
            self._file.seek(0)
            for length in self._lengths_on_disk:
                yield [np.load(self._file) for _ in range(length)]


Store = Shelf | list[Arrays]
"""A cluster's workers use plain lists, which Dask itself moves to disk."""
