"""Pictures of an evaluation."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from abduce.drawing.lettering import shortened, text_width
from abduce.drawing.picture import Picture
from abduce.drawing.shapes import (
    BLUE,
    FAINT,
    INK,
    LINE,
    MUTED,
    ORANGE,
    PAPER,
    Box,
    Line,
    Shape,
    Text,
)
from abduce.errors import counted

if TYPE_CHECKING:
    from abduce.diagnosis.evaluation import Evaluation

_MARGIN = 20
_BELOW_TITLE = 72
_SIDE = 380
_HISTOGRAM = 64
_FEW = 20
_CELL = 46
_WIDEST_LABEL = 240
_MOST_FAULTS = 30


def calibration_plot(evaluation: "Evaluation") -> Picture:
    """How often faults were present, against the probability that they were given."""
    left, top, bins = 72, _BELOW_TITLE, evaluation.calibration
    bottom, middle = top + _SIDE, left + _SIDE / 2

    def at(predicted: float, observed: float) -> tuple[float, float]:
        return left + _SIDE * predicted, bottom - _SIDE * observed

    shapes = [*_heading("Calibration", "On the dashed line, probabilities mean what they say.")]
    for tick in (step / 5 for step in range(6)):
        x, y = at(tick, tick)
        shapes += Line(((x, top), (x, bottom)), FAINT), Line(((left, y), (left + _SIDE, y)), FAINT)
        shapes.append(Text(x, bottom + 17, f"{tick:.0%}", 11, MUTED, "middle"))
        shapes.append(Text(left - 8, y + 4, f"{tick:.0%}", 11, MUTED, "end"))
    shapes.append(Line((at(0, 0), at(1, 1)), dashed=True))
    shapes.append(Text(middle, bottom + 38, "Probability given to a fault", 12, MUTED, "middle"))
    shapes.append(
        Text(28, top + _SIDE / 2, "Share that were present", 12, MUTED, "middle", turn=90)
    )
    trend = tuple(at(part.predicted, part.observed) for part in bins if part.predictions >= _FEW)
    if len(trend) > 1:
        shapes.append(Line(trend, BLUE, weight=2))
    for part in bins:
        x, y = at(part.predicted, part.observed)
        fill, stroke = (BLUE, PAPER) if part.predictions >= _FEW else (PAPER, BLUE)
        shapes.append(Box(x - 5, y - 5, 10, 10, fill, stroke, radius=5, weight=1.5))

    floor = bottom + 68 + _HISTOGRAM
    most = max((part.predictions for part in bins), default=0)
    for part in bins:
        x, width = left + _SIDE * part.low, _SIDE * (part.high - part.low)
        height = _HISTOGRAM * math.log1p(part.predictions) / math.log1p(most)
        shapes.append(Box(x + 2, floor - height, width - 4, height, "#c3cedc"))
        count = _brief(part.predictions)
        shapes.append(Text(x + width / 2, floor - height - 4, count, 10, MUTED, "middle"))
    shapes.append(Line(((left, floor), (left + _SIDE, floor))))
    caption = f"Predictions behind each point (log scale). Hollow points have under {_FEW}."
    shapes.append(Text(middle, floor + 18, caption, 11, MUTED, "middle"))
    description = f"calibration over {counted(evaluation.cases, 'case')}"
    return Picture(description, left + _SIDE + 30, floor + 18 + _MARGIN, tuple(shapes))


def confusion_plot(evaluation: "Evaluation") -> Picture:
    """For each fault that was present, the faults that were ranked first."""
    labels, counts = evaluation.confusion.labels, evaluation.confusion.counts
    totals = [sum(row) for row in counts]
    uses = [
        total + sum(column) for total, column in zip(totals, zip(*counts, strict=True), strict=True)
    ]
    shown = sorted(sorted(range(len(labels)), key=lambda fault: -uses[fault])[:_MOST_FAULTS])
    names = [shortened(labels[fault], 12, _WIDEST_LABEL) for fault in shown]
    widest, side = max(text_width(name, 12) for name in names), _CELL * len(shown)
    left, top = _MARGIN + 30 + max(widest, 40), _BELOW_TITLE
    bottom = top + side
    note = "Cases with a fault. The shade is a cell's share of its row."
    if len(shown) < len(labels):
        note += f" The {len(shown)} commonest of {len(labels):,} faults are shown."

    shapes = [*_heading("Confusion", note)]
    for row, (fault, name) in enumerate(zip(shown, names, strict=True)):
        offset = _CELL * (row + 0.5) + 4
        shapes.append(Text(left - 8, top + offset, name, anchor="end"))
        shapes.append(Text(left + offset, bottom + 12, name, anchor="end", turn=45))
        for column, ranked_first in enumerate(shown):
            count, corner = counts[fault][ranked_first], (left + _CELL * column, top + _CELL * row)
            shapes += _cell(*corner, count, totals[fault], BLUE if row == column else ORANGE)
    below = bottom + 36 + widest * math.sqrt(0.5)
    shapes.append(Text(left + side / 2, below, "Ranked first", 12, MUTED, "middle"))
    shapes.append(Text(30, top + side / 2, "Really present", 12, MUTED, "middle", turn=90))
    width = math.ceil(max(left + side + 20, _MARGIN + text_width(note, 12))) + _MARGIN
    description = f"confusion among {counted(len(labels), 'fault')}"
    return Picture(description, width, math.ceil(below) + _MARGIN, tuple(shapes))


def _heading(title: str, note: str) -> Iterator[Shape]:
    yield Text(_MARGIN, 32, title, 17, bold=True)
    yield Text(_MARGIN, 52, note, 12, MUTED)


def _cell(x: float, y: float, count: float, total: float, colour: str) -> Iterator[Shape]:
    if not count:
        yield Box(x + 1, y + 1, _CELL - 2, _CELL - 2, _tint(LINE, 0.08))
        return
    strength = 0.08 + 0.92 * count / total
    yield Box(x + 1, y + 1, _CELL - 2, _CELL - 2, _tint(colour, strength))
    ink = PAPER if strength > 0.85 else INK
    yield Text(x + _CELL / 2, y + _CELL / 2 + 4, _brief(count), 11, ink, "middle")


def _tint(colour: str, strength: float) -> str:
    """A colour thinned with white."""
    channels = bytes.fromhex(colour.removeprefix("#"))
    return "#" + bytes(round(255 - (255 - channel) * strength) for channel in channels).hex()


def _brief(count: float) -> str:
    """A count in about five characters.

    >>> [_brief(count) for count in (1 / 3, 987.5, 52_281, 1_300_000)]
    ['0.3', '988', '52.3k', '1.3M']
    """
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= 0.9995 * size:
            return f"{count / size:.3g}{suffix}"
    return f"{count:.1g}" if count < 1 else f"{count:.2g}" if count < 10 else f"{count:.0f}"
