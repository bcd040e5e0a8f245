"""What learning noticed about the cases."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from abduce.errors import counted, listing
from abduce.model.tables import Family
from abduce.model.text import aligned, printable
from abduce.runtime.arrays import Ints

_MOST_LINES = 8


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
class Convergence:
    """The course of EM. Where there were several starts, it is that of the best.

    Attributes:
        log_likelihoods: Of the cases, under the tables that each iteration started from.
        objectives: The same with the prior's term added. This is what never falls.
        converged: Whether the last iteration moved no probability by as much as the tolerance.
        restarts: The objective that each start reached.
    """

    log_likelihoods: tuple[float, ...]
    objectives: tuple[float, ...]
    converged: bool
    restarts: tuple[float, ...]

    @property
    def iterations(self) -> int:
        return len(self.log_likelihoods)

    def trace(self) -> str:
        """A line for each iteration."""
        steps = enumerate(zip(self.log_likelihoods, self.objectives, strict=True), 1)
        rows = [(str(step), f"{fit:.6f}", f"{objective:.6f}") for step, (fit, objective) in steps]
        return aligned(rows, ("iteration", "log-likelihood", "objective"), most=None)

    def to_dict(self) -> dict[str, Any]:
        return {"iterations": self.iterations, **vars(self)}

    def __repr__(self) -> str:
        outcome = "converged" if self.converged else "had not converged"
        best = f", the best of {len(self.restarts)} starts" if len(self.restarts) > 1 else ""
        first, last = self.log_likelihoods[0], self.log_likelihoods[-1]
        return (
            f"EM {outcome} after {counted(self.iterations, 'iteration')}{best}; "
            f"the log-likelihood went from {first:,.2f} to {last:,.2f}."
        )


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
        contradictions: By variable, the number of cases that fall on a zero which was kept.
        corrected_rates: For each rate that was given, the log's own and the known one.
        incomplete_cases: The rows that had a blank in a column.
        em: How EM went, if it ran.
    """

    cases: int
    blank_rows: int
    ignored_columns: tuple[str, ...]
    rows_without_data: Mapping[str, TableRows]
    unseen_states: Mapping[str, tuple[str, ...]]
    overwritten_zeros: Mapping[str, TableRows]
    contradictions: Mapping[str, float]
    corrected_rates: Mapping[str, tuple[float, float]]
    incomplete_cases: int
    em: Convergence | None

    def to_dict(self) -> dict[str, Any]:
        """The report as plain data, ready for JSON."""
        return vars(self) | {
            "rows_without_data": {k: list(rows) for k, rows in self.rows_without_data.items()},
            "overwritten_zeros": {k: list(rows) for k, rows in self.overwritten_zeros.items()},
            "em": None if self.em is None else self.em.to_dict(),
        }

    def __repr__(self) -> str:
        blanks = f", {self.incomplete_cases:,} of them with blanks" if self.incomplete_cases else ""
        lines = [f"Learned from {counted(self.cases, 'case')}{blanks}."]
        if self.em is not None:
            lines.append(repr(self.em))
        if self.blank_rows:
            lines.append(f"Passed over {counted(self.blank_rows, 'blank row')}.")
        if self.ignored_columns:
            ignored = listing(self.ignored_columns)
            lines.append(f"Ignored columns that name no recorded variable: {ignored}")
        sections: dict[str, Mapping[str, object]] = {
            "Rows that rest on no data:": self.rows_without_data,
            "States that no case shows:": {k: listing(v) for k, v in self.unseen_states.items()},
            "Rows whose zeros were overwritten (declare keep_zeros to keep them):": (
                self.overwritten_zeros
            ),
            "Cases that the model rules out, by the variable whose zeros were kept:": {
                name: counted(cases, "case") for name, cases in self.contradictions.items()
            },
            "Rates corrected:": {
                name: f"from {learned:.4g} to {known:.4g}"
                for name, (learned, known) in self.corrected_rates.items()
            },
        }
        for title, entries in sections.items():
            if entries:
                shown = islice(entries.items(), _MOST_LINES)
                lines += [title, *(f"  {name}: {entry}" for name, entry in shown)]
            if len(entries) > _MOST_LINES:
                lines.append(f"  ... and {len(entries) - _MOST_LINES:,} more variables")
        return "\n".join(map(printable, lines))
