"""Matching what people write to the names of variables and states."""

from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal, InvalidOperation
from functools import cached_property, lru_cache
from numbers import Real
from typing import Generic, TypeVar

import numpy as np

from abduce.errors import AbduceError, listing, mend

BLANK = -1
"""The code of a value that was not observed."""

_BLANKS = frozenset({"", "?", "*", "na", "n/a", "nan", "null"})
_YES = ("yes", "y", "true", "t")
_NO = ("no", "n", "false", "f")
_MEANINGS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)

_Key = TypeVar("_Key")


def folded(text: str) -> str:
    """Text without its case and surrounding space."""
    return text.strip().casefold()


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
        )
        if len(matches) == 1:
            return matches[0]
        shown = repr(value.item() if isinstance(value, np.generic) else value)
        if matches:
            candidates = listing(repr(self._states[code]) for code in matches)
            raise AbduceError(f"{shown} could be any of the states {candidates} of {variable}")
        if is_blank(value):
            return BLANK
        raise AbduceError(f"no state {shown} in {variable}; {mend(text, self._states)}")

    def state_code(self, value: object, variable: str) -> int:
        """Like `code`, where a blank makes no sense."""
        code = self.code(value, variable)
        if code == BLANK:
            raise AbduceError(f"no state {value!r} in {variable}; {mend('', self._states)}")
        return code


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
