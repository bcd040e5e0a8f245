"""Matching what people write to the names of variables and states."""

import math
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from itertools import pairwise
from numbers import Real
from typing import Generic, TypeVar

import numpy as np

from abduce.errors import AbduceError, listing, mend
from abduce.runtime.caching import cached_property

BLANK = -1
"""The code of a value that was not observed."""

_BLANKS = frozenset({"", "?", "*", "na", "n/a", "nan", "null"})
_YES = ("yes", "y", "true", "t")
_NO = ("no", "n", "false", "f")
_MEANINGS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)

_Key = TypeVar("_Key")


def folded(text: str) -> str:
    """Text without its case and surrounding space, and with its accents composed."""
    return unicodedata.normalize("NFC", text.strip().casefold())


def number_in(text: str) -> Decimal | None:
    """The exact number that `text` spells, if it spells a finite one."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() and "_" not in text else None


def meaning_of(text: str) -> bool | None:
    """Whether `text` says yes or no, if it says either."""
    number = number_in(text)
    return number == 1 if number in (0, 1) else _MEANINGS.get(folded(text))


def is_blank(value: object) -> bool:
    """Whether a value that names no state means "not observed"."""
    if isinstance(value, str):
        return folded(value) in _BLANKS
    # The last is pandas's missing value, recognised without importing pandas.
    return value is None or (isinstance(value, Real) and value != value) or repr(value) == "<NA>"


def intervals(edges: Iterable[float]) -> tuple[str, ...]:
    """The states that cut the numbers at these rising edges.

    >>> intervals([1.5, 3.0])
    ('(-inf, 1.5)', '[1.5, 3)', '[3, inf)')
    """
    return _spanning([repr(float(edge) + 0.0).removesuffix(".0") for edge in edges])


def _spanning(ends: Sequence[str]) -> tuple[str, ...]:
    starts = ["(-inf", *(f"[{end}" for end in ends)]
    return tuple(f"{start}, {end})" for start, end in zip(starts, [*ends, "inf"], strict=True))


def _edges_of(states: Sequence[str]) -> tuple[float, ...] | None:
    """The edges between the states, if all are intervals in the notation above, with no gap."""
    ends = [state.partition(", ")[2].removesuffix(")") for state in states[:-1]]
    if tuple(states) != _spanning(ends):
        return None
    edges = tuple(math.nan if (n := number_in(end)) is None else float(n) for end in ends)
    return edges if all(a < b for a, b in pairwise((-math.inf, *edges, math.inf))) else None


class _Positions(Generic[_Key]):
    """Where each key stands among keys that may repeat."""

    def __init__(self, keys: Iterable[_Key | None]) -> None:
        self._positions: dict[_Key | None, list[int]] = {}
        for position, key in enumerate(keys):
            if key is not None:
                self._positions.setdefault(key, []).append(position)

    def of(self, key: _Key | None) -> list[int]:
        return self._positions.get(key, [])


class StateMatcher:
    """Finds which of some states a value means.

    >>> states = StateMatcher(("no", "yes"))
    >>> [states.code(value, "hp") for value in ("yes", " NO", True, 0.0, "?")]
    [1, 0, 1, 0, -1]
    >>> StateMatcher(intervals([1.5, 3])).code("2.25", "pressure")
    1
    """

    def __init__(self, states: Sequence[str]) -> None:
        self._states = states
        self._exact = {state: code for code, state in enumerate(states)}
        self._by_text = _Positions(map(folded, states))
        self._by_number = _Positions(map(number_in, states))
        meanings = [meaning_of(state) for state in states]
        is_pair = len(states) == 2 and set(meanings) == {False, True}
        self._by_meaning = _Positions(meanings if is_pair else [])
        self.yes = meanings.index(True) if is_pair else None
        """The code of the state that means yes, if the states are a yes/no pair."""
        self.edges = _edges_of(states)
        """Where one state ends and the next begins, if the states are `intervals`."""

    def code(self, value: object, variable: str) -> int:
        """The position of the state that `value` means, or `BLANK`."""
        if isinstance(value, str):
            if value in self._exact:
                return self._exact[value]
        elif is_blank(value):
            return BLANK
        text = str(value)
        matches = (
            ([self._exact[text]] if text in self._exact else [])
            or self._by_text.of(folded(text))
            or self._by_number.of(number_in(text))
            or self._by_meaning.of(meaning_of(text))
            or self._by_interval(text)
        )
        if len(matches) == 1:
            return matches[0]
        shown = repr(value.item() if isinstance(value, np.generic) else value)
        if matches:
            candidates = listing(repr(self._states[code]) for code in matches)
            raise AbduceError(f"{shown} could be any of the states {candidates} of {variable}")
        if is_blank(value):
            return BLANK
        hint = mend(text, self._states)
        if self.edges is not None:
            hint = f"give a finite number, or one of {listing(map(repr, self._states))}"
        raise AbduceError(f"no state {shown} in {variable}; {hint}")

    def state_code(self, value: object, variable: str) -> int:
        """Like `code`, where a blank makes no sense."""
        code = self.code(value, variable)
        if code == BLANK:
            raise AbduceError(f"no state {value!r} in {variable}; {mend('', self._states)}")
        return code

    def _by_interval(self, text: str) -> list[int]:
        if self.edges is None or (number := number_in(text)) is None:
            return []
        return [bisect_right(self.edges, float(number))]


@lru_cache(maxsize=4096)
def matcher_for(states: tuple[str, ...]) -> StateMatcher:
    """The matcher of these states, shared by the many variables that have the same ones."""
    return StateMatcher(states)


class NameMatcher:
    """Finds which variable a name means: exactly, or else uniquely but for case and space."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names

    @cached_property
    def _by_text(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in self._names:
            groups.setdefault(folded(name), []).append(name)
        return groups

    def find(self, name: object) -> str | None:
        """The variable's own name, or None if there is no such variable."""
        text = str(name)
        if text in self._names:
            return text
        matches = self._by_text.get(folded(text), [])
        if len(matches) > 1:
            raise AbduceError(f"{text!r} could be any of the variables {listing(matches)}")
        return matches[0] if matches else None

    def resolve(self, name: object) -> str:
        """The variable's own name."""
        found = self.find(name)
        if found is None:
            raise AbduceError(f"no variable {str(name)!r}; {mend(str(name), self._names)}")
        return found
