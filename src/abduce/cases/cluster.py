"""Cases in a Dask dataframe, worked on where they lie.

Everything is a task in Dask's graph and nothing is scattered, so the scheduler can make again
whatever a lost worker held.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, Generic, TypeVar

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")

_RESULTS_A_TASK = 16


def is_dask_frame(cases: object) -> bool:
    return type(cases).__module__.startswith("dask.") and hasattr(cases, "columns")


def by_partition(answer: Callable[[Any], Any], frame: Any) -> Any:
    """A lazy dataframe of `answer` applied to each partition, which is a pandas frame."""
    from dask.dataframe.utils import make_meta  # type: ignore[attr-defined]

    # Answering no rows finds the result's columns, and refuses bad arguments here and now.
    empty = answer(make_meta(frame))  # type: ignore[no-untyped-call]
    return frame.map_partitions(_apply, _once(answer), meta=empty)


class Partitions(Generic[_Part]):
    """Something for each partition of a dataframe."""

    def __init__(self, parts: Sequence[Any]) -> None:
        self._parts = parts

    @classmethod
    def of(cls, frame: Any, opened: Callable[[Any, int], _Part]) -> "Partitions[_Part]":
        """`opened` takes each partition and its number."""
        from dask.delayed import delayed

        shared, task = _once(opened), delayed(_apply)
        numbered = enumerate(frame.to_delayed())
        return cls([task(part, shared, number) for number, part in numbered])

    def map(self, work: Callable[[_Part], _Result]) -> "Partitions[_Result]":
        """The results, which are computed once and stay on the workers."""
        from dask.base import persist

        return Partitions(persist(*self._each(work)))  # type: ignore[no-untyped-call]

    def total(
        self, work: Callable[[_Part], _Result], add: Callable[[_Result, _Result], _Result]
    ) -> _Result:
        """The results added up, always in the same order."""
        from dask.delayed import delayed

        results = self._each(work)
        while len(results) > 1:
            starts = range(0, len(results), _RESULTS_A_TASK)
            results = [delayed(reduce)(add, results[at : at + _RESULTS_A_TASK]) for at in starts]
        total: _Result = results[0].compute()
        return total

    def _each(self, work: Callable[[_Part], Any]) -> list[Any]:
        from dask.delayed import delayed

        shared, task = _once(work), delayed(_apply)
        return [task(part, shared) for part in self._parts]


def _once(work: Callable[..., Any]) -> Any:
    """A function as a task of its own, so that each worker receives it once."""
    from dask.delayed import delayed

    return delayed(lambda: work)()


def _apply(part: Any, work: Callable[..., Any], *more: object) -> Any:
    return work(part, *more)
