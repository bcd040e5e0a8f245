"""`draw`: a model's graph, with each variable's probabilities as bars."""

from collections.abc import Iterator, Sequence

from abduce.drawing.cards import (
    NUMBER_WIDTH,
    PADDING,
    ROW,
    STATE_SIZE,
    TITLE_LINE,
    TITLE_SIZE,
    Node,
)
from abduce.drawing.dot import dot_of
from abduce.drawing.layout import MARGIN, Layout, layout, neighbourhood
from abduce.drawing.lettering import text_width
from abduce.drawing.looks import BY_ROLE, OBSERVED, Bar, Look, bars_of, look_of
from abduce.drawing.picture import Picture
from abduce.drawing.shapes import FAINT, LINE, MUTED, PAPER, Box, Line, Shape, Text
from abduce.errors import AbduceError, counted, listing
from abduce.inference.engine import Engine
from abduce.model.evidence import Evidence, Findings
from abduce.model.factor_graph import FactorGraph, Model
from abduce.model.network import Network
from abduce.model.space import Names
from abduce.model.text import printable, probability

_BAR_HEIGHT = 9
_LEGEND_HEIGHT = 26


def draw(
    model: Model | Engine,
    evidence: Findings | None = None,
    *,
    only: Names | None = None,
    steps: int = 0,
    states: bool = True,
    positions: bool = True,
) -> Picture:
    """A picture of the graph, with a bar for each state's probability given the findings.

    >>> import abduce
    >>> ">0.5486</text>" in draw(abduce.example("coffee"), {"hp": "no", "ta": "no"}).svg
    True

    Args:
        model: A network, a factor graph, or an engine for one. A structure is drawn without bars.
        only: The variables to show. Findings on the others still count.
        steps: Show too what is within this many edges of those.
        states: False shows only the variables' labels, and computes no probabilities.
        positions: False ignores the positions that the model gives.
    """
    space = model.model if isinstance(model, Engine) else model
    if not isinstance(space, Network | FactorGraph):
        raise AbduceError(f"draw needs a model or an engine, not a {type(space).__name__}")
    checked = Evidence.of(space, evidence)
    if only is not None:
        only = neighbourhood(space, only, steps)
    elif steps:
        raise AbduceError(
            "steps count from some variables; name them with --only (in Python, only=)"
        )
    placed = layout(space, only, states=states, positions=positions)
    variables = [space.variables[node.name] for node in placed.nodes]
    has_tables = isinstance(space, FactorGraph) or all(
        variable.table is not None for variable in space.variables.values()
    )
    posterior = None
    if states and (has_tables or checked.variables):
        engine = model if isinstance(model, Engine) else Engine(space)
        posterior = engine.marginals(evidence, [variable.name for variable in variables])

    looks = [look_of(variable, checked) for variable in variables]
    shapes = list(_edges(placed))
    for node, variable, look in zip(placed.nodes, variables, looks, strict=True):
        shapes += _card(node, look, bars_of(variable, checked, posterior))
    width, height = placed.width, placed.height
    if any(look.meaning for look in looks):
        legend, legend_width = _legend(looks, height)
        shapes += legend
        width, height = max(width, legend_width), height + _LEGEND_HEIGHT
    description = f"{counted(len(variables), 'variable')} and {counted(len(placed.edges), 'edge')}"
    if checked.variables:
        description += f", given {listing(map('='.join, checked.described().items()))}"
    dot = dot_of(placed, checked, posterior)
    return Picture(printable(description), width, height, tuple(shapes), dot)


def _edges(placed: Layout) -> Iterator[Shape]:
    for edge in placed.edges:
        yield Line(edge.curve, curved=True, weight=1.2)
        if edge.arrow:
            yield Line(edge.arrow, stroke="none", fill=LINE)


def _card(node: Node, look: Look, bars: Sequence[Bar]) -> Iterator[Shape]:
    x, y, width, radius = node.x, node.y, node.width, look.radius
    band = node.header - PADDING / 2 if node.states else node.height
    yield Box(x, y, width, node.height, PAPER, radius=radius)
    yield Box(x, y, width, band, look.heading, radius=radius)
    if node.states and radius:  # The heading's lower corners are square.
        yield Box(x, y + band - radius, width, radius, look.heading)
    yield Box(x, y, width, node.height, "none", look.outline, radius, look.weight, look.dashed)
    for divider in node.dividers:
        yield Line(((x + divider, y + band), (x + divider, y + node.height)), weight=0.5)
    first_line = y + (band - len(node.title) * TITLE_LINE) / 2 + TITLE_SIZE
    for number, line in enumerate(node.title):
        baseline = first_line + number * TITLE_LINE
        yield Text(x + width / 2, baseline, line, TITLE_SIZE, look.ink, "middle", bold=True)
    for number, (state, bar) in enumerate(zip(node.states, bars, strict=False)):
        yield from _row(node, number, state, bar)


def _row(node: Node, number: int, state: str, bar: Bar) -> Iterator[Shape]:
    column, row = divmod(number, node.rows)
    left, top = node.x + column * node.column_width + PADDING, node.y + node.header + row * ROW
    right = left + node.column_width - 2 * PADDING
    baseline = top + ROW / 2 + 0.35 * STATE_SIZE
    yield Text(left, baseline, state, STATE_SIZE, bold=bar.is_observed)
    if bar.probability is None:
        return
    start, y = left + node.states_width + PADDING, top + (ROW - _BAR_HEIGHT) / 2
    length = right - NUMBER_WIDTH - start
    yield Box(start, y, length, _BAR_HEIGHT, FAINT)
    yield Box(start, y, length * bar.probability, _BAR_HEIGHT, bar.colour)
    yield Text(right, baseline, probability(bar.probability), STATE_SIZE, MUTED, "end")


def _legend(used: Sequence[Look], top: float) -> tuple[list[Shape], float]:
    """A sample of each kind of box in the picture, and the width that they take."""
    shapes: list[Shape] = []
    x: float = MARGIN
    for look in (*BY_ROLE.values(), OBSERVED):
        if look.meaning and look in used:
            sample = look.heading, look.outline, 0.7 * look.radius, 1, look.dashed
            shapes.append(Box(x, top + 2, 22, 13, *sample))
            shapes.append(Text(x + 28, top + 13, look.meaning, STATE_SIZE, MUTED))
            x += 46 + text_width(look.meaning, STATE_SIZE)
    return shapes, round(x)
