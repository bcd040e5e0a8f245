"""CSV, TSV and their kin.

Python's `csv` module decides what a file means. Polars reads each block of lines on which the two
are sure to agree, which in a regular file is all of them.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import polars as pl

from abduce.cases.content import Content
from abduce.cases.forks import queries_are_safe
from abduce.cases.headers import HEAD_ROWS, Header, HeaderMatcher, find_header
from abduce.cases.records import Record, RecordTable
from abduce.cases.table import Cells, Wanted
from abduce.cases.text import blocks, lines_in
from abduce.errors import AbduceError
from abduce.runtime.threads import one_ahead

BLOCK_BYTES = 2**23

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # For a single column, whose values may hold any of those.
_TEXT = re.compile(rb"[^\r\n]")


@dataclass(frozen=True)
class _Dialect:
    separator: str
    padded: bool
    """Spaces may stand before a cell's opening quote, or line cells up."""

    def rows(self, lines: Iterator[str], strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.padded, strict=strict
        )


class _Layout(NamedTuple):
    dialect: _Dialect
    header: Header
    head: list[list[str]]


class _Cursor:
    """A place in a file, from which to go on by blocks or by rows."""

    def __init__(self, remaining: Iterator[bytes], dialect: _Dialect) -> None:
        self.line = 1
        self._blocks = remaining
        self._dialect = dialect
        self._lines: deque[bytes] = deque()

    def blocks(self) -> Iterator[bytes]:
        """The blocks that are left. Pass each to `records`, or else add its lines to `line`."""
        if self._lines:
            rest = b"".join(self._lines)
            self._lines.clear()
            yield rest
        # Not `yield from`, which would close the file when a caller stops early.
        while block := next(self._blocks, b""):
            yield block

    def records(self, block: bytes) -> Iterator[Record]:
        """The rows of a block, and of the next one too if a quoted cell runs on into it."""
        self._lines.extend(lines_in(block))
        taken: list[str] = []
        rows = self._dialect.rows(self._taking(taken))
        while self._lines:
            try:
                cells = next(rows)
                if len(taken) > 1:  # Stray quotes must not swallow the rows between them.
                    next(self._dialect.rows(iter(taken), strict=True))
            except csv.Error as error:
                raise AbduceError(
                    f"line {self.line}: a quote is not closed where its cell ends, or the cell is "
                    f"longer than the limit of {csv.field_size_limit():,} characters"
                ) from error
            first_line = self.line
            self.line += len(taken)
            taken.clear()
            yield first_line, cells

    def all_records(self) -> Iterator[Record]:
        return chain.from_iterable(map(self.records, self.blocks()))

    def _taking(self, taken: list[str]) -> Iterator[str]:
        while True:
            if not self._lines:
                self._lines.extend(lines_in(next(self._blocks, b"")))
            if not self._lines:
                raise csv.Error
            taken.append(self._lines.popleft().decode())
            yield taken[-1]


