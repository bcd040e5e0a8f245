"""Shapes as PNG or PDF, by Matplotlib."""

import io
import math
import warnings
from collections.abc import Sequence
from typing import Any

from abduce.drawing.lettering import FONTS
from abduce.drawing.shapes import Box, Line, Shape, Text
from abduce.errors import AbduceError, warn
from abduce.runtime.extras import require

_DPI = 72  # A pixel of the picture is a point of the page.
_SHARPNESS = 2
_LEAST_LEGIBLE_SCALE = 0.7
_MOST_PIXELS = 80e6
_LONGEST_PAGE = 14_400  # In points. PDF readers refuse more.
_DEJAVU_SHRINK = 0.86  # Matplotlib's own font is wider than those that the boxes are sized for.
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def rendered(shapes: Sequence[Shape], width: float, height: float, kind: str) -> bytes:
    """The bytes of a "png" or a "pdf" file. The same shapes always give the same bytes."""
    scale = min(_SHARPNESS, math.sqrt(_MOST_PIXELS / (width * height)))
    if kind == "png" and scale < _LEAST_LEGIBLE_SCALE:
        raise AbduceError(
            f"at {width:,.0f} by {height:,.0f} pixels the picture is too large for PNG; "
            "write SVG or PDF, or draw fewer variables"
        )
    zoom = min(1, _LONGEST_PAGE / max(width, height)) if kind == "pdf" else 1
    # Type 42 fonts keep a PDF's text searchable. The user's own style is set aside.
    style = require("matplotlib.style", "draw").context(["default", {"pdf.fonttype": 42}])
    stream = io.BytesIO()
    with style, warnings.catch_warnings(record=True, action="always") as caught:
        figure = _figure(shapes, width, height, zoom)
        metadata = {"CreationDate": None} if kind == "pdf" else None
        figure.savefig(stream, format=kind, dpi=_DPI * scale, metadata=metadata)
    if any("missing from font" in str(warning.message) for warning in caught):
        warn(f"the font lacks some characters, so the {kind.upper()} shows boxes; SVG keeps them")
    return stream.getvalue()


def _figure(shapes: Sequence[Shape], width: float, height: float, zoom: float) -> Any:
    """The outlines in order, as one collection for speed, and all the text above them."""
    figure = require("matplotlib.figure", "draw").Figure(
        (zoom * width / _DPI, zoom * height / _DPI)
    )
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    outlines = [shape for shape in shapes if not isinstance(shape, Text)]
    collection = require("matplotlib.collections", "draw").PathCollection(
        [_path(shape) for shape in outlines],
        facecolors=[shape.fill for shape in outlines],
        edgecolors=[shape.stroke for shape in outlines],
        linewidths=[zoom * shape.weight for shape in outlines],
        linestyles=[(0, (4, 3)) if shape.dashed else "solid" for shape in outlines],
    )
    axes.add_collection(collection, autolim=False)
    installed = require("matplotlib.font_manager", "draw").get_font_names()
    fonts = [font for font in FONTS if font in installed]
    shrink = _DEJAVU_SHRINK if fonts[0] == "DejaVu Sans" else 1
    for shape in shapes:
        if isinstance(shape, Text):
            axes.text(
                *shape[:3],
                family=fonts,
                size=zoom * shrink * shape.size,
                color=shape.fill,
                weight="bold" if shape.bold else "normal",
                horizontalalignment=_ALIGNMENTS[shape.anchor],
                rotation=shape.turn,
                rotation_mode="anchor",
                parse_math=False,
            )
    return figure


def _path(shape: Box | Line) -> Any:
    if isinstance(shape, Box):
        outline = require("matplotlib.patches", "draw").BoxStyle.Round(0, shape.radius)
        return outline(*shape[:4], mutation_size=1)
    path = require("matplotlib.path", "draw").Path
    step = path.CURVE4 if shape.curved else path.LINETO
    return path(shape.points, [path.MOVETO, *[step] * (len(shape.points) - 1)])
