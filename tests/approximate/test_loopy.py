"""Loopy belief propagation."""

import math
import pickle
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import pytest

import abduce
from abduce import AbduceError, AbduceWarning, Factor, FactorGraph, Network, NoisyMax, Variable
from abduce.inference.approximate.loopy import LoopyPropagation

from support.enumeration import assert_matches_enumeration, joint_over, joint_weights
from support.models import YES_NO, chain, random_factor_graph, random_findings, random_network, star


def test_polytrees_match_enumeration():
    for seed in range(200):
        network = random_network(seed, polytree=True)
        findings = random_findings(network, seed)
        targets = list(network.variables)[::-2] if seed % 2 else None
        query = partial(LoopyPropagation(network, tolerance=1e-13).marginals, findings, targets)
        assert_matches_enumeration(query, network, findings, targets)


@pytest.mark.filterwarnings("ignore::abduce.AbduceWarning")
@pytest.mark.parametrize("random_model", [random_network, random_factor_graph])
def test_only_impossible_findings_are_refused(random_model):
    for seed in range(200):
        model = random_model(seed)
        findings = random_findings(model, seed)
        try:
            posterior = LoopyPropagation(model).marginals(findings)
        except abduce.ImpossibleEvidence:
            assert not joint_weights(model, findings).any()
            continue
        assert math.isfinite(posterior.log_evidence)
        assert all(sum(marginal.values()) == pytest.approx(1) for marginal in posterior.values())


@pytest.mark.parametrize("damping", [0, 0.6])
def test_one_loop_settles_on_its_leading_eigenvectors(damping):
    links = np.random.default_rng(0).random((3, 2, 2))
    pairs = zip(["ab", "bc", "ca"], links, strict=True)
    graph = FactorGraph(Factor(dict.fromkeys(pair, YES_NO), link) for pair, link in pairs)
    posterior = LoopyPropagation(graph, damping, tolerance=1e-12).marginals()
    values, right = np.linalg.eig(np.linalg.multi_dot(links))
    top = values.argmax()
    belief = right[:, top] * np.linalg.inv(right)[top]
    np.testing.assert_allclose(np.asarray(posterior["a"]), belief, rtol=1e-10)
    assert posterior.log_evidence == pytest.approx(math.log(values[top].real))
    assert belief != pytest.approx(joint_over(graph, ["a"]) / joint_weights(graph).sum())


def test_a_wrong_answer_is_marked_as_an_estimate():
    copies = [Variable(name, [0, 1], ["bit"], np.eye(2)) for name in "ab"]
    total = Variable("sum", [0, 1, 2], ["a", "b"], np.eye(3)[[0, 1, 1, 2]])
    network = Network([Variable("bit", [0, 1], table=[0.5, 0.5]), *copies, total])
    posterior = pickle.loads(pickle.dumps(LoopyPropagation(network).marginals()))
    assert list(posterior["sum"].values()) == pytest.approx([0.25, 0.5, 0.25])
    assert repr(posterior).startswith("Approximate posterior by loopy propagation, converged")
    assert (posterior.to_dict()["exact"], posterior.to_dict()["converged"]) == (False, True)


def test_damping_settles_what_oscillates():
    rng = np.random.default_rng(0)
    links = [
        Factor(dict.fromkeys(pair, YES_NO), np.exp(rng.normal() * np.array([[2, -2], [-2, 2]])))
        for pair in combinations("abcde", 2)
    ]
    graph = FactorGraph([*links, Factor({"a": YES_NO}, [1, 2])])
    with pytest.warns(AbduceWarning, match="did not converge in 500 iterations"):
        restless = LoopyPropagation(graph, max_iterations=500).marginals()
    assert not restless.converged
    assert restless.residual > 0.1
    assert "NOT converged" in repr(restless)
    assert LoopyPropagation(graph, damping=0.8, max_iterations=5000).marginals().converged


@pytest.mark.parametrize("damping", [0, 0.5])
def test_opposed_findings_meet_across_a_copy(damping):
    network = star(1001)
    moved = [replace(network.variable(f"t{i}"), parents=["copy"]) for i in range(500)]
    network = network.with_variables(Variable("copy", YES_NO, ["cause"], np.eye(2)), *moved)
    posterior = LoopyPropagation(network, damping).marginals(
        {f"t{i}": i >= 500 for i in range(1001)}
    )
    assert [posterior["cause"]["yes"], posterior["copy"]["yes"]] == pytest.approx([0.99, 0.99])
    assert posterior.log_evidence == pytest.approx(math.log(0.5) + 500 * math.log(0.0099))


def test_a_chain_needs_one_sweep_each_way():
    posterior = LoopyPropagation(chain(2000)).marginals({"x0": "yes", "x1999": "no"})
    assert [posterior["x1"]["yes"], posterior["x1998"]["yes"]] == pytest.approx([0.9, 0.1])
    assert posterior.iterations == 3


def test_a_noisy_or_needs_no_full_table():
    causes = [Variable(f"c{i}", YES_NO, table=[0.99, 0.01]) for i in range(100)]
    table = NoisyMax({cause.name: 0.5 for cause in causes})
    network = Network([Variable("effect", YES_NO, list(table.causes), table), *causes])
    posterior = LoopyPropagation(network).marginals({"effect": "yes"})
    assert posterior.log_evidence == pytest.approx(math.log(1 - 0.995**100))


@pytest.mark.parametrize(
    "options",
    [
        {"damping": 1},
        {"damping": "x"},
        {"tolerance": -1},
        {"tolerance": 1},
        {"tolerance": 5},
        {"tolerance": math.nan},
        {"max_iterations": 0},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(AbduceError, match=next(iter(options)).removeprefix("max_")):
        LoopyPropagation(chain(2), **options)
