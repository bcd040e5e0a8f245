"""What a query may spend, and the refusal when it would spend more."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from abduce.errors import TooCostly, amount, listing
from abduce.planning.schedule import Schedule
from abduce.runtime.memory import in_bytes, memory_limit
from abduce.runtime.threads import thread_count

DEFAULT_TIME_LIMIT = 600.0


@dataclass(frozen=True)
class Limits:
    """Bytes of memory, threads, and the estimated seconds that one query may take."""

    memory: int
    threads: int
    seconds: float

    @classmethod
    def of(
        cls,
        memory: float | str | None = None,
        threads: int | None = None,
        time_limit: float = DEFAULT_TIME_LIMIT,
    ) -> "Limits":
        if time_limit != math.inf:
            time_limit = amount(time_limit, "the time limit in seconds", positive=True)
        return cls(memory_limit(memory), thread_count(threads), time_limit)

    def allow(self, schedule: Schedule) -> bool:
        return schedule.peak_bytes <= self.memory and schedule.seconds <= self.seconds

    def check(self, schedule: Schedule, names: Sequence[str]) -> None:
        """Refuse a schedule that is past a limit. `names` are those of its variables."""
        if self.allow(schedule):
            return
        if schedule.seconds > self.seconds:
            cost = f"would take about {in_time(schedule.seconds)}"
            cost += f" within {in_bytes(self.memory)} of memory" if schedule.sliced else ""
            cost += f", and the time limit is {in_time(self.seconds)}"
        else:
            cost = f"needs {in_bytes(schedule.peak_bytes)} of memory"
            cost += f", and the limit is {in_bytes(self.memory)}"
        widest = [*dict.fromkeys(names[v] for v in schedule.plan.widest if v < len(names))]
        together = f"These {len(widest)} variables have to be considered together"
        first = f"{together}: {listing(widest)}. Observe some of them, ask" if widest[1:] else "Ask"
        raise TooCostly(
            f"an exact answer {cost}. {first} about fewer variables, raise the time limit or the "
            "memory, or use an approximate method (loopy or sampling)"
        )

    def check_result(self, size: int, advice: str) -> None:
        """Refuse a result of `size` bytes that would not fit."""
        if size > self.memory:
            raise TooCostly(
                f"the result needs {in_bytes(size)} of memory, and the limit is "
                f"{in_bytes(self.memory)}; {advice}, or raise the limit"
            )


_TIME_UNITS = {
    "µs": 1e-6,
    "ms": 1e-3,
    "s": 1,
    "min": 60,
    "h": 3600,
    "days": 86400,
    "years": 31557600,
}


def in_time(seconds: float) -> str:
    """A duration for a person to read.

    >>> in_time(0.0123), in_time(600)
    ('12.3 ms', '10 min')
    """
    fitting = [unit for unit, size in _TIME_UNITS.items() if seconds >= size]
    unit = fitting[-1] if fitting else "µs"
    return f"{seconds / _TIME_UNITS[unit]:.3g} {unit}"
