"""From codes and numbers back to the columns of a frame."""

from collections.abc import Sequence
from functools import lru_cache

import polars as pl

from abduce.model.matching import BLANK
from abduce.runtime.arrays import Bools, Floats, Ints


def state_column(name: str, states: tuple[str, ...], codes: Ints) -> pl.Series:
    """An Enum column of the states that `codes` stand for, with nulls for blanks."""
    enum = _states_as_enum(states)
    if codes.dtype.kind == "i" and codes.min(initial=0) == BLANK:
        enum = enum.clone().append(enum.clear(1))  # Position -1 is then a null.
    # Indexing the states is several times faster than `cat.to`.
    return enum[pl.Series(codes)].alias(name)


def number_columns(names: Sequence[str], numbers: Floats, null: Bools) -> list[pl.Series]:
    """A column that shares the memory of each row of `numbers`, and is null where `null` is."""
    columns = list(map(pl.Series, names, numbers))
    if not columns or not null.any():
        return columns
    known, nothing = pl.Series(~null), pl.Series([None], dtype=pl.Float64)
    return [column.zip_with(known, nothing) for column in columns]


@lru_cache(maxsize=4096)
def _states_as_enum(states: tuple[str, ...]) -> pl.Series:
    return pl.Series(states, dtype=pl.Enum(states))
