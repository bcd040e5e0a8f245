"""A column that says how many cases each row stands for."""

import numpy as np
import polars as pl

from abduce.cases.spelling import POINT_EITHER_WAY, doubtful_point, either_way, respelled
from abduce.cases.values import BadCell, indexed
from abduce.errors import AbduceError
from abduce.model.matching import is_blank, number_in
from abduce.runtime.arrays import Floats


def weights_in(column: pl.Series, decimal_comma: bool) -> Floats:
    """A column's numbers, which must be finite and not negative. Blanks are NaN."""
    if column.dtype.is_numeric() or _is_plain_text(column):
        weights = column.cast(pl.Float64).to_numpy()
    else:
        weights = _spelled_out(column, decimal_comma)
    if (bad := (weights < 0) | (weights == np.inf)).any():
        row = int(np.argmax(bad))
        raise BadCell(row, f"a weight must be finite and not negative, but is {weights[row]:g}")
    return weights


def _is_plain_text(column: pl.Series) -> bool:
    return (
        column.dtype == pl.String
        and column.cast(pl.Float64, strict=False).null_count() == column.null_count()
        and not column.str.contains(POINT_EITHER_WAY.pattern).any()
    )


def _spelled_out(column: pl.Series, decimal_comma: bool) -> Floats:
    values, indices = indexed(column)
    doubtful = doubtful_point(values, decimal_comma)
    numbers = []
    for position, value in enumerate(values):
        try:
            if doubtful is not None and value == doubtful:
                raise either_way(doubtful)
            numbers.append(_number(value, decimal_comma))
        except AbduceError as error:
            raise BadCell(int(np.argmax(indices == position)), error) from None
    return np.array([*numbers, np.nan])[indices]


def _number(value: object, decimal_comma: bool) -> float:
    if is_blank(value):
        return np.nan
    if (number := number_in(respelled(str(value), decimal_comma))) is None:
        raise AbduceError(f"a weight must be a number, not {value!r}")
    return float(number)
