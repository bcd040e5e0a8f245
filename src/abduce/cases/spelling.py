"""The ways in which tables spell a value, and the states that a column's values add up to."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress

from abduce.errors import AbduceError
from abduce.model.matching import folded, is_blank, meaning_of, number_in

_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([,.'\s])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_COMMA_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

POINT_EITHER_WAY = re.compile(r"^\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*$")
"""A number such as 1.250, whose point marks thousands in much of the world."""

FORMULA = re.compile(r"^\s*(=.|[-+@].*[(|!])")
"""The start of a cell that a spreadsheet would take for a formula that does something."""


def respelled(text: str, decimal_comma: bool) -> str:
    """A value with no padding, its accents composed and, if it is a number, in Python's spelling.

    >>> [respelled(text, False) for text in (" 0,5", "1.250,5", "1,250.5", "1 250", "1.250")]
    ['0.5', '1250.5', '1250.5', '1250', '1.250']
    """
    text = unicodedata.normalize("NFC", text.strip())
    if text.startswith("'") and FORMULA.match(text[1:]):
        return text[1:]
    if _COMMA_EITHER_WAY.fullmatch(text) and not decimal_comma:
        raise either_way(text)
    if _DECIMAL_COMMA.fullmatch(text):
        return text.replace(",", ".")
    if (grouped := _GROUPED.fullmatch(text)) and number_in(text) is None:
        whole, mark, decimals = grouped.groups()
        return whole.replace(mark, "") + (f".{decimals}" if decimals else "")
    return text


def either_way(text: str) -> AbduceError:
    """The error about a number such as 1,250 or 1.250, where nothing tells what it is."""
    whole, mark, rest = re.split(r"([.,])", text.strip())
    decimal = f"{whole}.{rest}".rstrip("0").rstrip(".") if rest[-1] == "0" else f"{whole}.{rest}0"
    return AbduceError(
        f"the {'comma' if mark == ',' else 'point'} in {text!r} could mark decimals or thousands; "
        f"write {decimal} or {whole}{rest}"
    )


def doubtful_point(values: Iterable[object], decimal_comma: bool) -> str | None:
    """A value such as "1.000" in a column whose other numbers are written with no point.

    >>> doubtful_point(["17", "1.000"], False), doubtful_point(["17.5", "1.000"], False)
    ('1.000', None)
    """
    texts = {value for value in values if isinstance(value, str) and not is_blank(value)}
    suspects = set(filter(POINT_EITHER_WAY.match, texts))
    if texts == suspects or any("." in text and "," not in text for text in texts - suspects):
        return None
    # Programs write 1.125 beside 2, but do not pad 1.5 with zeros and leave 2 bare.
    return min((t for t in suspects if decimal_comma or t.strip()[-1] == "0"), default=None)


def states_shown(values: Collection[object], decimal_comma: bool) -> tuple[str, ...]:
    """The states that a column's values spell, in an order that does not depend on the rows'.

    >>> states_shown(["10", 2.0, "2", "?", "0,5"], decimal_comma=False)
    ('0.5', '2', '10')
    >>> states_shown(["yes ", "No", "Yes", "TRUE"], decimal_comma=False)
    ('No', 'Yes')
    """
    if (doubtful := doubtful_point(values, decimal_comma)) is not None:
        raise either_way(doubtful)
    texts = {_plain(str(value), decimal_comma) for value in values if not is_blank(value)}
    is_pair = _is_yes_and_no(texts)
    spellings: dict[object, str] = {}
    for text in sorted(texts, key=_neatness):
        number = number_in(text)
        key = meaning_of(text) if is_pair else folded(text) if number is None else number
        spellings.setdefault(key, text)
    if is_pair:
        return spellings[False], spellings[True]
    return tuple(sorted(spellings.values(), key=_natural_order))


def _plain(text: str, decimal_comma: bool) -> str:
    with suppress(AbduceError):  # A state may be called "1,000", whichever number that is.
        text = respelled(text, decimal_comma)
    return re.sub(r"^([-+]?\d+)\.0*$", r"\1", text.strip())


def _is_yes_and_no(texts: Collection[str]) -> bool:
    # Codes such as N, F and T are three states, although two of them can mean no.
    letters = {folded(text) for text in texts if len(text) == 1}
    is_clear = len(set(map(meaning_of, letters))) == len(letters)
    return is_clear and set(map(meaning_of, texts)) == {False, True}


def _neatness(text: str) -> tuple[object, ...]:
    """Of the spellings of one state, "Yes" comes before "YES", "true" and "1"."""
    return folded(text) not in ("no", "yes"), not text.isalpha(), text.isupper(), len(text), text


def _natural_order(text: str) -> tuple[object, ...]:
    """Numbers by value, then words by the alphabet, with "s2" before "s10"."""
    if (number := number_in(text)) is not None:
        return 0, number
    return 1, re.sub(r"\d+", lambda digits: digits[0].zfill(20), folded(text)), text
