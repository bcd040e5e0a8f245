"""Joints, explanations, posterior samples and completions."""

import itertools
import math

import numpy as np
import polars as pl
import pytest

import abduce
from abduce import AbduceError, Engine, Factor, ImpossibleEvidence, Network, NoisyMax, Variable
from abduce.inference import best_first
from abduce.inference.best_first import BestFirst

from support.enumeration import joint_over, joint_weights
from support.models import YES_NO, random_factor_graph, random_findings, random_network, star


def possible_queries(count):
    for seed in range(count):
        model = random_network(seed) if seed % 3 else random_factor_graph(seed)
        findings = random_findings(model, seed)
        total = joint_weights(model, findings).sum()
        rng = np.random.default_rng(seed)
        names = [str(name) for name in rng.permutation(list(model.variables))[: rng.integers(1, 5)]]
        if total > 0:
            yield model, findings, names, total


def assert_best(found, model, findings, names, total, k):
    expected = joint_over(model, names, findings) / total
    best = np.sort(expected[expected > 0])[::-1][:k]
    np.testing.assert_allclose([entry.probability for entry in found], best, rtol=1e-10)
    assert len({tuple(entry.assignment.values()) for entry in found}) == len(found)
    for entry in found:
        assert list(entry.assignment) == names
        codes = tuple(model.states(name).index(entry.assignment[name]) for name in names)
        assert expected[codes] == pytest.approx(entry.probability, rel=1e-10)


def always_searching(monkeypatch):
    run = BestFirst.run
    monkeypatch.setattr(BestFirst, "run", lambda search, seconds: run(search, math.inf))
    monkeypatch.setattr(best_first, "_PLANS_A_SEARCH", 0)


def test_joints_match_enumeration():
    for model, findings, names, total in possible_queries(150):
        joint = Engine(model).joint(names, findings)
        assert joint.variables == tuple(names)
        np.testing.assert_allclose(joint.values, joint_over(model, names, findings) / total)


@pytest.mark.parametrize("k", [1, 5])
@pytest.mark.parametrize("searching", [False, True])
def test_best_assignments_of_a_subset_match_enumeration(k, searching, monkeypatch):
    if searching:
        always_searching(monkeypatch)
    for model, findings, names, total in possible_queries(150):
        found = Engine(model).most_probable(findings, over=names, k=k)
        assert_best(found, model, findings, names, total, k)


@pytest.mark.parametrize(("compiled", "k"), [(False, 1), (False, 7), (True, 1)])
def test_best_explanations_match_enumeration(compiled, k):
    for model, findings, _, total in possible_queries(150):
        engine = Engine(model).compile() if compiled else Engine(model)
        unobserved = [name for name in model.variables if not isinstance(findings.get(name), str)]
        assert_best(engine.most_probable(findings, k=k), model, findings, unobserved, total, k)


def test_the_best_pair_is_not_the_pair_of_bests():
    engine = Engine(abduce.FactorGraph([Factor({"a": [0, 1], "b": [0, 1]}, [[0, 3], [2, 2]])]))
    assert engine.most_probable(over="a")[0].assignment == {"a": "1"}
    assert engine.most_probable(over="b")[0].assignment == {"b": "1"}
    assert repr(engine.most_probable()) == "[0.4286  a=0 b=1]"


def test_likeliest_sets_of_coffee_faults():
    coffee = abduce.example("coffee")
    faults = [name for name, variable in coffee.variables.items() if variable.role == "fault"]
    found = Engine(coffee).most_probable({"ta": "no"}, over=faults, k=3)
    present = [[name for name in faults if entry.assignment[name] == "yes"] for entry in found]
    assert present == [["fp"], [], ["wr"]]
    assert [e.probability for e in found] == pytest.approx([0.32639956, 0.18847361, 0.13406036])


@pytest.mark.parametrize("compiled", [False, True])
def test_an_explanation_of_findings_too_improbable_for_floats(compiled):
    engine = Engine(star(1001)).compile() if compiled else Engine(star(1001))
    [best] = engine.most_probable({f"t{i}": i >= 500 for i in range(1001)})
    assert (best.assignment, best.probability) == ({"cause": "yes"}, pytest.approx(0.99))


def test_likeliest_of_two_hundred_causes():
    prior, strength = np.linspace(0.001, 0.02, 200), np.linspace(0.9, 0.3, 200)
    causes = [Variable(f"c{i}", YES_NO, table=[1 - p, p]) for i, p in enumerate(prior)]
    names = [cause.name for cause in causes]
    effect = Variable("e", YES_NO, names, NoisyMax(dict(zip(names, strength, strict=True))))
    found = Engine(Network([*causes, effect])).most_probable({"e": "yes"}, k=3)
    alone = (
        prior / (1 - prior) * strength * np.prod(1 - prior) / (1 - np.prod(1 - prior * strength))
    )
    for entry, cause in zip(found, np.argsort(-alone)[:3], strict=True):
        assert [name for name in names if entry.assignment[name] == "yes"] == [names[cause]]
        assert entry.probability == pytest.approx(alone[cause])


