"""Shapes as SVG. Text stays text: it can be selected, searched and read aloud."""

from collections.abc import Iterable
from html import escape

from abduce.drawing.lettering import FONTS
from abduce.drawing.shapes import Box, Line, Shape, Text, path_data


def svg_of(shapes: Iterable[Shape], width: float, height: float, description: str) -> str:
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="{", ".join(FONTS)}">',
        f"<desc>{escape(description)}</desc>",
        *map(_element, shapes),
        "</svg>\n",
    ]
    return "\n".join(lines)


def _element(shape: Shape) -> str:
    if isinstance(shape, Text):
        x, y = f"{shape.x:.1f}", f"{shape.y:.1f}"
        style = f'font-size="{shape.size:g}" fill="{shape.fill}" text-anchor="{shape.anchor}"'
        style += ' font-weight="bold"' if shape.bold else ""
        style += f' transform="rotate({-shape.turn:g} {x} {y})"' if shape.turn else ""
        return f'<text x="{x}" y="{y}" {style}>{escape(shape.text)}</text>'
    if isinstance(shape, Line):
        return f'<path d="{path_data(shape.points, shape.curved)}" {_paint(shape)}/>'
    sides = 'x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"'.format(*shape[:4])
    return f'<rect {sides} rx="{shape.radius:g}" {_paint(shape)}/>'


def _paint(shape: Box | Line) -> str:
    paint = f'fill="{shape.fill}"'
    if shape.stroke != "none":
        paint += f' stroke="{shape.stroke}" stroke-width="{shape.weight:g}"'
    return paint + (' stroke-dasharray="4 3"' if shape.dashed else "")
