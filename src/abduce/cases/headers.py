"""Finding the header of a table, and the variables that its columns stand for."""

import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from abduce.errors import AbduceError, listing
from abduce.model.matching import NameMatcher, folded
from abduce.model.space import StateSpace
from abduce.runtime.caching import cached_property

HEAD_ROWS = 100
"""The header must be among this many rows at the top of a file."""


class HeaderMatcher:
    """Finds the variable that a header means, by its name or else by its label."""

    def __init__(self, space: StateSpace) -> None:
        self._variables = space.variables
        self._names = NameMatcher(self._variables)

    @cached_property
    def _by_label(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for variable in self._variables.values():
            if variable.label and variable.label.strip():
                groups.setdefault(folded(tidied(variable.label)), []).append(variable.name)
        return groups

    def variable(self, header: str) -> str | None:
        if (name := self._names.find(header) or self._names.find(tidied(header))) is not None:
            return name
        matches = self._by_label.get(folded(tidied(header)), [])
        if len(matches) > 1:
            raise AbduceError(f"the header {header!r} is the label of each of {listing(matches)}")
        return matches[0] if matches else None

    def columns(self, headers: Iterable[str]) -> dict[str, str]:
        """The header of each variable that has one."""
        column_of: dict[str, str] = {}
        seen: set[str] = set()
        for header in headers:
            if header in seen:
                raise AbduceError(f"two columns have the header {header!r}; rename or remove one")
            seen.add(header)
            name = self.variable(header)
            if name is not None and column_of.setdefault(name, header) != header:
                raise AbduceError(
                    f"the columns {column_of[name]!r} and {header!r} both stand for the variable "
                    f"{name}; rename or remove one"
                )
        return column_of

    def count_in(self, cells: Iterable[str]) -> int:
        """How many different variables these cells name."""
        names = set()
        for cell in set(cells):
            with suppress(AbduceError):  # Said later, if this row turns out to be the header.
                names.add(self.variable(cell))
        return len(names - {None})


@dataclass(frozen=True)
class Header:
    """The row that names a file's columns.

    Attributes:
        row: How many rows stand above it.
        width: Its number of cells.
        columns: Each header with its position. A column with no header gets one if it is in use.
        variables: How many variables it names.
    """

    row: int
    width: int
    columns: list[tuple[str, int]]
    variables: int


def find_header(rows: Sequence[Sequence[str]], matcher: HeaderMatcher) -> Header | None:
    """The header among the first rows of a file, below any title. None if they are all empty."""
    filled = [sum(1 for cell in cells if cell.strip()) for cells in rows]
    if not any(filled):
        return None
    named = [matcher.count_in(cells) for cells in rows]
    # A title may mention a variable, and so may a case. The header is the first row that names a
    # fair share of them, and is more than a lone cell if any such row is.
    fair_share = max(named) / 2
    candidates = [row for row, count in enumerate(named) if filled[row] and count >= fair_share]
    row = next((row for row in candidates if filled[row] > 1), candidates[0])
    columns = []
    for position, text in enumerate(rows[row]):
        if text.strip():
            columns.append((text, position))
        elif any("".join(cells[position : position + 1]).strip() for cells in rows[row:]):
            columns.append((f"column {position + 1}", position))
    return Header(row, len(rows[row]), columns, named[row])


def tidied(text: str) -> str:
    """A header with its accents composed, and without the line breaks that make it fit a cell."""
    return unicodedata.normalize("NFC", " ".join(text.split()))
