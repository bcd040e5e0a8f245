"""What the three exact methods have in common: the same right answers, and the same refusals."""

import json
import math
import pickle
from functools import partial

import numpy as np
import pytest

import abduce
from abduce import AbduceError, Factor, FactorGraph, ImpossibleEvidence, Network, NoisyMax, Variable
from abduce.inference.classic.elimination import VariableElimination
from abduce.inference.classic.pearl import Pearl
from abduce.inference.classic.sum_product import SumProduct

from support.enumeration import assert_matches_enumeration
from support.models import YES_NO, chain, random_findings, random_network, random_rows, star


@pytest.fixture(params=[VariableElimination, SumProduct, Pearl])
def method(request):
    return request.param


@pytest.fixture(scope="module")
def long_chain():
    return chain(100_000)


def test_random_polytrees_match_enumeration(method):
    for seed in range(200):
        network = random_network(seed, most_variables=10, polytree=True)
        findings = random_findings(network, seed)
        targets = None if seed % 2 else list(network.variables)[::-3]
        solver = method(network)
        assert_matches_enumeration(
            partial(solver.marginals, findings, targets), network, findings, targets
        )


def test_the_coffee_machine_without_faults_in_view(method):
    solver = method(abduce.example("coffee"))
    assert solver.marginals()["ta"]["yes"] == pytest.approx(0.53288705, abs=1e-8)
    assert solver.marginals().log_evidence == 0
    dry = solver.marginals({"wr": "yes"})
    assert [dry["ta"]["yes"], dry["gw"]["yes"]] == pytest.approx([0.05732075, 0.07214934], abs=1e-8)
    assert solver.marginals({"ta": "no"}, "ls").log_evidence == pytest.approx(-0.76118419, abs=1e-8)


@pytest.mark.parametrize(
    ("findings", "likeliest"),
    [
        ({"me": True}, {"fh": 0.02966286, "wr": 0.01080014}),
        ({"wv": True}, {"fp": 0.19943848, "dp": 0.05031929}),
        ({"wv": False, "lo": True}, {"wr": 0.35840113, "dp": 0.05031929}),
        ({"hp": False, "ta": False}, {"dp": 0.54861233, "fp": 0.31447008}),
        ({"hp": True, "wv": True, "vp": True}, {"gs": 0.04989586, "fh": 0.02966286}),
    ],
)
def test_five_coffee_machines(method, findings, likeliest):
    faults = ["he", "fp", "fc", "wr", "gs", "dp", "fh"]
    posterior = method(abduce.example("coffee")).marginals(findings, faults)
    ranked = sorted(faults, key=lambda name: -posterior[name]["yes"])[:2]
    assert ranked == list(likeliest)
    assert {name: posterior[name]["yes"] for name in ranked} == pytest.approx(likeliest, abs=1e-8)


@pytest.mark.parametrize(
    ("varied", "expected"),
    [(False, [0.05523129, 0.001, 0.11512701]), (True, [0.00896303, 0.001, 0.01091620])],
)
def test_burglary(method, varied, expected):
    network = abduce.example("burglary")
    if varied:
        network = network.edit("E", table=[0.999, 0.001]).edit("M", parents=["J"])
    one, both = (method(network).marginals(dict.fromkeys(calls, True)) for calls in ("M", "JM"))
    assert [one["E"][True], one["B"][True], both["E"][True]] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("wet", ["yes", [0, 1]])
def test_wet_grass(method, wet):
    solver = method(abduce.example("wet-grass"))
    watson = solver.marginals({"holmes": wet})["watson"]
    assert list(watson.values()) == pytest.approx([0.21176471, 0.78823529], abs=1e-8)
    both = solver.marginals({"holmes": wet, "watson": wet})
    assert both["sprinkler"]["yes"] == pytest.approx(0.16044776, abs=1e-8)


def test_impossible_findings_are_refused_even_far_from_the_target(method):
    network = abduce.example("wet-grass").with_variables(Variable("coin", YES_NO, table=[0.5, 0.5]))
    for query in (method(network).marginals, method(network).trace):
        with pytest.raises(ImpossibleEvidence, match="rain=yes, watson=no"):
            query({"watson": "no", "rain": "yes"}, "coin")


def test_equal_factors_both_count(method):
    rows = [[0.9, 0.1], [0.1, 0.9]]
    network = Network(
        [
            Variable("A", ["0", "1"], table=[0.5, 0.5]),
            Variable("B", ["0", "1"], ["A"], rows),
            Variable("C", ["0", "1"], ["A"], rows),
            Variable("D", ["0", "1", "2"], ["A"], [[0.85, 0.05, 0.1], [0.05, 0.85, 0.1]]),
        ]
    )
    posterior = method(network).marginals({"B": "0", "C": "0", "D": "1"})
    assert posterior["A"]["0"] == pytest.approx(0.826531, abs=1e-6)


