"""The messages of sum-product and of Pearl's propagation."""

from functools import partial

import numpy as np
import pytest

import abduce
from abduce import AbduceError, Factor, FactorGraph, Network, Variable
from abduce.inference.approximate.loopy import LoopyPropagation
from abduce.inference.classic.elimination import VariableElimination
from abduce.inference.classic.pearl import Pearl
from abduce.inference.classic.sum_product import SumProduct

from support.enumeration import assert_matches_enumeration
from support.models import YES_NO, chain, random_factor_graph, random_findings, random_rows


def is_forest(graph):
    """A graph has no loop just when the columns of its incidence matrix are independent."""
    nodes = [*graph.variables, *range(len(graph.factors))]
    incidence = [[(node == f) - (node == v) for node in nodes] for f, v in graph.edges]
    return not incidence or np.linalg.matrix_rank(incidence) == len(incidence)


def test_sum_product_answers_forests_and_refuses_the_rest():
    for seed in range(300):
        graph = random_factor_graph(seed)
        findings = random_findings(graph, seed)
        if is_forest(graph):
            query = partial(SumProduct(graph).marginals, findings)
            assert_matches_enumeration(query, graph, findings)
        else:
            with pytest.raises(AbduceError, match="has a loop"):
                SumProduct(graph)


def test_each_message_is_sent_once_after_those_that_it_needs():
    solver = SumProduct(abduce.example("coffee"))
    edges = solver.graph.edges
    both_ways = {*edges, *((name, factor) for factor, name in edges)}
    assert (len(edges), len(solver.schedule), set(solver.schedule)) == (33, 66, both_ways)
    for turn, (sender, receiver) in enumerate(solver.schedule):
        needed = {(other, to) for other, to in both_ways if to == sender and other != receiver}
        assert needed <= set(solver.schedule[:turn])
    assert [message[:2] for message in solver.trace().messages] == list(solver.schedule)


def test_a_message_can_be_read():
    graph = FactorGraph([Factor({"a": YES_NO, "b": YES_NO}, [[0, 3], [2, 2]])])
    trace = SumProduct(graph).trace({"b": [1, 2]})
    assert trace.message(0, "a").factor.values.tolist() == [6, 6]
    assert trace.message(0, "b").values.to_dict() == pytest.approx({"no": 2 / 7, "yes": 5 / 7})
    with pytest.raises(AbduceError, match="no message went from 'a' to 'b'"):
        trace.message("a", "b")


@pytest.mark.parametrize("method", [SumProduct, Pearl])
def test_a_loop_is_named_with_the_method_to_use(method):
    network = chain(6).with_variables(
        Variable("x4", YES_NO, ["x1", "x3"], np.full((2, 2, 2), 0.5)),
    )
    with pytest.raises(AbduceError, match="'elimination'") as caught:
        method(network)
    loop = str(caught.value).partition("through ")[2].partition(";")[0].split(", ")
    assert {"x1", "x2", "x3"} <= set(loop) <= {"x1", "x2", "x3", "x4"}


def test_the_five_quantities_on_wet_grass():
    trace = Pearl(abduce.example("wet-grass")).trace({"holmes": "yes"})
    rain, holmes = trace.node("rain"), trace.node("holmes")
    assert rain.prior["yes"] == pytest.approx(0.2)
    assert rain.likelihood["yes"] == pytest.approx(1 / 1.09)
    assert rain.belief["yes"] == rain.to_children["watson"]["yes"] == pytest.approx(0.2 / 0.272)
    assert rain.to_children["holmes"]["yes"] == pytest.approx(0.2)
    assert holmes.prior["yes"] == pytest.approx(0.272)
    assert holmes.to_parents["sprinkler"]["yes"] == pytest.approx(0.92 / 1.12)
    assert trace.message("holmes", "rain").factor.values == pytest.approx([0.09, 1])


@pytest.mark.parametrize("seed", range(10))
def test_many_unequal_parents_and_children_with_zeros(seed):
    rng = np.random.default_rng(seed)
    parents = [Variable(f"u{n}", range(n), table=random_rows(rng, (n,))) for n in (2, 3, 4, 5)]
    hub = Variable("x", range(3), [p.name for p in parents], random_rows(rng, (2, 3, 4, 5, 3)))
    children = [Variable(f"y{n}", range(n), ["x"], random_rows(rng, (3, n))) for n in (2, 3, 4, 5)]
    network = Network([*children, hub, *parents][:: (-1) ** seed])
    findings = {"y2": "1", "y3": {"0": 0.2, "1": 0, "2": 0.7}, "u4": {"1", "2"}}
    assert_matches_enumeration(lambda: Pearl(network).marginals(findings), network, findings)


@pytest.mark.parametrize("method", [VariableElimination, SumProduct, LoopyPropagation])
def test_weights_across_the_whole_range_of_floats(method):
    rng = np.random.default_rng(0)
    names = "abcdefgh"
    for _ in range(30):
        logs = rng.uniform(-700, 700, (7, 2, 2))
        pairs = [names[i : i + 2] for i in range(7)]
        tables = zip(pairs, np.exp(logs), strict=True)
        graph = FactorGraph(Factor(dict.fromkeys(pair, YES_NO), table) for pair, table in tables)
        joint = sum(log.reshape((2, 2) + (1,) * (6 - i)) for i, log in enumerate(logs))
        log_total = np.logaddexp.reduce(joint.ravel())
        posterior = method(graph).marginals()
        assert posterior.log_evidence == pytest.approx(log_total, abs=1e-9)
        expected = np.exp(joint - log_total).sum((0, 1, 2, 4, 5, 6, 7))
        np.testing.assert_allclose(np.asarray(posterior["d"]), expected, rtol=1e-9, atol=1e-300)
