import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest

import abduce
from abduce import AbduceError, Factor, FactorGraph, Network, Variable
from abduce.drawing.layout import layout, neighbourhood

from support.models import YES_NO, chain, random_network, star
from support.shared import DATA, needs_shared


def centre(node):
    return node.x + node.width / 2, node.y + node.height / 2


def distance_to(node, point):
    """From a point to the outline of a box."""
    outside = np.abs(np.subtract(point, centre(node))) - (node.width / 2, node.height / 2)
    return abs(outside.max())


def assert_sound(placed, net, names):
    assert [node.name for node in placed.nodes] == list(names)
    boxes = np.array([(n.x, n.y, n.x + n.width, n.y + n.height) for n in placed.nodes])
    assert boxes.min() > 0
    assert (boxes[:, 2:] < (placed.width, placed.height)).all()
    overlaps = (boxes[:, None, :2] < boxes[None, :, 2:]).all(axis=2)
    assert (overlaps & overlaps.T).sum() == len(boxes)
    arrows = [(p, name) for name in names for p in net.parents(name) if p in names]
    assert sorted((edge.source, edge.target) for edge in placed.edges) == sorted(arrows)
    nodes = {node.name: node for node in placed.nodes}
    for edge in placed.edges:
        assert len(edge.curve) % 3 == 1
        assert distance_to(nodes[edge.source], edge.curve[0]) < 4
        assert distance_to(nodes[edge.target], edge.arrow[0]) < 4


@pytest.mark.parametrize("seed", range(15))
def test_boxes_never_overlap_and_arrows_join_them(seed):
    net = random_network(seed)
    assert_sound(layout(net, states=seed % 3 > 0), net, net.variables)


@needs_shared
@pytest.mark.parametrize("path", ["networks/munin.bif.gz", "formats/xdsl/problog__Hepar_II.xdsl"])
@pytest.mark.filterwarnings("ignore::abduce.AbduceWarning")
def test_large_models(path):
    net = abduce.load(DATA / path)
    assert_sound(layout(net), net, net.variables)


def test_a_neighbourhood():
    net = abduce.example("coffee")
    assert neighbourhood(net, "gw") == ("wr", "dp", "cb", "gw", "me")
    assert neighbourhood(net, ["ls", "ta"], steps=0) == ("ls", "ta")
    assert neighbourhood(net, "ta", steps=10**12) == tuple(net.variables)
    near = neighbourhood(net, "ta", steps=2)
    assert near == ("gs", "fh", "gw", "me", "ta")
    assert_sound(layout(net, near), net, near)


def positioned(*positions):
    a, b, c = positions
    return Network(
        [
            Variable("a", YES_NO, position=a),
            Variable("b", YES_NO, ["a"], position=b),
            Variable("c", YES_NO, ["a", "b"], position=c),
        ]
    )


def test_the_models_positions_are_kept_and_stretched():
    net = positioned((0, 100), (-60, 0), (60, 0))
    placed = layout(net)
    assert_sound(placed, net, "abc")
    a, b, c = map(centre, placed.nodes)
    assert b[1] == c[1] < a[1]
    assert a[0] - b[0] == pytest.approx(c[0] - a[0], abs=1)
    a, b, c = map(centre, layout(net, positions=False).nodes)
    assert a[1] < b[1] < c[1]


@pytest.mark.parametrize("last", [None, (0, 0), (1, 1), (1e300, -1e308)])
def test_unusable_positions_are_passed_over(last):
    net = positioned((0, 0), (200, 0), last)
    assert layout(net) == layout(net, positions=False)


def test_a_markov_network_has_lines_without_arrows():
    graph = FactorGraph(
        [
            Factor(dict.fromkeys(scope, YES_NO), np.ones([2] * len(scope)))
            for scope in ("abc", "cd", "ba")
        ]
    )
    edges = layout(graph).edges
    assert [(e.source, e.target) for e in edges] == [*combinations("abc", 2), ("c", "d")]
    assert not any(edge.arrow for edge in edges)
    assert neighbourhood(graph, "d") == ("c", "d")


def test_long_text_is_wrapped_or_shortened():
    label = "Is there any water at all left in the reservoir at the back?"
    [node] = layout(Network([Variable("a", ["x" * 5000 + "1", "b"], label=label)])).nodes
    assert len(node.title) == 2
    assert " ".join(node.title) == label
    assert node.states[0].endswith("x1")
    assert node.width < 300


def test_a_layout_is_plain_data_and_the_same_from_any_thread():
    net = abduce.example("coffee")
    placed = layout(net)
    assert pickle.loads(pickle.dumps(placed)) == placed
    assert json.loads(json.dumps(placed.to_dict()))["edges"][0]["path"] == placed.edges[0].path
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(layout, [net] * 8)) == {placed}


def test_limits():
    assert len(layout(star(500)).edges) == 500
    long = chain(2001)
    with pytest.raises(AbduceError, match="at most 2,000 variables"):
        layout(long)
    assert len(layout(long, neighbourhood(long, "x7")).nodes) == 3
    tangled = Network(Variable(f"v{i}", YES_NO, [f"v{j}" for j in range(i)]) for i in range(80))
    with pytest.raises(AbduceError, match="too tangled"):
        layout(tangled)
    with pytest.raises(AbduceError, match="at least one variable"):
        layout(long, [])


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    with pytest.raises(AbduceError, match="abduce's extra 'draw'"):
        layout(chain(2))
