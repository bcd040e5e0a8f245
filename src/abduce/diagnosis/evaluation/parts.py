"""The parts of an evaluation, as plain records."""

from typing import Any, NamedTuple

from abduce.diagnosis.records import fields_of


def share(part: float, whole: float) -> float | None:
    """A ratio, or None where there was nothing to count."""
    return float(part / whole) if whole else None


class Scores(NamedTuple):
    """How good some diagnoses were.

    Attributes:
        top1: Of the cases with a fault, the share in which the likeliest fault was present.
        top3: The share in which one of the three likeliest was.
        log_loss: The mean, over the recorded cells of the fault variables, of minus the natural
            logarithm of the probability that was given to the true state.
    """

    top1: float | None
    top3: float | None
    log_loss: float | None

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


class FaultScore(NamedTuple):
    """The cases that had a fault, and the shares in which it ranked first and in the top three."""

    variable: str
    state: str
    label: str
    cases: float
    top1: float | None
    top3: float | None

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


class Confusion(NamedTuple):
    """Cases with a fault: `counts[i][j]` had fault i, and ranked fault j first.

    A case with several faults counts once: for the one that was found, or else for all in parts.
    """

    labels: tuple[str, ...]
    counts: tuple[tuple[float, ...], ...]

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


class CalibrationBin(NamedTuple):
    """The probabilities in a range: their number, their mean, and the share that came true."""

    low: float
    high: float
    predictions: float
    predicted: float
    observed: float

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


class Effort(NamedTuple):
    """The mean cost and number of the tests that were run, and the top-1 accuracy after them."""

    cost: float
    tests: float
    top1: float | None

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


class Testing(NamedTuple):
    """Following the advice against running every recorded test, on all cases or on `sampled`."""

    advised: Effort
    every_test: Effort
    confidence: float
    sampled: int | None

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)


class Lookalikes(NamedTuple):
    """Two faults, and the most that any test's outcomes differ between them (total variation)."""

    first: str
    second: str
    gap: float

    def to_dict(self) -> dict[str, Any]:
        return fields_of(self)
