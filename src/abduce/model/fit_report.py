"""What learning noticed about the cases."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from abduce.errors import counted, listing
from abduce.model.tables import Family
from abduce.model.text import printable
from abduce.runtime.arrays import Ints


@dataclass(frozen=True)
class TableRows:
    """Some rows of one variable's table. Iterating gives the parents' states in each."""

    family: Family
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[str, str]]:
        return (self.family.row_states(row) for row in self.rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TableRows) and np.array_equal(self.rows, other.rows)

    def __repr__(self) -> str:
        if not self.family.parents:
            return "its one row"
        first = (self.family.row_states(row).items() for row in self.rows[:3])
        shown = "; ".join(", ".join(f"{name}={state}" for name, state in row) for row in first)
        return f"{counted(len(self), 'row')} ({shown}{'; ...' if len(self) > 3 else ''})"


@dataclass(frozen=True)
class FitReport:
    """How a network was learned, and where it deserves less trust.

    Attributes:
        cases: The rows that were counted.
        blank_rows: The rows that were passed over because nothing was written in them.
        ignored_columns: The columns that name no variable.
        rows_without_data: By variable, the rows of its table that no case fell in.
        unseen_states: By variable, its states that no case shows.
        overwritten_zeros: By variable, the rows in which a zero of the old table is one no more.
        contradictions: By deterministic variable, the number of cases that break its rule.
    """

    cases: int
    blank_rows: int
    ignored_columns: tuple[str, ...]
    rows_without_data: Mapping[str, TableRows]
    unseen_states: Mapping[str, tuple[str, ...]]
    overwritten_zeros: Mapping[str, TableRows]
    contradictions: Mapping[str, float]

    def to_dict(self) -> dict[str, Any]:
        """The report as plain data, ready for JSON."""
        return vars(self) | {
            "rows_without_data": {k: list(rows) for k, rows in self.rows_without_data.items()},
            "overwritten_zeros": {k: list(rows) for k, rows in self.overwritten_zeros.items()},
        }

    def __repr__(self) -> str:
        lines = [f"Learned from {counted(self.cases, 'case')}."]
        if self.blank_rows:
            lines.append(f"Passed over {counted(self.blank_rows, 'blank row')}.")
        if self.ignored_columns:
            lines.append(f"Ignored columns that name no variable: {listing(self.ignored_columns)}")
        sections: dict[str, Mapping[str, object]] = {
            "Rows that rest on no data:": self.rows_without_data,
            "States that no case shows:": {k: listing(v) for k, v in self.unseen_states.items()},
            "Rows whose zeros were overwritten (declare a variable deterministic to keep them):": (
                self.overwritten_zeros
            ),
            "Cases that contradict a deterministic variable, whose table was kept:": {
                name: counted(cases, "case") for name, cases in self.contradictions.items()
            },
        }
        for title, entries in sections.items():
            if entries:
                lines += [title, *(f"  {name}: {entry}" for name, entry in entries.items())]
        return "\n".join(map(printable, lines))
