"""Telling a mistyped header from the name of something else."""

import re
from collections.abc import Iterable

from abduce.errors import closest
from abduce.model.matching import folded

_LIKENESS = 0.8
_BOOKKEEPING = frozenset({"case", "date", "id", "index", "name", "note", "notes", "row", "time"})


class Suspects:
    """Headers that name no variable, filed so that a name meets only those that it could be.

    >>> headers = ("Pump 2", "pmup_2", "pump_20", "pump_2_date")
    >>> [Suspects([header]).slip_for("pump_2") for header in headers]
    ['Pump 2', 'pmup_2', None, None]
    """

    def __init__(self, headers: Iterable[str]) -> None:
        self._by_letters: dict[str, str] = {}
        self._by_marks_and_length: dict[tuple[tuple[str, ...], int], dict[str, str]] = {}
        for header in headers:
            letters, marks = _letters_and_marks(header)
            self._by_letters.setdefault(letters, header)
            if letters not in _BOOKKEEPING:
                self._by_marks_and_length.setdefault((marks, len(letters)), {})[letters] = header

    def slip_for(self, name: str) -> str | None:
        """The header that looks like a mistyped `name`, if any does."""
        meant, marks = _letters_and_marks(name)
        if not meant:
            return None
        if meant in self._by_letters:
            return self._by_letters[meant]
        kin: dict[str, str] = {}
        for length in range(len(meant) - 2, len(meant) + 3):
            kin |= self._by_marks_and_length.get((marks, length), {})
        swaps = (
            meant[:at] + meant[at + 1] + meant[at] + meant[at + 2 :] for at in range(len(meant) - 1)
        )
        typed = next(filter(kin.__contains__, swaps), None) or closest(meant, kin, _LIKENESS)
        return kin[typed] if typed else None


def _letters_and_marks(name: str) -> tuple[str, tuple[str, ...]]:
    """A name without punctuation, and the numbers and lone letters that tell it from its kin."""
    words = re.findall(r"\d+|[^\W\d_]+", folded(name))
    return "".join(words), tuple(word for word in words if word.isdigit() or len(word) == 1)
