"""From a table that comes with no model to variables and their codes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from abduce.cases import Cases, CaseSource, open_cases
from abduce.cases.headers import tidied
from abduce.cases.log import Blanks, Log, Shown
from abduce.cases.source import MAX_STATES_SHOWN
from abduce.cases.spelling import states_shown
from abduce.cases.values import check_type, plain_numbers, values_used
from abduce.errors import AbduceError, TooCostly, listing, located, warn
from abduce.learning.binning import Binning, binned_states, checked_binning
from abduce.learning.blanks import NO_CASES, check_blanks
from abduce.learning.structure.columns import is_identifier, measurements_in, numbers_in
from abduce.model.matching import BLANK, is_blank
from abduce.model.space import Names, StateSpace
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.memory import in_bytes, memory_limit

DEFAULT_BINS = 4

_BYTES_A_CELL = 32  # As text, then as codes, and the search's own copies.

Bins = int | Mapping[Any, Binning]
"""The number of bins for all measurements, or a binning by name, with `...` for the rest."""


@dataclass(frozen=True)
class Coded:
    """A whole table in memory.

    Attributes:
        codes: Shape (variables, rows), with blanks.
        left_out: The columns that were found to hold nothing to learn from.
    """

    space: StateSpace
    codes: Ints
    left_out: tuple[str, ...]


def read_table(
    cases: Cases, bins: Bins, categorical: Names, exclude: Names, blanks: Blanks
) -> Coded:
    """A variable for each column that is of use. See `Learner` for the arguments."""
    source = _opened(cases)
    headers = source.space
    with located("exclude"):
        excluded = headers.resolve(exclude or ())
    with located("categorical"):
        as_states = headers.resolve(categorical or ())
    with located("bins"):
        by_name = dict(bins) if isinstance(bins, Mapping) else {...: bins}
        usual = checked_binning(by_name.pop(..., DEFAULT_BINS))
        binnings = {headers.variable(k).name: checked_binning(v) for k, v in by_name.items()}
    if both := [name for name in as_states if name in binnings]:
        raise AbduceError(f"{listing(both)} cannot be both binned and categorical")

    names = [name for name in headers.variables if name not in excluded]
    declared = {
        tidied(k): v for k, v in _declared_states(cases).items() if tidied(k) not in binnings
    }
    reader = _Reader(source, blanks, usual, binnings, as_states)
    found = reader.variables([name for name in names if name not in declared])
    found |= {name: Variable(name, states) for name, states in declared.items()}
    if not (variables := [found[name] for name in names if name in found]):
        with source.in_errors():
            raise AbduceError("; ".join(["there is no column to learn from", *reader.remarks()]))
    log = replace(reader.log, space=StateSpace(variables))
    codes = np.hstack([codes for codes, _ in log.cases(source)])
    with source.in_errors():
        if codes.max(initial=BLANK) == BLANK:
            raise AbduceError(NO_CASES)
        check_blanks(_unexplained(log, codes))
    for remark in reader.remarks():
        warn(remark)
    return Coded(log.space, codes, (*reader.identifiers, *reader.empty))


def _opened(cases: Cases) -> CaseSource:
    """A table with a variable for each column, as yet with no states. A matrix's are x0, x1, ..."""
    names = []
    if isinstance(cases, np.ndarray) and cases.dtype.names is None:
        if cases.ndim != 2:
            raise AbduceError(f"a matrix of cases needs rows and columns, not shape {cases.shape}")
        names = [f"x{position}" for position in range(cases.shape[1])]
    source = open_cases(cases, StateSpace(map(Variable, names)))
    with source.in_errors():
        space = StateSpace(Variable(tidied(header)) for header in source.columns)
    return source.over(space)


def _declared_states(cases: Cases) -> dict[str, Sequence[str]]:
    """The categories of a frame's Enum or pandas categorical columns, seen or not, in order."""
    declared: dict[str, Sequence[str]] = {}
    if isinstance(cases, pl.DataFrame):
        for column in cases:
            if isinstance(dtype := column.dtype, pl.Enum) and column.null_count() < len(column):
                declared[column.name] = dtype.categories.to_list()
    elif type(cases).__module__.startswith("pandas"):
        for header, series in cases.items():
            if series.dtype.name == "category" and series.array.codes.max(initial=-1) >= 0:
                values = [str(v) for v in series.dtype.categories.tolist() if not is_blank(v)]
                # pandas makes a category of each spelling that it meets.
                if len(states_shown(values[: MAX_STATES_SHOWN + 1], False)) == len(values):
                    declared[str(header)] = values
    return {
        name: states for name, states in declared.items() if 0 < len(states) <= MAX_STATES_SHOWN
    }


