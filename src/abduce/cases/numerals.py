"""Numbers as people write them in a table."""

from collections.abc import Callable

import numpy as np
import polars as pl

from abduce.cases.spelling import either_way, respelled
from abduce.cases.values import BadCell, indexed
from abduce.errors import AbduceError
from abduce.model.matching import is_blank, number_in
from abduce.runtime.arrays import Floats


def spelled_numbers(
    column: pl.Series, decimal_comma: bool, is_doubtful: Callable[[str], object], complaint: str
) -> Floats:
    """A column's finite numbers, and NaN for its blanks. Any other cell is a `BadCell`.

    Args:
        is_doubtful: Whether a value's point could as well mark thousands.
        complaint: About a value that is no number, with {!r} in its place.
    """
    values, indices = indexed(column)
    numbers = np.full(len(values) + 1, np.nan)
    for position, value in enumerate(values):
        if is_blank(value):
            continue
        try:
            if is_doubtful(str(value)):
                raise either_way(str(value))
            number = number_in(respelled(str(value), decimal_comma))
            if number is None or not np.isfinite(float(number)):
                raise AbduceError(complaint.format(value))
            numbers[position] = float(number)
        except AbduceError as error:
            if (cells := indices == position).any():  # A category need not be in use.
                raise BadCell(int(cells.argmax()), error) from None
    return numbers[indices]