def test_everything_observed(method):
    posterior = method(chain(3)).marginals({"x0": "no", "x1": "yes", "x2": "yes"})
    assert [posterior[name]["yes"] for name in posterior] == [0, 1, 1]
    assert posterior.log_evidence == pytest.approx(math.log(0.5 * 0.1 * 0.9))


def test_a_chain_of_100_000(method, long_chain):
    findings = {f"x{i}": "yes" for i in range(1, 100_000, 2)}
    posterior = method(long_chain).marginals(findings, ["x0", "x50000"])
    assert posterior["x0"]["yes"] == pytest.approx(0.9)
    assert posterior["x50000"]["yes"] == pytest.approx(0.81 / 0.82)
    assert posterior.log_evidence == pytest.approx(math.log(0.5) + 49_999 * math.log(0.82))


def test_every_marginal_of_a_long_chain(method):
    posterior = method(chain(2000)).marginals({"x1999": "yes"})
    found = [marginal["yes"] for marginal in posterior.values()]
    np.testing.assert_allclose(found[::-1], 0.5 + 0.5 * 0.8 ** np.arange(2000), rtol=1e-11)


def test_a_parent_with_5000_observed_children(method):
    findings = {f"t{i}": i % 2 == 0 for i in range(5000)}
    posterior = method(star(5001)).marginals(findings)
    assert posterior["cause"]["yes"] == pytest.approx(0.5)
    assert posterior["t5000"]["yes"] == pytest.approx(0.5)
    assert posterior.log_evidence == pytest.approx(2500 * math.log(0.99 * 0.01))


def test_a_parent_with_many_children_that_are_all_targets(method):
    posterior = method(star(3000)).marginals({"t0": "yes"})
    found = [posterior[f"t{i}"]["yes"] for i in range(1, 3000)]
    np.testing.assert_allclose(found, 0.99**2 + 0.01**2)


def test_opposed_findings_in_any_order(method):
    solver = method(star(1001))
    findings = [(f"t{i}", i >= 500) for i in range(1001)]
    posterior = solver.marginals(dict(findings))
    assert posterior["cause"]["yes"] == pytest.approx(0.99, abs=1e-11)
    assert solver.marginals(dict(findings[::-1])).to_dict() == posterior.to_dict()


def test_a_noisy_max_matches_its_full_table(method):
    rng = np.random.default_rng(0)
    causes = [Variable(f"c{i}", YES_NO, table=random_rows(rng, (2,), 0)) for i in range(9)]
    table = NoisyMax({c.name: random_rows(rng, (2, 3)) for c in causes}, leak=[0.1, 0.8, 0.1])
    namesake = Variable("e before c3", YES_NO, table=[0.3, 0.7])
    network = Network([*causes, namesake, Variable("e", range(3), list(table.causes), table)])
    findings = {"e": "2", "c1": "no"}
    assert_matches_enumeration(lambda: method(network).marginals(findings), network, findings)


@pytest.mark.parametrize("method", [VariableElimination, SumProduct])
def test_a_noisy_or_needs_no_full_table(method):
    causes = [Variable(f"c{i}", YES_NO, table=[0.9, 0.1]) for i in range(200)]
    table = NoisyMax({cause.name: 0.5 for cause in causes})
    network = Network([*causes, Variable("effect", YES_NO, list(table.causes), table)])
    posterior = method(network).marginals({"effect": "no"})
    assert posterior["c7"]["yes"] == pytest.approx(0.05 / 0.95)
    assert posterior.log_evidence == pytest.approx(200 * math.log(0.95))
    with pytest.raises(abduce.TooCostly, match="effect"):
        Pearl(network)


@pytest.mark.parametrize("method", [VariableElimination, SumProduct])
def test_marginals_do_not_give_the_best_pair(method):
    graph = FactorGraph([Factor({"a": [0, 1], "b": [0, 1]}, [[0, 3], [2, 2]])])
    posterior = method(graph).marginals()
    assert [posterior["a"][1], posterior["b"][1]] == pytest.approx([4 / 7, 5 / 7])
    assert posterior.log_evidence == pytest.approx(math.log(7))


def test_methods_and_their_traces_are_plain_values(method):
    solver = pickle.loads(pickle.dumps(method(abduce.example("coffee"))))
    trace = solver.trace({"ta": "no"}, "dp")
    copy = pickle.loads(pickle.dumps(trace))
    assert copy.posterior.to_dict() == solver.marginals({"ta": "no"}, "dp").to_dict()
    assert json.loads(json.dumps(copy.to_dict(), allow_nan=False)) == trace.to_dict()
    assert repr(copy) == repr(trace)
    with pytest.raises(AttributeError):
        trace.posterior = None


def test_bad_input_is_refused(method):
    with pytest.raises(AbduceError, match="no table for a"):
        method(Network([Variable("a", YES_NO)]))
    with pytest.raises(AbduceError, match="etwork"):
        method("coffee")
    with pytest.raises(AbduceError, match="did you mean 'x1'"):
        method(chain(2)).marginals(targets=["xx1"])
