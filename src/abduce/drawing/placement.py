"""Two ways to place boxes and the lines between them: in layers, or where a file put them."""

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from abduce.errors import AbduceError
from abduce.runtime.arrays import Floats
from abduce.runtime.extras import require

Link = tuple[int, int]
"""The positions of two boxes. The first comes before the second."""

_GAP = 22
_POINTS_AN_INCH = 72
_MOST_CROSSED_LAYERS = 30_000
_MOST_STRETCH = 5
_MOST_OBSTACLES = 120
_MANY_LINKS = 300

_graphviz_lock = threading.Lock()  # Graphviz keeps its state in global variables.


class Placement(NamedTuple):
    """Each box's centre, and each link's cubic Bézier points followed by the tip of its arrow."""

    centres: Floats
    routes: list[Floats]


def in_layers(sizes: Floats, links: Sequence[Link], arrows: bool) -> Placement:
    """Parents above their children or, where that would be far wider than high, to their left."""
    layers = _layers(len(sizes), links)
    if sum(layers[head] - layers[tail] for tail, head in links) > _MOST_CROSSED_LAYERS:
        raise AbduceError("the model is too tangled to draw whole; choose some of its variables")
    crowded = max(Counter(layers).values()) > max(12, 3 * (max(layers) + 1))
    options: dict[str, object] = {"rankdir": "LR", "ranksep": 1.2} if crowded else {"ranksep": 0.55}
    options["nodesep"] = _GAP / _POINTS_AN_INCH
    if len(links) > _MANY_LINKS:  # The last refinements take most of the time.
        options |= {"nslimit": 2, "nslimit1": 2, "mclimit": 0.3}
    return _by_graphviz("dot", options, sizes, links, arrows)


def as_positioned(sizes: Floats, links: Sequence[Link], positions: Floats) -> Placement | None:
    """The positions, stretched until no boxes overlap. None if they would have to spread far."""
    first, second = np.triu_indices(len(sizes), 1)
    with np.errstate(divide="ignore", over="ignore"):
        apart = np.abs(positions[first] - positions[second])
        needed = ((sizes[first] + sizes[second]) / 2 + _GAP) / apart
    # Pairs that a stretch across does not separate must be separated by the stretch downwards.
    stretches = [
        (across, needed[needed[:, 0] > across, 1].max(initial=1))
        for across in np.geomspace(1, _MOST_STRETCH, 24)
    ]
    stretch = min(stretches, key=sum)
    if max(stretch) > _MOST_STRETCH or apart.max(initial=0) > len(sizes) * 10 * sizes.max():
        return None
    # A line that passes under a box seems to end there, but going round takes cubic time.
    is_large = len(sizes) > _MOST_OBSTACLES or len(links) > _MANY_LINKS
    options = {"splines": "line" if is_large else "true", "esep": "+8"}
    return _by_graphviz("nop", options, sizes, links, True, (positions - positions[0]) * stretch)


def _by_graphviz(
    program: str,
    options: Mapping[str, object],
    sizes: Floats,
    links: Sequence[Link],
    arrows: bool,
    centres: Floats | None = None,
) -> Placement:
    """Graphviz is given only numbers, never a name or a label."""
    with _graphviz_lock:
        graph = require("pygraphviz", "draw").AGraph(directed=True, **options)
        graph.node_attr.update(shape="box", fixedsize="true", label="")
        graph.edge_attr.update(arrowsize=0.8, dir="forward" if arrows else "none")
        for number, (width, height) in enumerate(sizes / _POINTS_AN_INCH):
            graph.add_node(number, width=f"{width:f}", height=f"{height:f}")
        for number, (x, y) in enumerate(() if centres is None else centres):
            graph.get_node(number).attr["pos"] = f"{x:f},{-y:f}"
        graph.add_edges_from(links)
        graph.layout(program)
        placed = [_points(graph.get_node(number).attr["pos"]) for number in range(len(sizes))]
        routes = [_points(graph.get_edge(*link).attr["pos"]) for link in links]
        graph.close()
    # Graphviz writes an arrow's tip first.
    tipped = [np.vstack([r[1:], r[0]] if arrows else [r, r[-1]]) for r in routes]
    return Placement(np.vstack(placed), tipped)


def _layers(count: int, links: Sequence[Link]) -> list[int]:
    """Roughly the layers that Graphviz will choose: each box just above its highest child."""
    layers = [0] * count
    for tail, head in sorted(links):
        layers[head] = max(layers[head], layers[tail] + 1)
    highest_child: dict[int, int] = {}
    for tail, head in sorted(links, reverse=True):
        highest_child[tail] = min(highest_child.get(tail, count), layers[head])
        layers[tail] = highest_child[tail] - 1
    return layers


def _points(text: str) -> Floats:
    """Graphviz's "x,y x,y ...", with y turned to grow downwards."""
    numbers = text.removeprefix("e,").replace(",", " ").split()
    return np.array(numbers, dtype=np.float64).reshape(-1, 2) * (1, -1)
