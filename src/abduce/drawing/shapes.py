"""What pictures are made of, in pixels with y growing downwards, and their colours."""

from typing import Literal, NamedTuple

Point = tuple[float, float]

PAPER = "#ffffff"
INK = "#1c2430"
MUTED = "#566273"
LINE = "#8792a2"
FAINT = "#e9edf2"
BLUE = "#2f6fbd"
ORANGE = "#cf5a1f"


class Box(NamedTuple):
    """A rectangle. With a radius of half its side, it is a dot."""

    x: float
    y: float
    width: float
    height: float
    fill: str = "none"
    stroke: str = "none"
    radius: float = 0
    weight: float = 1
    dashed: bool = False


class Line(NamedTuple):
    """Straight segments through the points or, if `curved`, cubic Bézier segments."""

    points: tuple[Point, ...]
    stroke: str = LINE
    fill: str = "none"
    curved: bool = False
    weight: float = 1
    dashed: bool = False


class Text(NamedTuple):
    """One line of printable text, whose baseline passes through (x, y). `turn` is anticlockwise."""

    x: float
    y: float
    text: str
    size: float = 12
    fill: str = INK
    anchor: Literal["start", "middle", "end"] = "start"
    bold: bool = False
    turn: float = 0


Shape = Box | Line | Text


def path_data(points: tuple[Point, ...], curved: bool) -> str:
    """A line as SVG spells it."""
    start, *rest = (f"{x:.1f},{y:.1f}" for x, y in points)
    return f"M{start}{'C' if curved else 'L'}{' '.join(rest)}"
