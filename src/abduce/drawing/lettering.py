"""Fitting text into a width, without asking a font: the reader's may differ from ours."""

from unicodedata import combining, east_asian_width

from abduce.model.text import printable

FONTS = ("Helvetica", "Arial", "Liberation Sans", "DejaVu Sans", "sans-serif")

# In ems, rounded up from Helvetica's and Arial's.
_WIDTHS = {
    **dict.fromkeys("ijl'|", 0.25),
    **dict.fromkeys(" ftI.,:;!/\\[]()-r", 0.34),
    **dict.fromkeys("mwM", 0.84),
    **dict.fromkeys("W%@…", 1.0),
}
_BOLD = 1.08


def text_width(text: str, size: float, bold: bool = False) -> float:
    """About how wide a line is, erring on the wide side."""
    return sum(map(_character_width, text)) * size * (_BOLD if bold else 1)


def shortened(text: str, size: float, width: float, bold: bool = False) -> str:
    """The text on one line, its middle left out if need be: names often differ only at the end.

    >>> shortened("temperature_of_boiler_2", 12, 90)
    'temper…iler_2'
    """
    text = printable(text)
    if text_width(text, size, bold) <= width:
        return text
    kept = min(len(text), int(width / size / 0.25)) // 2
    while kept > 1 and text_width(f"{text[:kept]}…{text[-kept:]}", size, bold) > width:
        kept -= 1
    return f"{text[:kept]}…{text[-kept:]}"


def wrapped(text: str, size: float, width: float, most: int) -> tuple[str, ...]:
    """A bold heading broken at its spaces into at most `most` lines."""
    lines = [""]
    for word in text.split():
        joined = f"{lines[-1]} {word}".lstrip()
        if lines[-1] and len(lines) < most and text_width(joined, size, bold=True) > width:
            lines.append(word)
        else:
            lines[-1] = joined
    return tuple(shortened(line, size, width, bold=True) for line in lines)


def _character_width(character: str) -> float:
    if character in _WIDTHS:
        return _WIDTHS[character]
    if combining(character):
        return 0
    if east_asian_width(character) in "WF":
        return 1
    return 0.72 if character.isupper() else 0.57
