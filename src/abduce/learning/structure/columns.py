"""Telling what a column holds: states, measurements, or nothing to learn from."""

import re

import numpy as np
import polars as pl

from abduce.cases.numerals import spelled_numbers
from abduce.cases.source import MAX_STATES_SHOWN
from abduce.cases.spelling import POINT_EITHER_WAY, respelled
from abduce.cases.values import BadCell, among, plain_numbers, values_used
from abduce.model.matching import number_in
from abduce.runtime.arrays import Floats

_FEW_VALUES = 20  # Up to this many whole numbers or words are states.
_FEW_FRACTIONS = 6
_NEARLY_ALL = 0.9
_IDENTIFIER_NAME = re.compile(r"(?i:^index|(^|[\W_])(id|uuid|serial|no\.?|nr\.?))$|[a-z]I[dD]$")


def measurements_in(column: pl.Series, distinct: int, decimal_comma: bool) -> Floats | None:
    """A column's numbers, less the blanks, if they are too varied to be states."""
    if distinct <= _FEW_FRACTIONS:
        return None
    try:
        numbers = numbers_in(column, decimal_comma)
    except BadCell:
        plain = {number_in(respelled(str(value), True)) for value in values_used(column)} - {None}
        if len(plain) > max(_FEW_VALUES, _NEARLY_ALL * distinct):
            raise  # A slip among measurements must not turn them into a thousand states.
        return None
    most = _FEW_VALUES if _are_whole(numbers) else _FEW_FRACTIONS
    return numbers if len(np.unique(numbers)) > most else None


def numbers_in(column: pl.Series, decimal_comma: bool) -> Floats:
    """A column's numbers, less the blanks. Anything else in it is a `BadCell`."""
    numbers = plain_numbers(column, decimal_comma)
    others = np.flatnonzero(np.isnan(numbers))
    complaint = "{!r} stands among measurements, but is not a finite number"
    with among(others):
        numbers[others] = spelled_numbers(
            column[others],
            decimal_comma,
            lambda text: decimal_comma and POINT_EITHER_WAY.match(text),
            complaint,
        )
    return numbers[~np.isnan(numbers)]


def is_identifier(column: pl.Series, distinct: int, measurements: Floats | None) -> bool:
    """Whether a column seems to tell cases or machines apart, and not to describe them."""
    is_named_so = _IDENTIFIER_NAME.search(column.name.strip()) is not None
    if measurements is None:
        filled = column.count()
        is_varied = distinct > min(max(_FEW_VALUES, filled / 2), MAX_STATES_SHOWN)
        return is_varied or (is_named_so and distinct == filled > 2)
    if not _are_whole(measurements):
        return False
    steps = np.diff(np.sort(measurements))
    is_counter = steps.mean() < 2 or (np.diff(measurements) > 0).all()
    return is_named_so or bool(is_counter and steps.all())


def _are_whole(numbers: Floats) -> bool:
    return bool(((numbers == np.floor(numbers)) & (np.abs(numbers) < 2**64)).all())
