"""Numbers to and from text, in bulk."""

import math
import re
from collections.abc import Sequence

import numpy as np

from abduce.errors import AbduceError, counted
from abduce.runtime.arrays import Floats

_SEPARATORS = str.maketrans(dict.fromkeys(",()\n", " "))
_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")


def words_in(text: str) -> list[str]:
    """What stands between white space, commas and round brackets."""
    return text.translate(_SEPARATORS).split()


def numbers_in(text: str) -> Floats:
    """The numbers in `text`, however it groups them.

    >>> numbers_in("((.5, 5e-1) (1 0))")
    array([0.5, 0.5, 1. , 0. ])
    """
    line = text.translate(_SEPARATORS)
    if not line or line.isspace():
        return np.empty(0)
    try:
        return np.loadtxt([line], comments=None, ndmin=1)
    except ValueError:
        wrong = next((word for word in line.split() if not _NUMBER.fullmatch(word)), line.strip())
        raise AbduceError(f"expected a number, but found {wrong[:40]!r}") from None


def rows_in(texts: Sequence[str], width: int) -> Floats | None:
    """A row of `width` numbers from each text, or None if some text is not such a row."""
    lines = ";".join(texts).translate(_SEPARATORS).split(";")
    if not lines[0].strip():
        return None
    try:
        rows = np.loadtxt(lines, comments=None, ndmin=2)
    except ValueError:
        return None
    return rows if rows.shape == (len(texts), width) else None


def exactly(count: int, numbers: Floats) -> Floats:
    """The same numbers, checked to be so many."""
    if len(numbers) != count:
        hint = "; write decimals with a point" if len(numbers) == 2 * count else ""
        raise AbduceError(f"expected {counted(count, 'number')}, but found {len(numbers):,}{hint}")
    return numbers


def number_in(text: str) -> float:
    """The one number in `text`."""
    return float(exactly(1, numbers_in(text))[0])


def point_in(text: str) -> tuple[float, float] | None:
    """The position that `text` gives. One that is unreadable costs a drawing, not the model."""
    numbers = [float(number) for number in _NUMBER.findall(text)]
    if len(numbers) != 2 or not all(map(math.isfinite, numbers)):
        return None
    return numbers[0], numbers[1]


def numbered(count: int) -> tuple[str, ...]:
    """Names for things that a file only counts: "0", "1", ..."""
    return tuple(map(str, range(count)))


def spelled(numbers: Floats | Sequence[float], separator: str = " ") -> str:
    """Numbers with the fewest digits that read back to the same bits."""
    return separator.join(map(repr, np.ravel(numbers).tolist()))


def spelled_rows(table: Floats, separator: str = " ") -> list[str]:
    """Each row of a table, with the last parent changing fastest."""
    return [separator.join(map(repr, row)) for row in table.reshape(-1, table.shape[-1]).tolist()]


def nested(rows: list[str], shape: Sequence[int], separator: str) -> str:
    """Rows in one pair of brackets for each axis of `shape`.

    >>> nested(["1", "2", "3", "4"], (2, 2), " ")
    '((1 2) (3 4))'
    """
    for size in reversed(shape):
        rows = [f"({separator.join(rows[at : at + size])})" for at in range(0, len(rows), size)]
    return rows[0]
