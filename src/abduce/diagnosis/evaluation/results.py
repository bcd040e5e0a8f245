"""What an evaluation found, and how it is told."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from abduce.diagnosis.evaluation.parts import (
    CalibrationBin,
    Confusion,
    FaultScore,
    Lookalikes,
    Scores,
    Testing,
)
from abduce.diagnosis.records import plain
from abduce.errors import counted, listing
from abduce.model.text import MOST_ROWS, aligned, printable
from abduce.runtime.display import Displayable

_CAVEAT = "If the model was fitted to these cases the scores flatter it; cross-validate."
_ARROWS_CAVEAT = "If its arrows were learned from these cases too, use abduce learn --folds."


class Section(NamedTuple):
    """One table of the report, in words."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Evaluation(Displayable):
    """How well a model diagnoses some past cases. `evaluate` makes one.

    Attributes:
        given: The columns that were taken as findings.
        folds: The folds of cross-validation, or None if the model was used as it is.
        arrows_relearned: Whether each fold got its own arrows, and not just its own tables.
        blank_rows: The rows that were passed over because nothing was written in them.
        impossible_cases: The cases whose findings the model rules out. They count as misses.
        partly_known_cases: The cases with a blank for some fault. A blank is never a hit.
        top1, top3, log_loss: See `Scores`.
        baseline: The same scores for the prior, which uses no finding.
        calibration_error: The mean distance between the bins' `predicted` and `observed`.
        testing: None if no test has a column, or the advice was not to be followed.
        omitted: Why `testing` or `lookalikes` is None, if it was past the limits.
    """

    cases: float
    cases_with_fault: float
    given: tuple[str, ...]
    folds: int | None
    arrows_relearned: bool
    blank_rows: int
    impossible_cases: float
    partly_known_cases: float
    top1: float | None
    top3: float | None
    log_loss: float | None
    baseline: Scores
    faults: tuple[FaultScore, ...]
    confusion: Confusion
    calibration: tuple[CalibrationBin, ...]
    calibration_error: float | None
    testing: Testing | None
    lookalikes: tuple[Lookalikes, ...] | None
    omitted: Mapping[str, str]

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, ready for JSON."""
        return {name: plain(value) for name, value in vars(self).items()}

    def __repr__(self) -> str:
        return self.text(MOST_ROWS)

    def text(self, most: int | None = None) -> str:
        """The whole report, or the first `most` rows of each table."""
        parts = ["\n".join(map(printable, summary_of(self)))]
        for title, header, rows in sections_of(self):
            parts.append(f"{title}\n{aligned(rows, header, most) if rows else '  (none)'}")
        return "\n\n".join(parts)


def summary_of(result: Evaluation) -> list[str]:
    """What was replayed, in sentences."""
    lines = [
        f"Replayed {counted(result.cases, 'case')}, {result.cases_with_fault:,.15g} with a fault, "
        f"taking as findings {listing(result.given, most=20)}.",
    ]
    if result.folds:
        learned = "arrows or probabilities" if result.arrows_relearned else "probabilities"
        lines.append(
            f"Cross-validated in {result.folds} folds: no case met {learned} fitted to it."
        )
    if not result.arrows_relearned:
        lines.append(_ARROWS_CAVEAT if result.folds else _CAVEAT)
    remarks = (
        (result.blank_rows, "row", "Passed over as blank"),
        (result.impossible_cases, "case", "Impossible under the model, and counted as missed"),
        (result.partly_known_cases, "case", "With a blank for some fault, which is never a hit"),
    )
    lines += [f"Left out ({part}): {why}" for part, why in result.omitted.items()]
    return lines + [f"{text}: {counted(n, noun)}." for n, noun, text in remarks if n]


def sections_of(result: Evaluation) -> Iterator[Section]:
    """The report's tables."""
    both = Scores(result.top1, result.top3, result.log_loss), result.baseline
    yield Section(
        "Accuracy",
        ("", "with findings", "without"),
        [
            ("The likeliest fault is present", *(_percent(s.top1) for s in both)),
            ("One of the likeliest three is", *(_percent(s.top3) for s in both)),
            ("Log loss, a fault and case", *(_number(s.log_loss) for s in both)),
        ],
    )
    yield Section(
        "By fault",
        ("fault", "cases", "first", "top three", "most often mistaken for"),
        [
            (f.label, f"{f.cases:,.15g}", _percent(f.top1), _percent(f.top3), _mistake(result, i))
            for i, f in enumerate(result.faults)
        ],
    )
    yield Section(
        f"Calibration (mean error {_number(result.calibration_error)})",
        ("probability", "predictions", "mean", "came true"),
        [
            (
                f"{part.low:.1f} to {part.high:.1f}",
                f"{part.predictions:,.15g}",
                *map(_percent, (part.predicted, part.observed)),
            )
            for part in result.calibration
        ],
    )
    if testing := result.testing:
        plans = {"Following the advice": testing.advised, "Every test": testing.every_test}
        drawn = testing.sampled_cases
        sample = f" (estimated from {drawn:,} drawn cases)" if drawn else ""
        yield Section(
            f"Testing{sample}",
            ("", "mean cost", "mean tests", "likeliest is present"),
            [(k, f"{e.cost:,.2f}", f"{e.tests:.2f}", _percent(e.top1)) for k, e in plans.items()],
        )
    if result.lookalikes is None:
        return
    yield Section(
        "Faults that no test tells apart",
        ("fault", "looks like", "greatest difference"),
        [(pair.first, pair.second, _percent(pair.gap)) for pair in result.lookalikes],
    )


def _mistake(result: Evaluation, fault: int) -> str:
    """The fault that most often ranked first when this one was missed."""
    counts = [0 if i == fault else n for i, n in enumerate(result.confusion.counts[fault])]
    return result.confusion.labels[counts.index(max(counts))] if any(counts) else ""


def _percent(value: float | None) -> str:
    """A share, which never looks like all or none unless it is."""
    if value is None:
        return "-"
    return "<0.1%" if 0 < value < 0.0005 else ">99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"
