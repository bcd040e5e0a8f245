"""From the cells of a column to the codes of states, looking at each distinct value once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import cast

import numpy as np
import polars as pl

from abduce.cases.forks import queries_are_safe
from abduce.cases.spelling import POINT_EITHER_WAY, either_way, respelled
from abduce.cases.table import Column, Indexed
from abduce.errors import AbduceError
from abduce.model.matching import BLANK, matcher_for, number_in
from abduce.runtime.arrays import Floats, Ints

_FEW_MOVES = 4
_FEW_VALUES = 2**6
_MOST_COMPARED = 4
_MOST_EXPECTED = 2**10
_BYTE_VALUES = 255  # One more is kept for "no value".


class BadCell(Exception):
    """A cell that cannot be used. Whoever knows the file and the column says where it is."""

    def __init__(self, row: int, cause: object) -> None:
        super().__init__(str(cause))
        self.row = row


def code_type(most_states: int) -> type[np.int8 | np.int16 | np.int32]:
    """The narrowest integer type that holds the codes of this many states."""
    return np.int8 if most_states <= 2**7 else np.int16 if most_states <= 2**15 else np.int32


class Encoder:
    """Turns columns into the codes of some states. It remembers the values that it has met."""

    def __init__(self, states: tuple[str, ...], decimal_comma: bool) -> None:
        self._states = states
        self._matcher = matcher_for(states)
        self._decimal_comma = decimal_comma
        self._expected: tuple[str, ...] = ()  # How the batches so far spelled the states.
        self._known = {state: code for code, state in enumerate(states)}

    def encode(self, column: Column, variable: str, out: Ints) -> None:
        edges = self._matcher.edges
        if edges is None or (isinstance(column, Indexed) and len(column.values) <= _FEW_VALUES):
            self._encode_values(column, variable, out)
            return
        # Measurements seldom repeat, so only the cells that are no plain numbers go value by value.
        series = as_series(column)
        numbers = plain_numbers(series, self._decimal_comma)
        out[:] = np.searchsorted(edges, numbers, side="right")
        others = np.flatnonzero(np.isnan(numbers))
        codes = out[others]
        with among(others):
            self._encode_values(series[others], variable, codes)
        out[others] = codes

    def _encode_values(self, column: Column, variable: str, out: Ints) -> None:
        values, indices = cells = indexed(column, self._expected or self._states)
        codes = self._codes(cells, variable)
        if isinstance(column, pl.Series) and column.dtype == pl.String:
            met = (value for value in values if isinstance(value, str))
            self._expected = tuple(dict.fromkeys([*met, *self._expected]))[:_MOST_EXPECTED]
        moves = {index: code - index for index, code in enumerate(codes) if code != index}
        if len(moves) <= _FEW_MOVES and len(values) <= _FEW_VALUES:
            # Whole-array arithmetic on bytes beats any lookup, and a clean column needs none.
            out[:] = indices
            for index, move in moves.items():
                out += (indices == index).view(np.int8) * out.dtype.type(move)
        elif indices.itemsize == out.itemsize == 1:
            # Several times faster than NumPy's indexing, which first widens every index.
            lookup = bytes(code % 256 for code in codes).ljust(256, b"\xff")
            out[:] = np.frombuffer(indices.tobytes().translate(lookup), np.int8)
        else:
            np.array([*codes, BLANK], out.dtype).take(indices, out=out, mode="wrap")

    def _codes(self, column: Indexed, variable: str) -> list[int]:
        codes = []
        used: set[int] | None = None
        for position, value in enumerate(column.values):
            code = BLANK
            try:
                if used is None or position in used:
                    code = self.code(value, variable)
            except AbduceError as error:
                # A category that no cell uses need not be a state.
                used = _positions_used(column) if used is None else used
                if position in used:
                    raise BadCell(int(np.argmax(column.indices == position)), error) from None
            codes.append(code)
        return codes

    def code(self, value: object, variable: str) -> int:
        """The code of one value, however a table spells it."""
        if not isinstance(value, str):
            return self._matcher.code(value, variable)
        if value not in self._known:
            if POINT_EITHER_WAY.match(value) and self._fits_either_way(value):
                raise either_way(value)
            try:
                self._known[value] = self._matcher.code(value, variable)
            except AbduceError:
                plain = respelled(value, self._decimal_comma)
                self._known[value] = self._matcher.code(plain, variable)
        return self._known[value]

    def _fits_either_way(self, number: str) -> bool:
        if self._matcher.edges is not None:
            return self._decimal_comma
        readings = {number_in(number), number_in(number.replace(".", ""))}
        return readings <= set(map(number_in, self._states))


@contextmanager
def among(rows: Ints) -> Iterator[None]:
    """Renumber a `BadCell` in a column that holds only these rows of another."""
    try:
        yield
    except BadCell as bad:
        bad.row = int(rows[bad.row])
        raise


def plain_numbers(column: pl.Series, decimal_comma: bool) -> Floats:
    """Cells that are finite numbers beyond doubt, as many as is quick; NaN for all others."""
    if column.dtype in (pl.Float32, pl.Categorical):  # As text, a 32-bit 0.1 is still 0.1.
        column = column.cast(pl.String)
    is_text = column.dtype == pl.String
    if not is_text and not column.dtype.is_numeric():
        return np.full(len(column), np.nan)
    if is_text and queries_are_safe():
        column = column.str.strip_chars()
        if decimal_comma:
            column = column.str.replace(POINT_EITHER_WAY.pattern, "").str.replace(",", ".")
    elif is_text and decimal_comma:  # Only a query could read the commas.
        return np.full(len(column), np.nan)
    numbers = column.cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


def indexed(column: Column, expected: Sequence[str] = ()) -> Indexed:
    """A column's distinct values and their places; quickest if it holds only `expected` text.

    It runs no Polars query: see `forks`.
    """
    if isinstance(column, Indexed):
        return column
    dtype = column.dtype
    if isinstance(dtype, pl.Enum):
        return _from_enum(column, dtype.categories.to_list())
    if column.null_count() == len(column):
        return Indexed([], np.full(len(column), -1, np.int8))
    check_type(column)
    is_number = dtype.is_integer() or dtype.is_float() or dtype == pl.Boolean
    if is_number and (small := _from_small_numbers(column)) is not None:
        return small
    # As text, a 32-bit 0.1 is still 0.1.
    text = column.cast(pl.String)
    if expected and (found := _among(text, expected)) is not None:
        return found
    distinct = text.unique(maintain_order=True).drop_nulls()
    return _from_enum(text.cast(pl.Enum(distinct)), distinct.to_list())


def check_type(column: pl.Series) -> None:
    """Refuse a column of values that cannot be states."""
    dtype = column.dtype
    if dtype.is_nested() or isinstance(
        dtype, pl.Object | pl.Binary | pl.Duration | pl.BaseExtension
    ):
        first = int(np.argmax(column.is_not_null().to_numpy()))
        raise BadCell(first, f"a value of type {dtype} cannot be a state")


def _among(text: pl.Series, expected: Sequence[str]) -> Indexed | None:
    """None if some cell holds another value."""
    values: Sequence[str | None] = expected
    if len(values) > _MOST_COMPARED:
        enum = text.cast(pl.Enum(expected), strict=False)
        return _from_enum(enum, values) if enum.null_count() == text.null_count() else None
    # A few comparisons are quicker than one hash. Place 0 is what the others leave.
    masks = [text == value for value in values]
    if sum(mask.sum() for mask in masks) + text.null_count() < len(text):
        return None
    if text.has_nulls():
        is_filled = text.is_not_null()
        masks, values = [*(mask & is_filled for mask in masks), ~is_filled], [*values, None]
    places = np.zeros(len(text), np.int8)
    for place, mask in enumerate(masks[1:], 1):
        places += mask.to_numpy().view(np.int8) * np.int8(place)
    return Indexed(values, places)


def _from_enum(column: pl.Series, values: Sequence[object]) -> Indexed:
    indices = column.to_physical()
    if not indices.has_nulls():
        return Indexed(values, indices.to_numpy())
    # An Enum's type always has room for one more code than it has values.
    blank = _scalar(len(values), indices.dtype)
    return Indexed([*values, None], indices.zip_with(indices.is_not_null(), blank).to_numpy())


@lru_cache(maxsize=256)
def _scalar(value: int, dtype: pl.DataType) -> pl.Series:
    return pl.Series([value], dtype=dtype)


def _from_small_numbers(column: pl.Series) -> Indexed | None:
    """Whole numbers that fit in a byte are their own places. None if the column has others."""
    low, high = cast(tuple[float, float], (column.min(), column.max()))
    if not 0 <= low <= high < _BYTE_VALUES:
        return None
    kind = bool if column.dtype == pl.Boolean else int
    values = [*[None] * int(low), *map(kind, range(int(low), int(high) + 1)), None]
    if column.has_nulls():
        column = column.cast(pl.Float64)
    numbers = column.to_numpy()
    if numbers.dtype.kind == "f":
        numbers = np.where(np.isnan(numbers), len(values) - 1, numbers)
    indices = numbers.astype(np.uint8)
    return Indexed(values, indices) if np.array_equal(indices, numbers) else None


def values_used(column: Column) -> list[object]:
    """The distinct values that some cell holds, blanks included."""
    cells = indexed(column)
    values = [*cells.values, None]  # The last is for position -1.
    return [values[position] for position in sorted(_positions_used(cells))]


def as_series(column: Column) -> pl.Series:
    """A column cell by cell. Indexed values become text."""
    if not isinstance(column, Indexed):
        return column
    texts = [None if value is None else str(value) for value in column.values]
    return pl.Series([*texts, None], dtype=pl.String)[column.indices.astype(np.int64)]


def _positions_used(column: Indexed) -> set[int]:
    return set(np.unique_values(column.indices).tolist())