class DelimitedTable(RecordTable):
    def __init__(self, content: Content, matcher: HeaderMatcher) -> None:
        self._content = content
        self._dialect, self._header, head = _layout(content, matcher)
        self._sample = head[self._header.row + 1 :]
        super().__init__(self._header.columns, self._header.width)
        self.decimal_comma = self._dialect.separator == ";"

    def batches(self, wanted: Wanted) -> Iterator[Cells]:
        return one_ahead(self._parsed(wanted))

    def _parsed(self, wanted: Wanted) -> Iterator[Cells]:
        cursor = self._after_header()
        if not any(self._sample):  # There may be no row at all.
            yield from self._batched([], wanted)
        for block in cursor.blocks():
            if (frame := self._frame_of(block)) is None:
                yield from self._batched(cursor.records(block), wanted)
                continue
            cursor.line += frame.height
            columns = frame.get_columns()
            named = {header: columns[self._positions[header]] for header in wanted.headers}
            yield Cells.of(frame.height, named, wanted)

    def place(self, row: int) -> str:
        cursor = self._after_header()
        for block in cursor.blocks():
            lines = block.count(b"\n")
            if 0 < lines <= row and b'"' not in block and not _has_lone_return(block):
                row -= lines  # Each is a row, so a long file need not be parsed.
                cursor.line += lines
                continue
            for line, _ in cursor.records(block):
                if row == 0:
                    return f"line {line}"
                row -= 1
        raise IndexError(row)

    def estimated_rows(self) -> int | None:
        if self._content.size is None or not self._sample:
            return None
        sample_bytes = sum(len(",".join(cells)) + 1 for cells in self._sample)
        return self._content.size * len(self._sample) // sample_bytes

    def _records(self) -> Iterator[Record]:
        return self._after_header().all_records()

    def _after_header(self) -> _Cursor:
        cursor = _Cursor(self._blocks(), self._dialect)
        deque(islice(cursor.all_records(), self._header.row + 1), maxlen=0)
        return cursor

    def _blocks(self) -> Iterator[bytes]:
        """The file, less the empty lines at its end, which are rows only under a single header."""
        pieces = one_ahead(blocks(self._content, BLOCK_BYTES))  # Polars then never waits.
        return (block for block in pieces if self._width == 1 or _TEXT.search(block))

    def _frame_of(self, block: bytes) -> pl.DataFrame | None:
        """All the columns of a block as Polars reads them, or None if it is irregular."""
        if self._dialect.padded or _has_lone_return(block) or not queries_are_safe():
            return None
        separator = self._dialect.separator
        schema = {str(position): pl.String() for position in range(self._width)}
        try:
            frame = pl.read_csv(block, has_header=False, separator=separator, schema=schema)
        except (pl.exceptions.PolarsError, OSError):  # It takes some text for a compressed file.
            return None
        return frame if _is_regular(block, frame, separator) else None


def _is_regular(block: bytes, frame: pl.DataFrame, separator: str) -> bool:
    """Whether each line became one row, and had a cell for each column."""
    text = np.frombuffer(block, np.uint8)
    if b'"' in block and np.count_nonzero(text[:-1] == ord("\n")) + 1 != frame.height:
        return False
    # Polars refuses a row with too many cells, but fills up one with too few.
    if not frame.to_series(-1).has_nulls():
        return True
    separators = text == ord(separator)
    if b'"' in block:
        separators &= ~np.logical_xor.accumulate(text == ord('"'))
    return int(np.count_nonzero(separators)) == frame.height * (frame.width - 1)


def _has_lone_return(block: bytes) -> bool:
    return b"\r" in block and re.search(rb"\r(?!\n)", block) is not None


def _layout(content: Content, matcher: HeaderMatcher) -> _Layout:
    """The dialect under which a header names the most variables, that header, and the top rows."""
    lines = (line for block in blocks(content) for line in lines_in(block))
    top = b"".join(islice(lines, HEAD_ROWS)).decode()
    layouts = []
    for separator in [_NO_SEPARATOR, *(sign for sign in _SEPARATORS if sign in top)]:
        padded = re.search(f'(^|{re.escape(separator)}) +"[^"]', top, re.MULTILINE) is not None
        if layout := _layout_under(_Dialect(separator, padded), content, matcher):
            layouts.append(layout)
    if "\0" in top and not any(layout.header.variables for layout in layouts):
        raise AbduceError("this is not a table, or is UTF-16 with no byte-order mark to say so")
    if not layouts:
        raise AbduceError("a quote in the header is not closed" if top.strip() else "it is empty")
    best = max(layouts, key=lambda layout: (layout.header.variables, layout.header.width))
    # Names and values hold spaces, so these separate cells only where nothing else does.
    if best.header.variables == 0:
        spaced = _layout_under(_Dialect(" ", padded=True), content, matcher)
        if spaced and (
            spaced.header.variables > 1 or (best.header.width == 1 and _is_even(spaced))
        ):
            return spaced
    return best


def _layout_under(dialect: _Dialect, content: Content, matcher: HeaderMatcher) -> _Layout | None:
    head: list[list[str]] = []
    with suppress(AbduceError):  # If this is the dialect, reading the rows reports it.
        records = _Cursor(blocks(content), dialect).all_records()
        head.extend(list(cells) for _, cells in islice(records, HEAD_ROWS))
    header = find_header(head, matcher)
    return _Layout(dialect, header, head) if header else None


def _is_even(layout: _Layout) -> bool:
    """Whether there are several columns, and cases that all fill them."""
    widths = {sum(map(bool, cells)) for cells in layout.head[layout.header.row + 1 :]} - {0}
    return len(layout.header.columns) > 1 and widths == {len(layout.header.columns)}
