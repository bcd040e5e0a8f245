"""Plain text: the print-outs of models and results, and the words of a command line."""

from collections.abc import Container, Sequence

MOST_ROWS = 60
"""The rows that a `repr` shows."""


def printable(text: str) -> str:
    r"""Text from a file, with anything that a terminal would obey spelled out instead.

    >>> print(printable("très\x1b[2J"))
    très\x1b[2J
    """
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def split_at_equals(text: str, names: Container[str]) -> tuple[str, str]:
    """The two sides of NAME=VALUE, either of which may hold that sign too.

    >>> split_at_equals("a=b=c", ["a=b"]), split_at_equals("a=b=c", [])
    (('a=b', 'c'), ('a', 'b=c'))
    """
    signs = [at for at, sign in enumerate(text) if sign == "="]
    at = next((at for at in signs if text[:at] in names), signs[0])
    return text[:at], text[at + 1 :]


def probability(value: float) -> str:
    """A probability to four places, which never looks certain or impossible unless it is.

    >>> [probability(p) for p in (0.54861233, 0, 1.2e-07, 0.9999999)]
    ['0.5486', '0', '1.2e-07', '>0.9999']
    """
    if value in (0, 1):
        return str(int(value))
    if value < 1e-4:
        return f"{value:.1e}"
    return ">0.9999" if 0.99995 <= value < 1 else f"{value:.4f}"


def aligned(
    rows: Sequence[Sequence[str]], header: Sequence[str] = (), most: int | None = MOST_ROWS
) -> str:
    """Rows in indented columns. Empty columns are left out, and rows beyond `most`."""
    shown = [[printable(cell) for cell in row] for row in rows[:most]]
    used = [column for column, cells in enumerate(zip(*shown, strict=True)) if any(cells)]
    lines = [header, *shown] if header else shown
    widths = {column: max(len(line[column]) for line in lines) for column in used}
    text = ["  " + "  ".join(line[c].ljust(widths[c]) for c in used).rstrip() for line in lines]
    if len(shown) < len(rows):
        text.append(f"  ... and {len(rows) - len(shown):,} more")
    return "\n".join(text)
