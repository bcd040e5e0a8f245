"""Writing results as a table, a batch at a time."""

import gzip
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from functools import partial
from io import BytesIO, RawIOBase
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

import polars as pl
from polars.io.plugins import register_io_source

from abduce.cases.content import STANDARD_STREAM
from abduce.cases.excel import require_openpyxl, write_excel
from abduce.cases.forks import require_queries
from abduce.cases.spelling import FORMULA
from abduce.errors import AbduceError, listing
from abduce.runtime.files import PathLike, about_file, replacing

_Writer = Callable[[BinaryIO, Iterator[pl.DataFrame]], None]

_CSV_CELLS = 2**20  # Formatted at a time.


def check_output(path: PathLike) -> None:
    """Refuse a kind of file that `write_table` would, before the work of filling it is done."""
    if os.fspath(path) != STANDARD_STREAM:
        with about_file(path):
            if _writer(path) is write_excel:
                require_openpyxl()


def write_table(path: PathLike, batches: Iterable[pl.DataFrame]) -> None:
    """Write frames with the same columns as one table, in the format that the suffix names.

    A file is written whole or not at all. "-" is CSV on standard output.
    """
    check_output(path)
    require_queries()
    frames = _Supply(batches)
    try:
        if os.fspath(path) == STANDARD_STREAM:
            sys.stdout.flush()
            _write_delimited(sys.stdout.buffer, frames, ",")
            sys.stdout.buffer.flush()
        else:
            with about_file(path), replacing(path) as stream:
                try:
                    _writer(path)(stream, frames)
                except pl.exceptions.PolarsError as error:
                    raise AbduceError(str(error).partition("\n")[0]) from error
                finally:
                    _take_pending_signals()
    except BaseException:
        if frames.failure is not None:
            raise frames.failure from frames.failure.__cause__
        raise


def _take_pending_signals() -> None:
    """Polars raises Ctrl-C itself, and Python raises it again on entering the next function.

    That must be this one, and not the one that removes the unfinished file.
    """


class _Supply(Iterator[pl.DataFrame]):
    """The batches. A failure to make one is kept as it was, since the output is not to blame."""

    def __init__(self, batches: Iterable[pl.DataFrame]) -> None:
        self.failure: BaseException | None = None
        self._batches = iter(batches)
        self._context = copy_context()  # Polars asks from its own threads; progress must follow.

    def __next__(self) -> pl.DataFrame:
        try:
            return self._context.run(next, self._batches)
        except StopIteration:
            raise
        except BaseException as error:
            self.failure = error
            raise RuntimeError("a batch could not be made") from None


def _write_delimited(stream: BinaryIO, frames: Iterable[pl.DataFrame], separator: str) -> None:
    for number, frame in enumerate(frames):
        if number == 0:
            header = pl.DataFrame([frame.columns], orient="row")
            stream.write(
                _inert(header).write_csv(include_header=False, separator=separator).encode()
            )
        for rows in frame.iter_slices(max(_CSV_CELLS // max(frame.width, 1), 1)):
            # Through a buffer, since Polars would write past a wrapper to the file beneath it.
            _inert(rows).write_csv(text := BytesIO(), include_header=False, separator=separator)
            stream.write(text.getbuffer())


def _inert(frame: pl.DataFrame) -> pl.DataFrame:
    """An apostrophe before any text that a spreadsheet would run as a formula on opening it."""
    risky = [
        name
        for name, dtype in frame.schema.items()
        if dtype in (pl.String, pl.Categorical)
        or (isinstance(dtype, pl.Enum) and dtype.categories.str.contains(FORMULA.pattern).any())
    ]
    return frame.with_columns(
        frame[name].cast(pl.String).str.replace(FORMULA.pattern, "'$0") for name in risky
    )


def _write_gzipped(stream: BinaryIO, frames: Iterable[pl.DataFrame], separator: str) -> None:
    with gzip.GzipFile(filename="", mode="wb", compresslevel=3, fileobj=stream, mtime=0) as packed:
        _write_delimited(cast(BinaryIO, packed), frames, separator)


def _write_parquet(stream: BinaryIO, frames: Iterator[pl.DataFrame]) -> None:
    first = next(frames, pl.DataFrame())
    source = register_io_source(lambda *_: chain([first], frames), schema=first.schema)
    sink = _Sink(stream)
    try:
        source.sink_parquet(cast(BinaryIO, sink))
    finally:
        if sink.failure is not None:
            raise sink.failure


class _Sink(RawIOBase):
    """A stream that keeps its failure, as Polars would call a full disk a malformed file."""

    def __init__(self, stream: BinaryIO) -> None:
        self.failure: OSError | None = None
        self._stream = stream

    def write(self, data: Any) -> int:
        try:
            return self._stream.write(data)
        except OSError as error:
            self.failure = error
            raise


_WRITERS: dict[str, _Writer] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".csv.gz": partial(_write_gzipped, separator=","),
    ".tsv.gz": partial(_write_gzipped, separator="\t"),
    ".parquet": _write_parquet,
    ".xlsx": write_excel,
}


def _writer(path: PathLike) -> _Writer:
    for suffix, writer in _WRITERS.items():
        if Path(path).name.lower().endswith(suffix):
            return writer
    raise AbduceError(f"a table's name must end in one of {listing(_WRITERS)}")
