"""What every source of cases offers, whether it is a file or a frame."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import polars as pl

from abduce.cases.columns import Answers
from abduce.runtime.arrays import Ints


class Indexed(NamedTuple):
    """A column as its distinct values, and each cell's position among them or -1 for none."""

    values: Sequence[object]
    indices: Ints


Column = pl.Series | Indexed


@dataclass(frozen=True)
class Wanted:
    """The columns to read.

    Attributes:
        states: The columns that hold states.
        verbatim: The columns to hand over as they are: text stays text, whatever it looks like.
    """

    states: Sequence[str]
    verbatim: Sequence[str] = ()

    @property
    def headers(self) -> list[str]:
        return list(dict.fromkeys([*self.states, *self.verbatim]))


@dataclass(frozen=True)
class Cells:
    """The wanted columns of some consecutive rows."""

    height: int
    states: Mapping[str, Column]
    verbatim: Mapping[str, pl.Series]

    @classmethod
    def of(cls, height: int, columns: Mapping[str, pl.Series], wanted: Wanted) -> "Cells":
        states = {header: columns[header] for header in wanted.states}
        return cls(height, states, {header: columns[header] for header in wanted.verbatim})


class Table(ABC):
    """Rows under a header, read a batch at a time.

    Attributes:
        columns: The headers as written.
        decimal_comma: Whether a comma inside a number is surely a decimal point.
    """

    columns: tuple[str, ...]
    decimal_comma: bool = False

    @abstractmethod
    def batches(self, wanted: Wanted) -> Iterator[Cells]:
        """Every row after the header, blank ones too, in order, in at least one batch.

        A table can be read more than once.
        """

    def place(self, row: int) -> str:
        """How a message points at the row with this 0-based number, such as "line 7"."""
        return f"row {row} (counting from 0)"

    def estimated_rows(self) -> int | None:
        """About how many rows there are, where that is cheap to tell. It is for progress bars."""
        return None

    def answers_like_input(self, batches: Iterable[Answers]) -> Any:
        """The answers to this table's batches, as the kind of frame that the cases came in."""
        return self.like_input(reduce(pl.DataFrame.vstack, map(Answers.frame, batches)))

    def like_input(self, result: pl.DataFrame) -> Any:
        """A result as the kind of frame that this table came from."""
        return result
