"""Cases in a dataframe or a NumPy matrix."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from abduce.cases.columns import Answers
from abduce.cases.content import Content
from abduce.cases.forks import require_queries
from abduce.cases.table import Cells, Column, Indexed, Table, Wanted
from abduce.errors import AbduceError, counted, listing
from abduce.model.matching import is_blank

_BATCH_CELLS = 2**23


def frame_table(cases: Any, variables: Sequence[str]) -> Table:
    """The table for a frame of any kind. A matrix has a column for each of `variables`."""
    if isinstance(cases, pl.DataFrame):
        return PolarsTable(cases)
    if isinstance(cases, pl.LazyFrame):
        return LazyTable(cases)
    if isinstance(cases, np.ndarray):
        return PolarsTable(_from_matrix(cases, variables))
    if (pandas := sys.modules.get("pandas")) and isinstance(cases, pandas.DataFrame):
        return PandasTable(cases)
    if hasattr(cases, "__arrow_c_stream__") and not hasattr(cases, "dtype"):
        return ArrowTable(cases)
    raise AbduceError(
        "cases must be a path, a pandas, Polars or Arrow frame, or a NumPy matrix, "
        f"not a {type(cases).__name__}"
    )


class PolarsTable(Table):
    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame
        self.columns = tuple(frame.columns)

    def batches(self, wanted: Wanted) -> Iterator[Cells]:
        yield Cells.of(self._frame.height, self._frame.to_dict(), wanted)

    def estimated_rows(self) -> int:
        return self._frame.height


class ArrowTable(PolarsTable):
    def __init__(self, frame: Any) -> None:
        require_queries()
        with _polars_errors():
            super().__init__(pl.DataFrame(frame))
        self._is_pyarrow = type(frame).__module__.startswith("pyarrow")

    def like_input(self, result: pl.DataFrame) -> Any:
        return result.to_arrow() if self._is_pyarrow else result


class LazyTable(Table):
    """A Polars query, which is run a batch at a time."""

    def __init__(self, query: pl.LazyFrame) -> None:
        require_queries()
        self._query = query
        with _polars_errors():
            self.columns = tuple(query.collect_schema().names())

    def batches(self, wanted: Wanted) -> Iterator[Cells]:
        # By position, since Polars would take a header such as "*" for a pattern.
        position = {header: index for index, header in enumerate(self.columns)}
        chosen = [position[header] for header in wanted.headers] or [0]
        query = self._query.select(pl.nth(chosen))
        with _polars_errors():
            frames = iter(query.collect_batches(chunk_size=max(_BATCH_CELLS // len(chosen), 1)))
            frame: pl.DataFrame | None = next(frames, pl.DataFrame(schema=query.collect_schema()))
            while frame is not None:
                yield Cells.of(frame.height, frame.to_dict(), wanted)
                frame = next(frames, None)

    def like_input(self, result: pl.DataFrame) -> Any:
        return result.lazy()


class ParquetTable(LazyTable):
    def __init__(self, content: Content) -> None:
        self._content = content  # Its file may be a temporary one, which lasts while it is held.
        super().__init__(pl.scan_parquet(content.as_file(), glob=False))

    def batches(self, wanted: Wanted) -> Iterator[Cells]:
        rows = 0
        for cells in super().batches(wanted):
            rows += cells.height
            yield cells
        if rows != self.estimated_rows():  # On some damage, Polars just stops.
            raise AbduceError(f"the file is damaged: it ends early, after {counted(rows, 'row')}")

    def place(self, row: int) -> str:
        return f"row {row + 1}"

    def estimated_rows(self) -> int:
        with _polars_errors():
            return int(self._query.select(pl.len()).collect().item())

    def like_input(self, result: pl.DataFrame) -> Any:
        return result


class PandasTable(Table):
    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self._series = {str(label): series for label, series in frame.items()}
        self.columns = tuple(map(str, frame.columns))

    def batches(self, wanted: Wanted) -> Iterator[Cells]:
        states = {header: self._states(header) for header in wanted.states}
        verbatim = {header: self._verbatim(header) for header in wanted.verbatim}
        yield Cells(len(self._frame), states, verbatim)

    def place(self, row: int) -> str:
        [label] = self._frame.index[row : row + 1].tolist()
        return super().place(row) if label == row else f"the row with index {label!r}"

    def estimated_rows(self) -> int:
        return len(self._frame)

    def answers_like_input(self, batches: Iterable[Answers]) -> Any:
        [(carried, names, numbers, null)] = batches
        numbers[:-1, np.flatnonzero(null)] = np.nan
        frame = sys.modules["pandas"].DataFrame(numbers.T, self._frame.index, names, copy=False)
        for position, name in enumerate(carried.columns):
            frame.insert(position, name, self._series[name].array.copy())
        return frame

    def like_input(self, result: pl.DataFrame) -> Any:
        columns = {}
        for name, column in result.to_dict().items():
            if name in self._series and column.equals(self._verbatim(name)):
                columns[name] = self._series[name].array.copy()  # Carried: its type is kept too.
            elif column.dtype.is_numeric():
                # A view of Polars's memory is read-only, and pandas users assign to their frames.
                columns[name] = column.to_numpy(writable=True)
            else:
                columns[name] = column.to_pandas().array
        pandas = sys.modules["pandas"]
        return pandas.DataFrame(columns, index=self._frame.index, copy=False)

    def _states(self, header: str) -> Column:
        series = self._series[header]
        dtype = series.dtype
        if dtype.name == "category":
            return Indexed(dtype.categories.tolist(), series.array.codes)
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            return _from_array(series.to_numpy())
        try:
            indices, values = series.factorize()
        except (TypeError, NotImplementedError):  # Lists and the like, which match no state.
            return _as_text(series.tolist())
        return Indexed(values.tolist(), indices)

    def _verbatim(self, header: str) -> pl.Series:
        series = self._series[header]
        try:
            return pl.Series(series)
        except (TypeError, ValueError, OverflowError, NotImplementedError, ImportError):
            return _as_text(series.tolist())  # Mixed objects have no type in Polars.


def _from_matrix(matrix: NDArray[Any], variables: Sequence[str]) -> pl.DataFrame:
    if matrix.dtype.names is not None and matrix.ndim == 1:
        return pl.DataFrame({name: _from_array(matrix[name]) for name in matrix.dtype.names})
    if matrix.ndim != 2 or matrix.shape[1] != len(variables):
        raise AbduceError(
            f"a matrix of cases needs {counted(len(variables), 'column')} "
            f"({listing(variables)}), but has shape {matrix.shape}"
        )
    if isinstance(matrix, np.matrix):  # Its columns would stay two-dimensional.
        matrix = np.asarray(matrix)
    if matrix.dtype.kind in "iu" and matrix.size and 0 <= matrix.min() <= matrix.max() < 256:
        matrix = matrix.astype(np.uint8)  # Gathering a column then moves far less memory.
    return pl.DataFrame(dict(zip(variables, map(_from_array, matrix.T), strict=True)))


def _from_array(array: NDArray[Any]) -> pl.Series:
    if np.ma.isMaskedArray(array):
        hidden = np.flatnonzero(np.ma.getmaskarray(array))
        return _from_array(np.ma.getdata(array)).scatter(hidden, None)
    if array.dtype.kind in "biufU" and array.dtype.isnative and array.dtype != np.longdouble:
        return pl.Series(array)
    return _as_text((array.astype(str) if array.dtype.kind == "S" else array).tolist())


def _as_text(values: list[object]) -> pl.Series:
    texts = [v if isinstance(v, str) else None if is_blank(v) else str(v) for v in values]
    return pl.Series(texts, dtype=pl.String)


@contextmanager
def _polars_errors() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise AbduceError(f"the table cannot be read: {cause}") from error
