"""A column that says how many cases each row stands for."""

import numpy as np
import polars as pl

from abduce.cases.forks import queries_are_safe
from abduce.cases.numerals import spelled_numbers
from abduce.cases.spelling import POINT_EITHER_WAY, doubtful_point
from abduce.cases.values import BadCell, values_used
from abduce.runtime.arrays import Floats


def weights_in(column: pl.Series, decimal_comma: bool) -> Floats:
    """A column's numbers, which must be finite and not negative. Blanks are NaN."""
    if column.dtype.is_numeric() or _is_plain_text(column):
        weights = column.cast(pl.Float64).to_numpy()
    else:
        doubtful = doubtful_point(values_used(column), decimal_comma)
        complaint = "a weight must be a number, not {!r}"
        weights = spelled_numbers(column, decimal_comma, lambda text: text == doubtful, complaint)
    if (bad := (weights < 0) | (weights == np.inf)).any():
        row = int(np.argmax(bad))
        raise BadCell(row, f"a weight must be finite and not negative, but is {weights[row]:g}")
    return weights


def _is_plain_text(column: pl.Series) -> bool:
    return (
        column.dtype == pl.String
        and queries_are_safe()
        and column.cast(pl.Float64, strict=False).null_count() == column.null_count()
        and not column.str.contains(POINT_EITHER_WAY.pattern).any()
    )
