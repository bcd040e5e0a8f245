"""The errors and warnings that abduce raises, and the phrases that their messages share."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from itertools import islice, takewhile
from numbers import Integral, Real
from traceback import walk_stack

Finding = str | frozenset[str] | Mapping[str, float]
"""A state, some states that it is one of, or a likelihood for each state."""


class AbduceError(ValueError):
    """Input that abduce cannot use. The message names the place and the cause."""


class ImpossibleEvidence(AbduceError):
    """Findings that have probability zero under the model."""

    def __init__(self, findings: Mapping[str, Finding]) -> None:
        super().__init__(dict(findings))
        self.findings = dict(findings)

    def __str__(self) -> str:
        if not self.findings:
            return "the model gives every combination of states zero weight"
        listed = listing((f"{name}={spelled(seen)}" for name, seen in self.findings.items()), 20)
        return f"these findings are impossible under the model: {listed}"


class TooCostly(AbduceError):
    """An exact answer that would take more memory or time than is allowed."""


class AbduceWarning(UserWarning):
    """Something that did not stop the work, but that its owner should know."""


def warn(message: str) -> None:
    """Issue an `AbduceWarning`, from the line that called into this package."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))
    inside = takewhile(lambda module: module.startswith("abduce."), modules)
    warnings.warn(message, AbduceWarning, stacklevel=1 + len([*inside]))


def whole_number(value: object, name: str, least: int) -> int:
    """An option's value, checked."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise AbduceError(f"{name} must be a whole number, {least} or more, not {value!r}")
    return int(value)


def amount(value: object, name: str, most: float | None = None, *, positive: bool = False) -> float:
    """An option's value, checked to be a finite number from 0, or above 0, up to `most`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        with suppress(OverflowError):
            number = float(value)
            if (number > 0 if positive else number >= 0) and number <= (most or sys.float_info.max):
                return number
    span = ("above 0" if positive else "0 or more") + ("" if most is None else f", up to {most:g}")
    raise AbduceError(f"{name} must be a number, {span}, not {value!r}")


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` (a file, a line, a variable) in front of any `AbduceError` raised inside."""
    try:
        yield
    except AbduceError as error:
        if type(error) is AbduceError:
            error.args = (f"{place}: {error}",)
        raise


def listing(items: Iterable[object], most: int = 10) -> str:
    """The items separated by commas, cut short so that a message stays readable.

    >>> listing(range(5), most=3)
    '0, 1, 2 and 2 more'
    """
    remaining = iter(items)
    shown = ", ".join(map(str, islice(remaining, most)))
    hidden = sum(1 for _ in remaining)
    return f"{shown} and {hidden:,} more" if hidden else shown


def spelled(finding: Finding) -> str:
    """A finding as the command takes it.

    >>> spelled(frozenset({"off", "low"})), spelled({"no": 0.8, "yes": 0.1})
    ('low,off', 'no:0.8,yes:0.1')
    """
    if isinstance(finding, Mapping):
        return ",".join(f"{state}:{weight:g}" for state, weight in finding.items())
    return finding if isinstance(finding, str) else ",".join(sorted(finding))


def counted(count: float, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "row"), counted(2500, "row")
    ('1 row', '2,500 rows')
    """
    return f"{count:,.15g} {noun}{'' if count == 1 else 's'}"


def closest(word: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    """The choice that `word` is most probably a misspelling of, if any."""
    by_folded = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(word.strip().casefold(), by_folded, n=1, cutoff=likeness)
    return by_folded[matches[0]] if matches else None


def mend(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: the likely one, or else all of them.

    >>> mend("ture", ["true", "false"])
    "did you mean 'true'?"
    >>> mend("cost", ["counts", "observe_cost", "repair_cost"])
    "did you mean 'observe_cost' or 'repair_cost'?"
    """
    choices = list(choices)
    if 0 < len(longer := [choice for choice in choices if word and word in choice.split("_")]) <= 2:
        return f"did you mean {' or '.join(map(repr, longer))}?"
    match = closest(word, choices)
    if match is not None:
        return f"did you mean {match!r}?"
    return f"choose from {listing(map(repr, choices))}" if choices else "there are none"
