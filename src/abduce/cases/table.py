"""What every source of cases offers, whether it is a file or a frame."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping

import polars as pl

Expected = Mapping[str, tuple[str, ...] | None]
"""The columns to read. Each has the values that a clean table would hold in it, as a hint for
speed (they may be unknown, and so empty), or None if it holds numbers or free text."""


class Table(ABC):
    """Rows under a header, read a batch at a time.

    Attributes:
        columns: The headers as written, none of them twice.
        decimal_comma: Whether a comma inside a number in this table is a decimal point.
    """

    columns: tuple[str, ...]
    decimal_comma: bool = False

    @abstractmethod
    def batches(self, wanted: Expected) -> Iterator[pl.DataFrame]:
        """Every row after the header, blank ones too, in order, as the `wanted` columns.

        Values are as they were written: text stays text, whatever it looks like. A batch has the
        right height even when no column is wanted. A table can be read more than once.
        """

    @abstractmethod
    def place(self, row: int) -> str:
        """How a message points at the row with this 0-based number, such as "line 7"."""

    def estimated_rows(self) -> int | None:
        """About how many rows there are, where that is cheap to tell. It is for progress bars."""
        return None
