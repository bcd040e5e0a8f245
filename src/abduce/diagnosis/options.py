"""What a report was asked for, and how long its slow parts may take."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from abduce.diagnosis.repair.job import Symptom
from abduce.errors import AbduceError, TooCostly, whole_number
from abduce.model.variable import Variable

DEFAULT_EXPLANATIONS = 5
DEFAULT_DRAWS = 1000

_LEAST_DRAWS = 100  # Fewer would leave next to nothing in an interval's tails.
_SECONDS_UNASKED = 3.0


@dataclass(frozen=True)
class Options:
    """The options of `diagnose` other than roles and costs, checked."""

    focus: tuple[Variable, ...]
    symptom: Symptom | None
    service_cost: float | None
    explanations: int | None
    draws: int | None
    seed: int

    def __post_init__(self) -> None:
        if not self.focus:
            raise AbduceError("the focus must name at least one fault")
        if self.symptom is None and self.service_cost is not None:
            raise AbduceError("a service cost is for the repair plan, which needs a symptom")
        if self.explanations is not None:
            whole_number(self.explanations, "the number of explanations", 1)
        if self.draws is not None:
            whole_number(self.draws, "the number of draws", _LEAST_DRAWS)
        whole_number(self.seed, "the seed", 0)


@contextmanager
def patience(asked: int | None, option: str) -> Iterator[float]:
    """The seconds for a part that can be far slower than the rest: few, unless it is asked for."""
    try:
        yield math.inf if asked else _SECONDS_UNASKED
    except TooCostly:
        if asked:
            raise
        raise TooCostly(
            f"they cannot be had within {_SECONDS_UNASKED:g} s and the engine's limits; "
            f"to wait longer, give --{option} N (in Python, {option}=N)"
        ) from None
