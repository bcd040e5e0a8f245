"""A report as text for a terminal."""

import textwrap
from collections.abc import Mapping, Sequence

from abduce.diagnosis.conflict import Conflict
from abduce.diagnosis.faults import NO_FAULT, Fault, FaultSet
from abduce.diagnosis.intervals import LEVEL, Interval
from abduce.diagnosis.next_test import RankedTest
from abduce.errors import listing
from abduce.model.evidence import Evidence
from abduce.model.text import aligned, printable, probability

_BAR_WIDTH = 20
_EIGHTHS = ("", *"▏▎▍▌▋▊▉")
_LINE_WIDTH = 100


def report(
    evidence: Evidence,
    faults: Sequence[Fault],
    most: int | None,
    omitted: Mapping[str, str],
    *,
    explanations: Sequence[FaultSet] | None,
    no_fault: float | None,
    tests: Sequence[RankedTest] | None,
    repair_plan: object,
    conflict: Conflict | None,
    intervals: Sequence[Interval] | None,
) -> str:
    """A paragraph for each part that there is, and a line for each that is missing."""
    findings = listing((f"{name}={state}" for name, state in evidence.described().items()), 20)
    paragraphs = [wrapped(f"Findings: {findings or 'none'}")]
    if conflict is not None:
        paragraphs.append(wrapped(conflict.sentence))
    paragraphs.append(f"Faults\n{_faults(faults, intervals, most)}")
    if explanations is not None:
        paragraphs.append(f"Explanations\n{_explanations(explanations, no_fault)}")
    if tests:
        paragraphs.append(f"Next tests\n{_tests(tests, most)}")
    if repair_plan is not None:
        paragraphs.append(repr(repair_plan))
    paragraphs += [wrapped(f"Left out ({part}): {why}") for part, why in omitted.items()]
    return "\n\n".join(paragraphs)


def bar(share: float) -> str:
    """A probability as a length.

    >>> bar(0.13)
    '██▋'
    """
    whole, eighths = divmod(round(8 * _BAR_WIDTH * share), 8)
    return "█" * whole + _EIGHTHS[eighths]


def wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _LINE_WIDTH, subsequent_indent="  ")


def _faults(faults: Sequence[Fault], intervals: Sequence[Interval] | None, most: int | None) -> str:
    spans = [f"{probability(each.low)} to {probability(each.high)}" for each in intervals or ()]
    rows = [
        (
            fault.label,
            _name(fault),
            bar(fault.probability).ljust(_BAR_WIDTH),
            probability(fault.probability),
            span,
            probability(fault.prior),
        )
        for fault, span in zip(faults, spans or [""] * len(faults), strict=True)
    ]
    return aligned(rows, ("", "", "", "now", f"{LEVEL:.0%} interval", "prior"), most)


def _explanations(explanations: Sequence[FaultSet], no_fault: float | None) -> str:
    rows = [(probability(each.probability), each.label) for each in explanations]
    if no_fault and all(each.faults for each in explanations):
        rows.append((probability(no_fault), NO_FAULT))
    return aligned(rows, most=None)


def _tests(tests: Sequence[RankedTest], most: int | None) -> str:
    rows = [(test.label, _name(test), f"{test.bits:.4f}", f"{test.cost:g}") for test in tests]
    table = aligned(rows, ("", "", "bits", "cost"), most)
    best = next((test for test in tests if test.bits), None)
    if best is None:
        return table
    outcomes = [
        (f"{best.variable}={outcome!r}",) for outcome in best.outcomes if outcome.probability
    ]
    return f"{table}\n\n{aligned(outcomes, most=most)}"


def _name(entry: Fault | RankedTest) -> str:
    """What to type for it, unless the label says that already."""
    return "" if entry.label.partition(": ")[0] == entry.variable else entry.variable