def test_posterior_samples_follow_the_joint():
    for model, findings, names, total in possible_queries(60):
        cases = Engine(model).sample(20_000, findings, seed=1)
        expected = joint_over(model, names, findings) / total
        counts = np.zeros(expected.shape)
        np.add.at(counts, tuple(cases[name].to_physical().to_numpy() for name in names), 1)
        assert not counts[expected == 0].any()
        np.testing.assert_allclose(counts / 20_000, expected, atol=0.016)


def test_posterior_samples_take_a_seed():
    engine, findings = Engine(abduce.example("coffee")), {"ta": "no"}
    assert engine.sample(50, findings, seed=3).equals(engine.sample(50, findings, seed=3))
    assert not engine.sample(50, findings, seed=3).equals(engine.sample(50, findings, seed=4))
    assert engine.sample(0).shape == (0, 17)


@pytest.mark.parametrize(
    "query",
    [
        lambda engine, findings: engine.joint(["sprinkler"], findings),
        lambda engine, findings: engine.most_probable(findings),
        lambda engine, findings: engine.compile().most_probable(findings),
        lambda engine, findings: engine.sample(3, findings),
    ],
)
def test_every_query_refuses_impossible_findings(query):
    with pytest.raises(ImpossibleEvidence):
        query(Engine(abduce.example("wet-grass")), {"rain": "yes", "watson": "no"})


def test_bad_counts():
    engine = Engine(abduce.example("wet-grass"))
    with pytest.raises(AbduceError, match="explanations must be a whole number"):
        engine.most_probable(k=0)
    with pytest.raises(AbduceError, match="number of cases must be a whole number"):
        engine.sample(-1)


@pytest.mark.parametrize(("compiled", "searching"), [(False, False), (True, False), (False, True)])
def test_completions_are_the_likeliest(compiled, searching, monkeypatch):
    if searching:
        always_searching(monkeypatch)
    for seed in range(40):
        network = random_network(seed)
        names = list(network.variables)[:: 1 + seed % 2]
        rng = np.random.default_rng(seed)
        cases = abduce.sample(network, 12, seed).select(
            pl.when(pl.Series(rng.random(12) < 0.5)).then(name).alias(name) for name in names
        )
        filled = (Engine(network).compile() if compiled else Engine(network)).complete(cases)
        for before, after in zip(cases.to_dicts(), filled.to_dicts(), strict=True):
            seen = {name: state for name, state in before.items() if state is not None}
            weights = joint_over(network, names, seen)
            codes = tuple(network.states(name).index(after[name]) for name in names)
            assert weights[codes] == pytest.approx(weights.max(), rel=1e-10)


def test_completion_keeps_other_columns_and_impossible_rows():
    cases = pl.DataFrame(
        {"rain": ["yes", "yes"], "id": ["007", "008"], "watson": ["no", None], "holmes": ["", ""]}
    )
    with pytest.warns(abduce.AbduceWarning, match="blanks remain in 1 row"):
        filled = Engine(abduce.example("wet-grass")).complete(cases)
    assert filled.rows() == [("yes", "007", "no", None), ("yes", "008", "yes", "yes")]


@pytest.mark.parametrize("method", [Engine, abduce.VariableElimination])
def test_a_joint_refuses_findings_in_the_place_of_its_variables(method):
    with pytest.raises(AbduceError, match="variables first"):
        method(abduce.example("coffee")).joint({"ta": "no"})


def test_without_findings_an_engine_draws_the_cases_of_sample():
    coffee = abduce.example("coffee")
    assert Engine(coffee).sample(50, seed=3).equals(abduce.sample(coffee, 50, seed=3))


def test_findings_that_share_many_causes_match_inclusion_and_exclusion():
    rng = np.random.default_rng(0)
    rates, effects = rng.uniform(0.01, 0.05, 150), [f"e{i}" for i in range(8)]
    strengths = rng.uniform(0.2, 0.9, (8, 150)) * (rng.random((8, 150)) < 0.5)
    variables = [Variable(f"c{i}", YES_NO, table=[1 - p, p]) for i, p in enumerate(rates)]
    for name, row in zip(effects, strengths, strict=True):
        causes = {f"c{i}": row[i] for i in rng.permutation(np.flatnonzero(row))}
        variables.append(Variable(name, YES_NO, causes, NoisyMax(causes)))
    engine, findings = Engine(Network(variables), time_limit=1), dict.fromkeys(effects, "yes")
    total = sum(
        (-1) ** sum(absent) * np.prod(1 - rates + rates * np.prod(1 - strengths[[*absent]], axis=0))
        for absent in itertools.product([False, True], repeat=8)
    )
    assert math.exp(engine.marginals(findings).log_evidence) == pytest.approx(total, rel=1e-9)
