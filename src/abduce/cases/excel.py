"""Excel workbooks, read and written through openpyxl."""

import math
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, time
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from abduce.cases.content import Content
from abduce.cases.headers import HEAD_ROWS, HeaderMatcher, find_header
from abduce.cases.records import Record, RecordTable
from abduce.errors import AbduceError, listing
from abduce.runtime.extras import require

MAX_UNPACKED_BYTES = 2**31
MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH = 2**20, 2**14, 2**15 - 1  # Excel's own.

_EXACT_INTEGERS = 10**15  # Excel keeps fifteen digits of a number.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # Not allowed in XML.


@cache
def require_openpyxl() -> Any:
    return require("openpyxl", "excel")


class ExcelTable(RecordTable):
    """The one visible sheet that has a header of variables."""

    def __init__(self, content: Content, matcher: HeaderMatcher) -> None:
        self._content = content
        with self._workbook() as book:
            heads = {
                sheet.title: find_header(list(islice(_rows(sheet), HEAD_ROWS)), matcher)
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            }
        headers = {title: header for title, header in heads.items() if header is not None}
        if not headers:
            raise AbduceError("the workbook is empty")
        # A legend or a summary names variables too, but not many of them in one row.
        most = max(header.variables for header in headers.values())
        titles = [title for title, header in headers.items() if header.variables * 2 > most]
        if len(titles := titles or list(headers)) > 1:
            raise AbduceError(
                f"several sheets could hold the cases ({listing(map(repr, titles))}); "
                "hide the others, or save the right one by itself"
            )
        [self._title] = titles
        self._header = headers[self._title]
        self._line_word = f"sheet {self._title!r}, row"
        super().__init__(self._header.columns, self._header.width)

    def _records(self) -> Iterator[Record]:
        unsent = self._header.row + 2
        with self._workbook() as book:
            for number, cells in enumerate(_rows(book[self._title]), start=1):
                # Empty rows count only above a filled one: formatting alone can reach far down.
                if number >= unsent and any(cells):
                    yield from ((empty, []) for empty in range(unsent, number))
                    yield number, (cells + [""] * self._width)[: self._width]
                    unsent = number + 1

    @contextmanager
    def _workbook(self) -> Iterator[Any]:
        openpyxl = require_openpyxl()
        with Path(self._content.as_file()).open("rb") as file:
            try:
                if sum(m.file_size for m in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
                    raise AbduceError(f"it unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
                with warnings.catch_warnings(action="ignore"):  # About styles, which we never read.
                    book = openpyxl.load_workbook(file, read_only=True, data_only=True)
                with closing(book):
                    yield book
            except AbduceError:
                raise
            except Exception as error:  # openpyxl has no error type of its own for a bad file.
                raise AbduceError(f"not a workbook that can be read ({error})") from error


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state them wrongly, which would lose rows.
    for row in islice(sheet.iter_rows(values_only=True), MAX_ROWS):
        yield [_as_text(value) for value in row]


def _as_text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return "" if value is None else str(value)


def write_excel(stream: BinaryIO, frames: Iterable[pl.DataFrame]) -> None:
    book = require_openpyxl().Workbook(write_only=True)
    sheet = book.create_sheet("results")
    sheet.freeze_panes = "A2"
    rows = 0
    try:
        for frame in frames:
            lines = [] if rows else [tuple(frame.columns)]
            rows += len(lines) + frame.height
            if rows > MAX_ROWS or frame.width > MAX_COLUMNS:
                raise AbduceError(
                    f"a sheet holds at most {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns; "
                    "write CSV or Parquet instead"
                )
            for line in chain(lines, frame.iter_rows()):
                sheet.append([_cell(sheet, value) for value in line])
    finally:
        # Only saving removes openpyxl's temporary file. If `book.save` failed, it would leave the
        # sheet and the archive open, each to print a traceback when it is collected.
        sheet.close()
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            require_openpyxl().writer.excel.ExcelWriter(book, archive).save()


def _cell(sheet: Any, value: object) -> object:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, date | time) and getattr(value, "tzinfo", None) is None:
        return value
    text = str(value)
    if len(text) > MAX_CELL_LENGTH or _CONTROL.search(text):
        raise AbduceError(f"a cell cannot hold the text {text[:40]!r}; write CSV or Parquet")
    cell = require_openpyxl().cell.WriteOnlyCell(sheet, text)
    # Left to itself, openpyxl rounds numbers to 16 digits and takes "=..." for a formula.
    is_float = isinstance(value, float) and math.isfinite(value)
    is_integer = isinstance(value, int) and abs(value) < _EXACT_INTEGERS
    cell.data_type = "n" if is_float or is_integer else "s"
    return cell
