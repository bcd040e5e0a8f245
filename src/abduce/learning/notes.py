"""Noting, table by table, where a learned network deserves less trust."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from abduce.model.fit_report import FitReport, TableRows
from abduce.model.tables import Family
from abduce.runtime.arrays import Bools, Floats, frozen


@dataclass(frozen=True)
class LearnedRows:
    """A variable's table, or one cause's part of a noisy-MAX, before and after learning."""

    title: str
    family: Family
    old: Floats | None
    new: Floats
    without_data: Bools


class Notes:
    """Gathers a `FitReport`."""

    def __init__(self) -> None:
        self._without_data: dict[str, TableRows] = {}
        self._unseen: dict[str, tuple[str, ...]] = {}
        self._overwritten: dict[str, TableRows] = {}
        self._contradictions: dict[str, float] = {}

    def rows(self, learned: LearnedRows) -> None:
        def note(section: dict[str, TableRows], where: Bools) -> None:
            if len(rows := np.flatnonzero(where)):
                section[learned.title] = TableRows(learned.family, frozen(rows))

        note(self._without_data, learned.without_data)
        if learned.old is not None and not learned.old.all():
            note(self._overwritten, np.asarray(((learned.old == 0) & (learned.new > 0)).any(-1)))

    def states(self, family: Family, counts: Floats) -> None:
        """`counts` has the cases in each of the variable's states."""
        pairs = zip(family.states, counts.tolist(), strict=True)
        if unseen := tuple(state for state, count in pairs if not count):
            self._unseen[family.name] = unseen

    def contradictions(self, name: str, cases: float) -> None:
        if cases:
            self._contradictions[name] = cases

    def report(self, cases: int, blank_rows: int, ignored_columns: Sequence[str]) -> FitReport:
        return FitReport(
            cases=cases,
            blank_rows=blank_rows,
            ignored_columns=tuple(ignored_columns),
            rows_without_data=self._without_data,
            unseen_states=self._unseen,
            overwritten_zeros=self._overwritten,
            contradictions=self._contradictions,
        )
