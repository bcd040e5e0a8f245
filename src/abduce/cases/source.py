"""A table of cases, matched to the variables of a model."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
import polars as pl

from abduce.cases.columns import Answers
from abduce.cases.headers import HeaderMatcher
from abduce.cases.slips import Suspects
from abduce.cases.table import Cells, Table, Wanted
from abduce.cases.values import BadCell, Encoder, code_type, values_used
from abduce.cases.weights import weights_in
from abduce.errors import AbduceError, listing, mend
from abduce.model.matching import NameMatcher, is_blank
from abduce.model.space import StateSpace
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.files import about_file

MAX_STATES_SHOWN = 1000
"""A column that supplies more states than this holds identifiers or measurements."""


@dataclass(frozen=True)
class Batch:
    """Some consecutive rows of a table.

    Attributes:
        codes: Shape (variables, rows), C-contiguous: the position of each state, or `BLANK`.
        carried: The columns that were asked for unchanged.
        first_row: The 0-based number of the first of these rows in the whole table.
    """

    codes: Ints
    carried: pl.DataFrame
    first_row: int


class CaseSource:
    """Reads the cases in a table as codes of states. `open_cases` makes one.

    Attributes:
        name: What messages call the file. A frame has none.
        columns: The headers as written.
        column_of: The header of each variable that has a column.
        other_columns: The headers that name no variable.
    """

    def __init__(self, table: Table, space: StateSpace, name: str | None = None) -> None:
        self.name = name
        self._table = table
        self._space = space
        self._headers = NameMatcher(dict.fromkeys(table.columns))
        with self.in_errors():
            self.column_of: Mapping[str, str] = MappingProxyType(
                HeaderMatcher(space).columns(table.columns)
            )
        matched = set(self.column_of.values())
        self.columns = table.columns
        self.other_columns = tuple(header for header in table.columns if header not in matched)

    def in_errors(self) -> AbstractContextManager[None]:
        """Name the file, if there is one, in the errors raised inside."""
        return nullcontext() if self.name is None else about_file(self.name)

    def header(self, name: object) -> str:
        """The header that `name` means, whatever its case and surrounding space."""
        header = self._headers.find(name) or self.column_of.get(str(name))
        if header is None:
            with self.in_errors():
                raise AbduceError(f"no column {name!r}; {mend(str(name), self.columns)}")
        return header

    def check_near_misses(self, variables: Iterable[str], exempt: Collection[str] = ()) -> None:
        """Refuse a header, unless `exempt`, that looks like a slip for a variable with none."""
        excused = {self.header(name) for name in exempt}
        suspects = Suspects(header for header in self.other_columns if header not in excused)
        lacking = (name for name in variables if name not in self.column_of)
        for variable in map(self._space.variable, lacking if self.other_columns else ()):
            if header := suspects.slip_for(variable.name) or suspects.slip_for(
                variable.label or ""
            ):
                with self.in_errors():
                    raise AbduceError(
                        f"the column {header!r} names no variable; did you mean "
                        f"{variable.name!r}? Rename the column, or else remove it"
                    )

    def require_columns(
        self, variables: Iterable[str], exempt: Collection[str] = (), advice: str = ""
    ) -> None:
        """Refuse a table that lacks a column for one of these variables."""
        if missing := [name for name in variables if name not in self.column_of]:
            self.check_near_misses(missing, exempt)
            others = listing(map(repr, self.other_columns))
            with self.in_errors():
                raise AbduceError(
                    f"no column for {listing(missing)}"
                    + (f"; the columns that name no variable are {others}" if others else "")
                    + advice
                )

    def estimated_rows(self) -> int | None:
        """About how many rows there are, where that is cheap to tell."""
        return self._table.estimated_rows()

    def place(self, row: int) -> str:
        """How a message points at the row with this 0-based number, such as "line 7"."""
        return self._table.place(row)

    def batches(self, variables: Sequence[str], carry: Sequence[str] = ()) -> Iterator[Batch]:
        """Every row in order, in at least one batch. A frame in memory is a single batch."""
        self.require_columns(variables)
        states = [self._space.variables[name].states for name in variables]
        headers = [self.column_of[name] for name in variables]
        wanted = Wanted(headers, [*map(self.header, carry)])
        encoders = {key: Encoder(key, self._table.decimal_comma) for key in set(states)}
        dtype = code_type(max(map(len, states), default=0))
        for first_row, cells in self._cells(wanted):
            codes = np.empty((len(variables), cells.height), dtype)
            for name, header, key, out in zip(variables, headers, states, codes, strict=True):
                with self.naming_cell(first_row, header):
                    encoders[key].encode(cells.states[header], name, out)
            carried = pl.DataFrame(dict(cells.verbatim) or None, height=cells.height)
            yield Batch(codes, carried, first_row)

    def weights(self, batch: Batch, header: str) -> Floats:
        """A carried column as numbers that are finite and not negative, or NaN where blank."""
        with self.naming_cell(batch.first_row, header):
            return weights_in(batch.carried[header], self._table.decimal_comma)

    def values_shown(self, variables: Sequence[str]) -> dict[str, set[object]]:
        """The different values in the columns of these variables, which takes a pass over them."""
        values: dict[str, set[object]] = {name: set() for name in variables}
        wanted = Wanted([self.column_of[name] for name in variables])
        for first_row, cells in self._cells(wanted) if variables else ():
            for name, seen in values.items():
                header = self.column_of[name]
                with self.naming_cell(first_row, header):
                    seen.update(map(_text_or_none, values_used(cells.states[header])))
                if len(seen) > MAX_STATES_SHOWN:
                    with self.in_errors():
                        raise AbduceError(
                            f"the column {header!r} has more than {MAX_STATES_SHOWN:,} different "
                            "values; group them, or list the variable's states in the model"
                        )
        return values

    def over(self, space: StateSpace) -> "CaseSource":
        """The same cases, as codes of other states."""
        return self if space is self._space else CaseSource(self._table, space, self.name)

    @property
    def decimal_comma(self) -> bool:
        """Whether a comma inside a number is surely a decimal point."""
        return self._table.decimal_comma

    @property
    def space(self) -> StateSpace:
        """The variables whose states the codes stand for."""
        return self._space

    def answers_like_input(self, batches: Iterable[Answers]) -> Any:
        """Like `like_input`, without copying the numbers."""
        return self._table.answers_like_input(batches)

    def like_input(self, result: pl.DataFrame) -> Any:
        """A result with a row for each case, as the kind of frame that the cases came in."""
        return self._table.like_input(result)

    def cell_error(self, row: int, header: str, cause: object) -> AbduceError:
        """The error to raise about one cell."""
        file = "" if self.name is None else f"{self.name}: "
        return AbduceError(f"{file}{self.place(row)}, column {header!r}: {cause}")

    @contextmanager
    def naming_cell(self, first_row: int, header: str) -> Iterator[None]:
        """Turn a `BadCell` in the batch that starts at `first_row` into an error that places it."""
        try:
            yield
        except BadCell as bad:
            raise self.cell_error(first_row + bad.row, header, bad) from None

    def _cells(self, wanted: Wanted) -> Iterator[tuple[int, Cells]]:
        first_row = 0
        with self.in_errors():
            for cells in self._table.batches(wanted):
                yield first_row, cells
                first_row += cells.height


def _text_or_none(value: object) -> str | None:
    """In a set, True and 1 would be one value, and which spelling survived would be chance."""
    return None if is_blank(value) else str(value)
