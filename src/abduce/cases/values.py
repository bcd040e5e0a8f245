"""From the cells of a column to the codes of states, looking at each distinct value once."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from abduce.cases.table import Column, Indexed
from abduce.errors import AbduceError
from abduce.model.matching import BLANK, folded, is_blank, matcher_for, meaning_of, number_in
from abduce.runtime.arrays import Floats, Ints

_BYTE_VALUES = 255  # One more is kept for "no value".
_COMMA_NUMBER = re.compile(r"\s*[-+]?\d*,\d+([eE][-+]?\d+)?\s*")
_MAYBE_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2},\d{3}\s*")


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
        self._matcher = matcher_for(states)
        self._decimal_comma = decimal_comma
        self._known = {state: code for code, state in enumerate(states)}

    def encode(self, column: Column, variable: str, out: Ints) -> None:
        values, indices = cells = indexed(column)
        codes = self._codes(cells, variable)
        if codes == list(range(len(values))):
            out[:] = indices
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
                    code = self._code(value, variable)
            except AbduceError as error:
                # A category that no cell uses need not be a state.
                used = _positions_used(column) if used is None else used
                if position in used:
                    raise BadCell(int(np.argmax(column.indices == position)), error) from None
            codes.append(code)
        return codes

    def _code(self, value: object, variable: str) -> int:
        if not isinstance(value, str):
            return self._matcher.code(value, variable)
        if value not in self._known:
            try:
                self._known[value] = self._matcher.code(value, variable)
            except AbduceError:
                if not _COMMA_NUMBER.fullmatch(value):
                    raise
                number = with_decimal_point(value, self._decimal_comma)
                self._known[value] = self._matcher.code(number, variable)
        return self._known[value]


def indexed(column: Column) -> Indexed:
    """A column's distinct values and their places, at no cost where it is stored that way."""
    if isinstance(column, Indexed):
        return column
    dtype = column.dtype
    if isinstance(dtype, pl.Enum):
        return _with_nulls(dtype.categories.to_list(), column.to_physical())
    if dtype == pl.Boolean:
        return _with_nulls([False, True], column.cast(pl.UInt8))
    if column.null_count() == len(column):
        return Indexed([], np.full(len(column), -1, np.int8))
    if dtype.is_integer():
        low, high = column.min(), column.max()
        if isinstance(low, int) and isinstance(high, int) and 0 <= low <= high < _BYTE_VALUES:
            return _with_nulls(range(low, high + 1), column.cast(pl.UInt8) - low)
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
        first = int(np.argmax(column.is_not_null().to_numpy()))
        raise BadCell(first, f"a value of type {dtype} cannot be a state")
    distinct = column.unique(maintain_order=True).drop_nulls()
    positions = pl.int_range(len(distinct), dtype=_index_type(len(distinct)), eager=True)
    indices = column.to_physical().replace_strict(distinct.to_physical(), positions, default=None)
    # As text, a 32-bit 0.1 is still 0.1.
    values = (distinct.fill_nan(None) if dtype.is_float() else distinct).cast(pl.String)
    return _with_nulls(values.to_list(), indices)


def values_used(column: Column) -> list[object]:
    """The distinct values that some cell holds."""
    cells = indexed(column)
    return [cells.values[position] for position in sorted(_positions_used(cells))]


def states_shown(values: Sequence[object], decimal_comma: bool) -> tuple[str, ...]:
    """The states that a column's values spell, in an order that does not depend on the rows'.

    >>> states_shown(["10", 2.0, "2", "?", "0,5"], decimal_comma=False)
    ('0.5', '2', '10')
    >>> states_shown(["yes ", "No", "Yes", "TRUE"], decimal_comma=False)
    ('No', 'Yes')
    """
    texts = {_plain(str(value), decimal_comma) for value in values if not is_blank(value)}
    meanings = {text: meaning_of(text) for text in texts}
    is_pair = set(meanings.values()) == {False, True}
    spellings: dict[object, str] = {}
    # Of several spellings of one state, a word beats a digit, and "Yes" beats "YES" and "y".
    for text in sorted(texts, key=lambda t: (folded(t) not in ("no", "yes"), *_neatness(t))):
        number = number_in(text)
        key = meanings[text] if is_pair else folded(text) if number is None else number
        spellings.setdefault(key, text)
    if is_pair:
        return spellings[False], spellings[True]
    return tuple(sorted(spellings.values(), key=_natural_order))


def weights_in(column: pl.Series, decimal_comma: bool) -> Floats:
    """A column's numbers, which must be finite and not negative. Blanks are NaN."""
    if column.dtype.is_numeric():
        weights = column.cast(pl.Float64).to_numpy()
    else:
        values, indices = indexed(column)
        numbers = []
        for position, value in enumerate(values):
            try:
                numbers.append(_number(value, decimal_comma))
            except AbduceError as error:
                if (cells := indices == position).any():
                    raise BadCell(int(np.argmax(cells)), error) from None
                numbers.append(np.nan)
        weights = np.array([*numbers, np.nan])[indices]
    if (bad := (weights < 0) | (weights == np.inf)).any():
        row = int(np.argmax(bad))
        raise BadCell(row, f"a weight must be finite and not negative, but is {weights[row]:g}")
    return weights


def _number(value: object, decimal_comma: bool) -> float:
    if is_blank(value):
        return np.nan
    if (number := number_in(with_decimal_point(str(value), decimal_comma))) is None:
        raise AbduceError(f"a weight must be a number, not {value!r}")
    return float(number)


def with_decimal_point(text: str, decimal_comma: bool) -> str:
    """A number written with a decimal comma, rewritten with a point. Other text stays as it is."""
    if not _COMMA_NUMBER.fullmatch(text):
        return text
    if not decimal_comma and _MAYBE_THOUSANDS.fullmatch(text):
        raise AbduceError(
            f"the comma in {text!r} could mark decimals or thousands; "
            f"write {text.replace(',', '.').strip()} or {text.replace(',', '').strip()}"
        )
    return text.replace(",", ".")


def _plain(text: str, decimal_comma: bool) -> str:
    """A value without padding and, if it is a number, without idle decimals."""
    with suppress(AbduceError):  # A state may be called "1,000", whichever number that is.
        text = with_decimal_point(text, decimal_comma)
    return re.sub(r"^([-+]?\d+)\.0*$", r"\1", text.strip())


def _neatness(text: str) -> tuple[bool, bool, int, str]:
    return not text.isalpha(), text.isupper(), len(text), text


def _natural_order(text: str) -> tuple[object, ...]:
    """Numbers by value, then words by the alphabet, with "s2" before "s10"."""
    if (number := number_in(text)) is not None:
        return 0, number
    return 1, re.sub(r"\d+", lambda digits: digits[0].zfill(20), folded(text)), text


def _index_type(values: int) -> pl.UInt8 | pl.Int32:
    return pl.UInt8() if values <= _BYTE_VALUES else pl.Int32()


def _with_nulls(values: Sequence[object], indices: pl.Series) -> Indexed:
    if indices.has_nulls():
        indices = indices.cast(_index_type(len(values))).fill_null(len(values))
        values = [*values, None]
    return Indexed(values, indices.to_numpy())


def _positions_used(column: Indexed) -> set[int]:
    return set(pl.Series(column.indices).unique().to_list()) - {-1}
