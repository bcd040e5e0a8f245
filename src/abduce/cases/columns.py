"""From codes and numbers back to the columns of a frame."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from abduce.model.matching import BLANK
from abduce.runtime.arrays import Bools, Floats, Ints


def state_column(name: str, states: tuple[str, ...], codes: Ints) -> pl.Series:
    """An Enum column of the states that `codes` stand for, with nulls for blanks."""
    has_blanks = codes.dtype.kind == "i" and codes.min(initial=0) == BLANK
    enum = _states_as_enum(states, has_blanks)
    # Indexing the states is several times faster than `cat.to`. A blank, -1, takes the null.
    return enum[pl.Series(codes)].alias(name)


class Answers(NamedTuple):
    """Some rows of a result, before they become a frame of one kind or another.

    Attributes:
        carried: The columns that come first.
        numbers: A row for each of `names`.
        null: The cases in which all numbers but the last are missing.
    """

    carried: pl.DataFrame
    names: Sequence[str]
    numbers: Floats
    null: Bools

    def frame(self) -> pl.DataFrame:
        """Its columns share the memory of `numbers`."""
        columns = list(map(pl.Series, self.names, self.numbers))
        if self.null.any():
            known, nothing = pl.Series(~self.null), pl.Series([None], dtype=pl.Float64)
            columns[:-1] = (column.zip_with(known, nothing) for column in columns[:-1])
        return pl.DataFrame([*self.carried, *columns])


@lru_cache(maxsize=4096)
def _states_as_enum(states: tuple[str, ...], then_null: bool) -> pl.Series:
    return pl.Series([*states, None] if then_null else states, dtype=pl.Enum(states))
