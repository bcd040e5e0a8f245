"""Where everything in a picture of a model goes, as plain data."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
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
            "nodes": [vars(node) | {"dividers": node.dividers} for node in self.nodes],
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
    return Sketch.of(model, only, states, positions).laid_out()


@dataclass(frozen=True)
class Sketch:
    """All that a layout needs of a model. It has no tables, so another process can take it.

    Attributes:
        names: The variables, in the model's order.
        nodes: Their boxes, not yet placed, with parents before their children.
        positions: The boxes' centres, if the model gives them.
    """

    names: tuple[str, ...]
    nodes: tuple[Node, ...]
    links: tuple[Link, ...]
    directed: bool
    positions: Floats | None

    @classmethod
    def of(
        cls, model: Model, only: Names | None, states: bool = True, positions: bool = True
    ) -> "Sketch":
        chosen = set(model.resolve(only))
        if not chosen:
            raise AbduceError("a picture needs at least one variable")
        order = model.topological_order if isinstance(model, Network) else model.variables
        variables = [model.variables[name] for name in order if name in chosen]
        links = _links(model, {variable.name: number for number, variable in enumerate(variables)})
        if len(chosen) > MOST_VARIABLES or len(links) > MOST_EDGES:
            raise AbduceError(
                f"a picture holds at most {MOST_VARIABLES:,} variables and {MOST_EDGES:,} edges; "
                "choose some variables and their neighbours"
            )
        given = [variable.position for variable in variables if variable.position]
        return cls(
            tuple(name for name in model.variables if name in chosen),
            tuple(Node.of(variable, states) for variable in variables),
            tuple(links),
            isinstance(model, Network),
            np.array(given) if positions and len(given) == len(model.variables) else None,
        )

    def laid_out(self) -> Layout:
        """Runs Graphviz, which holds the interpreter's lock until it is done."""
        sizes = np.array([(node.width, node.height) for node in self.nodes])
        kept = None if self.positions is None else as_positioned(sizes, self.links, self.positions)
        return _assembled(self, sizes, kept or in_layers(sizes, self.links, self.directed))


def neighbourhood(model: Model, around: Names, steps: int = 1) -> tuple[str, ...]:
    """The named variables and all within `steps` edges of one of them, in the model's order."""
    scopes: Sequence[Sequence[str]]
    if isinstance(model, Network):
        scopes = [(p, name) for name, v in model.variables.items() for p in v.parents]
    else:
        scopes = [factor.variables for factor in model.factors]
    scopes_with = defaultdict(list)
    for scope in scopes:
        for name in scope:
            scopes_with[name].append(scope)
    frontier = set(model.resolve(around))
    near = set(frontier)
    for _ in range(min(whole_number(steps, "the number of steps", 0), len(model.variables))):
        frontier = {n for name in frontier for scope in scopes_with[name] for n in scope} - near
        near |= frontier
    return tuple(name for name in model.variables if name in near)


def _links(model: Model, number: Mapping[str, int]) -> list[Link]:
    if isinstance(model, Network):
        return [(number[p], i) for n, i in number.items() for p in model.parents(n) if p in number]
    scopes = (sorted(number[n] for n in f.variables if n in number) for f in model.factors)
    pairs = (pair for scope in scopes for pair in islice(combinations(scope, 2), MOST_EDGES + 1))
    return list(dict.fromkeys(pairs))


def _assembled(sketch: Sketch, sizes: Floats, placement: Placement) -> Layout:
    nodes = sketch.nodes
    corners = placement.centres - sizes / 2
    everything = np.vstack([corners, corners + sizes, *placement.routes])
    origin = everything.min(axis=0) - MARGIN
    width, height = np.ceil(everything.max(axis=0) - origin + MARGIN).tolist()
    placed = {
        node.name: replace(node, x=x, y=y)
        for node, (x, y) in zip(nodes, (corners - origin).round().tolist(), strict=True)
    }
    edges = []
    for (tail, head), route in zip(sketch.links, placement.routes, strict=True):
        curve, tip = route[:-1] - origin, route[-1] - origin
        across = (tip - curve[-1])[::-1] * (0.4, -0.4)
        arrow = _points(np.array([tip, curve[-1] + across, curve[-1] - across]))
        edges.append(
            Edge(nodes[tail].name, nodes[head].name, _points(curve), arrow if across.any() else ())
        )
    return Layout(width, height, tuple(placed[name] for name in sketch.names), tuple(edges))


def _points(array: Floats) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in array.round(1).tolist())
