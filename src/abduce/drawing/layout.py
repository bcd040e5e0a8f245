"""Where everything in a picture of a model goes, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations, islice
from typing import Any

import numpy as np

from abduce.drawing import cards
from abduce.drawing.cards import Node
from abduce.drawing.placement import Link, Placement, as_positioned, in_layers
from abduce.drawing.shapes import Point, path_data
from abduce.errors import AbduceError, counted, whole_number
from abduce.model.factor_graph import Model
from abduce.model.network import Network
from abduce.model.space import Names
from abduce.runtime.arrays import Floats

MOST_VARIABLES = 2_000
MOST_EDGES = 4_000
MARGIN = 12


@dataclass(frozen=True)
class Edge:
    """A line from one box to another.

    Attributes:
        curve: The start, and then three points for each cubic Bézier segment.
        arrow: The corners of the arrowhead, tip first. A Markov network's edges have none.
    """

    source: str
    target: str
    curve: tuple[Point, ...]
    arrow: tuple[Point, ...]

    @property
    def path(self) -> str:
        """The curve as SVG path data."""
        return path_data(self.curve, curved=True)


@dataclass(frozen=True)
class Layout:
    """Boxes, in the model's order, and the lines between them, in pixels from the top left."""

    width: float
    height: float
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]

    def to_dict(self) -> dict[str, Any]:
        """The layout as plain data, with the measures that the boxes were sized for."""
        measures = ("TITLE_SIZE", "TITLE_LINE", "STATE_SIZE", "ROW", "PADDING", "NUMBER_WIDTH")
        return {
            "width": self.width,
            "height": self.height,
            "measures": {name.lower(): getattr(cards, name) for name in measures},
            "nodes": [asdict(node) for node in self.nodes],
            "edges": [vars(edge) | {"path": edge.path} for edge in self.edges],
        }

    def __repr__(self) -> str:
        parts = f"{counted(len(self.nodes), 'variable')} and {counted(len(self.edges), 'edge')}"
        return f"Layout of {parts}, {self.width:,.0f} by {self.height:,.0f} pixels"


def layout(
    model: Model, only: Names | None = None, *, states: bool = True, positions: bool = True
) -> Layout:
    """Place a box for each variable, and an arrow from each parent.

    A Markov network gets a line between any two variables that share a factor.

    Args:
        only: The variables to show, with the edges among them. By default, all.
        states: Whether the boxes have a row for each state, or only a heading.
        positions: Whether to keep the positions that the model gives. They are used when all the
            variables are shown and have one, and can be stretched to make room for the boxes.
    """
    chosen = set(model.resolve(only))
    if not chosen:
        raise AbduceError("a picture needs at least one variable")
    directed = isinstance(model, Network)
    order = model.topological_order if isinstance(model, Network) else model.variables
    variables = [model.variables[name] for name in order if name in chosen]
    links = _links(model, {variable.name: number for number, variable in enumerate(variables)})
    if len(chosen) > MOST_VARIABLES or len(links) > MOST_EDGES:
        raise AbduceError(
            f"a picture holds at most {MOST_VARIABLES:,} variables and {MOST_EDGES:,} edges; "
            "choose some of the model's variables"
        )
    nodes = [Node.of(variable, states) for variable in variables]
    sizes = np.array([(node.width, node.height) for node in nodes])
    given = [variable.position for variable in variables if variable.position]
    placement = None
    if positions and len(given) == len(model.variables):
        placement = as_positioned(sizes, links, np.array(given))
    placement = placement or in_layers(sizes, links, arrows=directed)
    return _assembled(model, nodes, sizes, links, placement)


def neighbourhood(model: Model, around: Names, steps: int = 1) -> tuple[str, ...]:
    """The named variables and all within `steps` edges of one of them, in the model's order."""
    near = frontier = set(model.resolve(around))
    if isinstance(model, Network):
        groups = [{p, name} for name, v in model.variables.items() for p in v.parents]
    else:
        groups = [set(factor.variables) for factor in model.factors]
    for _ in range(whole_number(steps, "the number of steps", 0)):
        frontier = {name for group in groups if group & frontier for name in group} - near
        if not frontier:
            break
        near = near | frontier
    return tuple(name for name in model.variables if name in near)


def _links(model: Model, number: Mapping[str, int]) -> list[Link]:
    if isinstance(model, Network):
        return [(number[p], i) for n, i in number.items() for p in model.parents(n) if p in number]
    scopes = (sorted(number[n] for n in f.variables if n in number) for f in model.factors)
    pairs = (pair for scope in scopes for pair in islice(combinations(scope, 2), MOST_EDGES + 1))
    return list(dict.fromkeys(pairs))


def _assembled(
    model: Model, nodes: Sequence[Node], sizes: Floats, links: Sequence[Link], placement: Placement
) -> Layout:
    corners = placement.centres - sizes / 2
    everything = np.vstack([corners, corners + sizes, *placement.routes])
    origin = everything.min(axis=0) - MARGIN
    width, height = np.ceil(everything.max(axis=0) - origin + MARGIN).tolist()
    placed = {
        node.name: replace(node, x=x, y=y)
        for node, (x, y) in zip(nodes, (corners - origin).round().tolist(), strict=True)
    }
    edges = []
    for (tail, head), route in zip(links, placement.routes, strict=True):
        curve, tip = route[:-1] - origin, route[-1] - origin
        across = (tip - curve[-1])[::-1] * (0.4, -0.4)
        arrow = _points(np.array([tip, curve[-1] + across, curve[-1] - across]))
        edges.append(
            Edge(nodes[tail].name, nodes[head].name, _points(curve), arrow if across.any() else ())
        )
    in_order = tuple(placed[name] for name in model.variables if name in placed)
    return Layout(width, height, in_order, tuple(edges))


def _points(array: Floats) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in array.round(1).tolist())