class _Reader:
    """Finds the states of columns, and notes the columns that it leaves out."""

    def __init__(
        self,
        source: CaseSource,
        blanks: Blanks,
        usual: Binning,
        binnings: Mapping[str, Binning],
        categorical: Sequence[str],
    ) -> None:
        self.log, self._source = Log.of(source.space, None, None, blanks), source
        named = {k: v for k, v in blanks.items() if k != ...} if isinstance(blanks, Mapping) else {}
        self._defaulted = (
            self.log.blanks.keys() - Log.of(source.space, None, None, named).blanks.keys()
        )
        self._usual, self._binnings, self._categorical = usual, binnings, categorical
        self.identifiers: list[str] = []
        self.empty: list[str] = []

    def variables(self, names: Sequence[str]) -> dict[str, Variable]:
        if not names:
            return {}
        found = {}
        for name, column in zip(names, self._columns(names), strict=True):
            with self._source.naming_cell(0, column.name):
                if (variable := self._variable(column.alias(name))) is not None:
                    found[name] = variable
        return found

    def _columns(self, names: Sequence[str]) -> Iterator[pl.Series]:
        """Whole columns. Polars would end the process if it ran out of memory for them."""
        source, batches, held, limit = self._source, list[pl.DataFrame](), 0.0, memory_limit()
        for batch in source.batches([], [source.column_of[name] for name in names]):
            batches.append(batch.carried)
            held += _BYTES_A_CELL * batch.carried.height * batch.carried.width
            if held > limit and source.name is not None:
                raise TooCostly(
                    f"{source.name}: learn holds the whole table, past the memory limit of "
                    f"{in_bytes(limit)}; learn from a part of it, then fit that model to all of it"
                )
        if not held:
            with source.in_errors():
                raise AbduceError(NO_CASES)
        for parts in zip(*batches, strict=True):
            if len({part.dtype for part in parts}) > 1:
                parts = tuple(part.cast(pl.String) for part in parts)
            yield reduce(pl.Series.append, parts[1:], parts[0].clone()).rechunk()

    def remarks(self) -> list[str]:
        causes = {
            "look like identifiers (to keep one, bin it or call it categorical)": self.identifiers,
            "are empty": self.empty,
        }
        return [
            f"left out the columns that {cause}: {listing(map(repr, names))}"
            for cause, names in causes.items()
            if names
        ]

    def _variable(self, column: pl.Series) -> Variable | None:
        name, comma = column.name, self._source.decimal_comma
        check_type(column)
        if name in self._defaulted and not _has_blanks(column):  # It must not gain that state.
            self.log = replace(self.log, blanks={**self.log.blanks, name: None})
        if name in self._binnings:
            return Variable(name, binned_states(numbers_in(column, comma), self._binnings[name]))
        distinct = column.unique(maintain_order=True).drop_nulls()  # Else Polars uses threads.
        if name not in self._categorical:
            measurements = measurements_in(column, len(distinct), comma)
            if is_identifier(column, len(distinct), measurements):
                self.identifiers.append(name)
                return None
            if measurements is not None:
                return Variable(name, binned_states(measurements, self._usual))
        if len(distinct) > MAX_STATES_SHOWN:
            raise AbduceError(
                f"the column {name!r} has more than {MAX_STATES_SHOWN:,} different values, too "
                "many for states; group them"
            )
        # Each kind of frame has its own way of spelling a time.
        is_time = column.dtype.is_temporal()
        used = self._source.values_shown([name])[name] if is_time else values_used(distinct)
        values = {value for value in used if not is_blank(value)}
        if not values:
            self.empty.append(name)
            return None
        with self._source.in_errors():
            return self.log.with_states(Variable(name), Shown({name: values | {None}}, comma))


def _has_blanks(column: pl.Series) -> bool:
    others = column.filter(np.isnan(plain_numbers(column, decimal_comma=True)))
    return any(map(is_blank, values_used(others)))


def _unexplained(log: Log, codes: Ints) -> Iterator[tuple[Variable, float, Floats]]:
    """The columns that have blanks about which nothing was said."""
    for variable, row in zip(log.space.variables.values(), codes, strict=True):
        if variable.name not in log.blanks and row.min() == BLANK:
            shown = np.bincount(row[row != BLANK], minlength=len(variable.states))
            yield variable, len(row) - shown.sum(), shown.astype(np.float64)
