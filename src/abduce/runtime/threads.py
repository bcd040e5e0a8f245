"""Running kernels, which release the interpreter's lock, on several cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from abduce.errors import whole_number

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def thread_count(threads: int | None = None) -> int:
    """The number asked for, or else the number of cores that this process may use."""
    if threads is None:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    return whole_number(threads, "threads", 1)


def spans(length: int, step: int) -> list[slice]:
    """Consecutive slices of at most `step` items that cover `length` items."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def in_parallel(
    work: Callable[[_Item], _Result], items: Iterable[_Item], threads: int
) -> list[_Result]:
    """`work` applied to each item, in order. No thread outlives the call, so forks are safe."""
    items = list(items)
    if threads == 1 or len(items) <= 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(threads)
    try:
        futures = [pool.submit(copy_context().run, work, item) for item in items]
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)


def one_ahead(items: Iterator[_Item]) -> Iterator[_Item]:
    """The same items, none of them None. Each is made on a thread while the last is being used."""
    pool, is_abandoned = ThreadPoolExecutor(1), False
    try:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
    except GeneratorExit:
        # The garbage collector may be closing this inside a lock that joining a thread needs.
        is_abandoned = True
        raise
    finally:
        pool.shutdown(wait=not is_abandoned)
