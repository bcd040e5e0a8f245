"""Tables that are parsed a row at a time."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import polars as pl

from abduce.cases.table import Cells, Table, Wanted
from abduce.errors import AbduceError, counted

Record = tuple[int, Sequence[str]]
"""The number of a row's line in the file, and the row's cells."""

_BATCH_CELLS = 2**20


class RecordTable(Table):
    """A file whose rows come as lists of text."""

    _line_word = "line"

    def __init__(self, columns: Sequence[tuple[str, int]], width: int) -> None:
        self.columns = tuple(header for header, _ in columns)
        self._positions: Mapping[str, int] = dict(columns)
        self._width = width

    @abstractmethod
    def _records(self) -> Iterator[Record]:
        """The rows after the header."""

    def batches(self, wanted: Wanted) -> Iterator[Cells]:
        return self._batched(self._records(), wanted)

    def place(self, row: int) -> str:
        line, _ = next(islice(self._records(), row, None))
        return f"{self._line_word} {line}"

    def _batched(self, records: Iterable[Record], wanted: Wanted) -> Iterator[Cells]:
        rows = map(self._fitted, records)
        height = max(_BATCH_CELLS // max(self._width, 1), 1)
        batch = list(islice(rows, height))
        while True:
            columns = {header: self._column(batch, header) for header in wanted.headers}
            yield Cells.of(len(batch), columns, wanted)
            if not (batch := list(islice(rows, height))):
                return

    def _column(self, rows: Sequence[Sequence[str]], header: str) -> pl.Series:
        position = self._positions[header]
        return pl.Series([row[position] or None for row in rows], dtype=pl.String)

    def _fitted(self, record: Record) -> Sequence[str]:
        """A row with a cell for each header. Only empty cells may be missing or left over."""
        line, cells = record
        if len(cells) == self._width:
            return cells
        if not "".join(cells).strip():
            return [""] * self._width
        needed = max(self._positions.values(), default=-1) + 1
        if len(cells) < needed or "".join(cells[self._width :]).strip():
            raise AbduceError(
                f"{self._line_word} {line} has {counted(len(cells), 'cell')}, but the header has "
                f"{needed}, so its values cannot be matched to columns"
            )
        return cells
