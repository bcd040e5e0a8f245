"""The parts of an evaluation, as plain records."""

from abduce.diagnosis.records import Record


def share(part: float, whole: float) -> float | None:
    """A ratio, or None where there was nothing to count."""
    return float(part / whole) if whole else None


class Scores(Record, frozen=True):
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


class FaultScore(Record, frozen=True):
    """The cases that had a fault, and the shares in which it ranked first and in the top three."""

    variable: str
    state: str
    label: str
    cases: float
    top1: float | None
    top3: float | None


class Confusion(Record, frozen=True):
    """Cases with a fault: `counts[i][j]` had fault i, and ranked fault j first.

    A case with several faults counts once: for the one that was found, or else for all in parts.
    """

    labels: tuple[str, ...]
    counts: tuple[tuple[float, ...], ...]


class CalibrationBin(Record, frozen=True):
    """The probabilities in a range: their number, their mean, and the share that came true."""

    low: float
    high: float
    predictions: float
    predicted: float
    observed: float


class Effort(Record, frozen=True):
    """The mean cost and number of the tests that were run, and the top-1 accuracy after them."""

    cost: float
    tests: float
    top1: float | None


class Testing(Record, frozen=True):
    """Following the advice against running every recorded test, on all cases or on a sample."""

    advised: Effort
    every_test: Effort
    confidence: float
    sampled_cases: int | None


class Lookalikes(Record, frozen=True):
    """Two faults, and the most that any test's outcomes differ between them (total variation)."""

    first: str
    second: str
    gap: float
