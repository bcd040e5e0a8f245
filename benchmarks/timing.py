"""The stopwatch that abduce and its peers share."""

import statistics
import time
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import TypeVar

_Case = TypeVar("_Case")
_Result = TypeVar("_Result")


def timed(work: Callable[[], _Result], seconds: float = 1.0) -> tuple[float, _Result]:
    """The median time of the runs that fit in `seconds`, and the result.

    The first run is a warm-up, unless it takes several times that by itself.
    """
    times: list[float] = []
    results: list[_Result] = []
    while len(times) < 2 or sum(times[1:]) < seconds:
        results.clear()  # Or each run would need fresh memory beside the last one's.
        start = time.perf_counter()
        results.append(work())
        times.append(time.perf_counter() - start)
        if times[0] > 10 * seconds:
            return times[0], results[0]
    return statistics.median(times[1:]), results[0]


def time_a_case(
    work: Callable[[_Case], object], cases: Sequence[_Case], seconds: float = 1.0
) -> float:
    """The mean time of a case, going round `cases` in ever longer laps for `seconds`."""
    supply, done, spent = cycle(cases), 0, 0.0
    while spent < seconds:
        lap = [next(supply) for _ in range(1 + done // 2)]
        start = time.perf_counter()
        for case in lap:
            work(case)
        spent += time.perf_counter() - start
        done += len(lap)
    return spent / done
