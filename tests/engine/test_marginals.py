import math
import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import abduce
from abduce import AbduceError, Engine, ImpossibleEvidence, Network, NoisyMax, Variable

from support.enumeration import assert_matches_enumeration, joint_weights
from support.models import (
    YES_NO,
    chain,
    random_factor_graph,
    random_findings,
    random_network,
    random_rows,
    star,
)
from support.shared import DATA, needs_shared


@pytest.fixture(params=["dense", "compiled"])
def engine_for(request):
    return lambda model: Engine(model).compile() if request.param == "compiled" else Engine(model)


@pytest.mark.parametrize("make", [random_network, random_factor_graph])
def test_random_models_match_enumeration(engine_for, make):
    for seed in range(120):
        model = make(seed)
        engine = engine_for(model)
        for trial, targets in enumerate([None, None, list(model.variables)[::-2], []]):
            findings = random_findings(model, 4 * seed + trial, soft=trial > 0)
            assert_matches_enumeration(
                lambda: engine.marginals(findings, targets),  # noqa: B023
                model,
                findings,
                targets,
            )


@pytest.mark.parametrize(
    ("findings", "first", "second"),
    [
        ({"me": "yes"}, ("fh", 0.02966286), ("wr", 0.01080014)),
        ({"wv": "yes"}, ("fp", 0.19943848), ("dp", 0.05031929)),
        ({"wv": "no", "lo": "yes"}, ("wr", 0.35840113), ("dp", 0.05031929)),
        ({"hp": False, "ta": 0}, ("dp", 0.54861233), ("fp", 0.31447008)),
        ({"hp": "yes", "wv": True, "VP": " Y"}, ("gs", 0.04989586), ("fh", 0.02966286)),
        ({}, ("ta", 0.53288705), ("he", 0.00952904)),
        ({"wr": "yes", "ls": None}, ("ta", 0.05732075), ("gw", 0.07214934)),
    ],
)
def test_coffee_machines(engine_for, findings, first, second):
    posterior = engine_for(abduce.example("coffee")).marginals(findings)
    for name, expected in (first, second):
        assert posterior[name]["yes"] == pytest.approx(expected, abs=6e-9)


def test_other_worked_examples(engine_for):
    burglary, grass = (engine_for(abduce.example(name)) for name in ("burglary", "wet-grass"))
    assert burglary.marginals({"M": True})["E"][True] == pytest.approx(0.05523129, abs=5e-9)
    assert burglary.marginals({"M": 1, "J": 1})["E"][True] == pytest.approx(0.11512701, abs=5e-9)
    for wet in ("yes", [0, 1], {"no": 0, "yes": 5}, {"yes"}):
        assert grass.marginals({"holmes": wet})["watson"]["yes"] == pytest.approx(0.78823529)
    both = grass.marginals({"holmes": "yes", "watson": "yes"})
    assert both["sprinkler"]["yes"] == pytest.approx(0.16044776, abs=5e-9)


@needs_shared
def test_impossible_findings_are_named_whatever_the_targets(engine_for):
    engine = engine_for(abduce.load(DATA / "networks/asia.bif.gz"))
    findings = {"either": "yes", "lung": "no", "tub": "no"}
    for targets in (None, ["asia"], []):
        with pytest.raises(ImpossibleEvidence, match="either=yes, lung=no, tub=no") as caught:
            engine.marginals(findings, targets)
        assert pickle.loads(pickle.dumps(caught.value)).findings == findings


def test_equal_factors_both_count(engine_for):
    same = [[0.9, 0.1], [0.1, 0.9]]
    network = Network(
        [
            Variable("A", [0, 1], table=[0.5, 0.5]),
            Variable("B", [0, 1], ["A"], same),
            Variable("C", [0, 1], ["A"], same),
            Variable("D", [0, 1, 2], ["A"], [[0.85, 0.05, 0.1], [0.05, 0.85, 0.1]]),
        ]
    )
    posterior = engine_for(network).marginals({"B": 0, "C": 0, "D": 1})
    assert posterior["A"]["0"] == pytest.approx(0.826531, abs=5e-7)
    assert posterior["D"] == {"0": 0.0, "1": 1.0, "2": 0.0}


def test_sum_of_two_copies(engine_for):
    total = [[[1, 0, 0], [0, 1, 0]], [[0, 1, 0], [0, 0, 1]]]
    network = Network(
        [
            Variable("bit", [0, 1], table=[0.5, 0.5]),
            *(Variable(name, [0, 1], ["bit"], np.eye(2)) for name in "ab"),
            Variable("sum", [0, 1, 2], ["a", "b"], total),
        ]
    )
    assert list(engine_for(network).marginals()["sum"].values()) == [0.5, 0, 0.5]


@pytest.mark.parametrize("order", [1, -1])
def test_opposed_findings_do_not_underflow(engine_for, order):
    findings = [(f"t{i}", "no" if i < 500 else "yes") for i in range(1001)]
    posterior = engine_for(star(1001)).marginals(dict(findings[::order]))
    assert posterior["cause"]["yes"] == pytest.approx(0.99, abs=1e-12)
    assert posterior.log_evidence == pytest.approx(500 * math.log(0.0099) + math.log(0.5))


def test_five_thousand_observed_children():
    posterior = Engine(star(5000, 0.6)).marginals({f"t{i}": i >= 2499 for i in range(5000)})
    assert posterior["cause"]["yes"] == pytest.approx(0.36 / 0.52, abs=1e-12)
    assert posterior.log_evidence == pytest.approx(2499 * math.log(0.24) + math.log(0.26))


def test_a_chain_of_a_hundred_thousand():
    posterior = Engine(chain(100_000)).marginals({"x0": "yes", "x99999": "no"}, ["x3", "x99997"])
    assert posterior["x3"]["yes"] == pytest.approx((1 + 0.8**3) / 2, abs=1e-10)
    assert posterior["x99997"]["no"] == pytest.approx((1 + 0.8**2) / 2, abs=1e-10)
    assert posterior.log_evidence == pytest.approx(math.log(0.25), abs=1e-9)


def test_extreme_likelihoods(engine_for):
    findings = {"t0": [1e-300, 1e300], "t1": [1e300, 3e-300]}
    posterior = engine_for(star(2, accuracy=1.0)).marginals(findings)
    assert posterior["cause"]["yes"] == pytest.approx(0.75)
    assert posterior.log_evidence == pytest.approx(math.log(2))


def test_markov_network_that_overflows(engine_for):
    agree = [[1e200, 1e100], [1e100, 1e200]]
    factors = [abduce.Factor({f"x{i}": YES_NO, f"x{i + 1}": YES_NO}, agree) for i in range(30)]
    posterior = engine_for(abduce.FactorGraph(factors)).marginals({"x0": "no", "x30": "yes"})
    assert posterior["x10"]["yes"] == pytest.approx(1 / 3)
    assert posterior.log_evidence == pytest.approx(math.log(30) + 5900 * math.log(10))


def test_noisy_max_agrees_with_its_full_table(engine_for):
    rng = np.random.default_rng(5)
    causes = [Variable(f"c{i}", range(i + 1), table=random_rows(rng, i + 1)) for i in range(4)]
    rows = {cause.name: random_rows(rng, (len(cause.states), 3)) for cause in causes}
    table = NoisyMax(rows, leak=[0.1, 0.8, 0.1], order=["b", "c", "a"])
    network = Network([*causes, Variable("e", ["a", "b", "c"], list(rows), table)])
    for findings in ({}, {"e": "a"}, {"e": "c", "c2": "1"}, {"e": {"a", "b"}}):
        engine = engine_for(network)
        assert_matches_enumeration(lambda: engine.marginals(findings), network, findings)  # noqa: B023


def test_a_finding_with_two_hundred_causes(engine_for):
    prior, strength = np.linspace(0.001, 0.02, 200), np.linspace(0.9, 0.3, 200)
    causes = [Variable(f"c{i}", YES_NO, table=[1 - p, p]) for i, p in enumerate(prior)]
    names = [cause.name for cause in causes]
    effect = Variable("e", YES_NO, names, NoisyMax(dict(zip(names, strength, strict=True)), 0.01))
    posterior = engine_for(Network([*causes, effect])).marginals({"e": "yes"})
    silent = 0.99 * np.prod(1 - prior * strength)
    expected = prior * (1 - silent * (1 - strength) / (1 - prior * strength)) / (1 - silent)
    np.testing.assert_allclose([posterior[name]["yes"] for name in names], expected, rtol=1e-11)


def test_the_order_of_findings_changes_no_bit(engine_for):
    engine = engine_for(abduce.example("coffee"))
    findings = [("hp", [0.3, 0.1]), ("ta", "no"), ("lo", [0.7, 0.2]), ("wv", "yes")]
    first, second = engine.marginals(dict(findings)), engine.marginals(dict(findings[::-1]))
    assert first.to_dict() == second.to_dict()


@pytest.mark.parametrize(
    ("findings", "message"),
    [
        ({"hp": "yse"}, "no state 'yse' in hp; did you mean 'yes'"),
        ({"hpp": "no"}, "no variable 'hpp'; did you mean 'hp'"),
        ({"hp": 2}, "no state 2 in hp"),
        ({"hp": "no", "HP": "yes"}, "two findings on hp"),
        ({"hp": {"no": 1}}, "leave out 'yes'"),
        ({"hp": [1, -1]}, "not negative"),
        ({"hp": [1, math.nan]}, "finite"),
        ({"hp": [1, 10**400]}, "finite"),
        ({"hp": ["no", "yes"]}, "give a set"),
        (["hp"], "findings map variables to states"),
    ],
)
def test_bad_findings(engine_for, findings, message):
    with pytest.raises(AbduceError, match=message):
        engine_for(abduce.example("coffee")).marginals(findings)


def test_results_are_read_only_mappings(engine_for):
    posterior = engine_for(abduce.example("wet-grass")).marginals(targets="rain")
    assert dict(posterior["rain"]) == pytest.approx({"no": 0.8, "yes": 0.2})
    assert "holmes" not in posterior
    assert posterior["rain"].get("maybe") is None
    assert posterior.log_evidence == 0
    assert pickle.loads(pickle.dumps(posterior)) == posterior
    assert repr(posterior) == "Exact posterior, log evidence 0\n  rain  no 0.8000  yes 0.2000"
    with pytest.raises(TypeError):
        posterior["rain"]["no"] = 1
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(posterior["rain"])[0] = 1


def test_a_busy_engine_compiles_itself_while_threads_share_it():
    engine = Engine(abduce.example("coffee"))
    cases = [{"hp": "no", "ta": "no"}, {"wv": "no", "lo": "yes"}] * 600
    with ThreadPoolExecutor(4) as pool:
        found = [posterior["dp"]["yes"] for posterior in pool.map(engine.marginals, cases)]
    assert found == pytest.approx([0.54861233, 0.05031929] * 600)
    assert repr(engine).endswith("(compiled)")


def _dead_pump(engine):
    return engine.marginals({"hp": "no", "ta": "no"})["dp"]["yes"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_engines_can_be_pickled_and_used_after_a_fork():
    engine = Engine(abduce.example("coffee"), memory="1GB").compile()
    assert _dead_pump(pickle.loads(pickle.dumps(engine))) == pytest.approx(0.54861233)
    context = multiprocessing.get_context("fork")
    answers = context.SimpleQueue()
    child = context.Process(target=lambda: answers.put(_dead_pump(engine)))
    child.start()
    child.join()
    assert child.exitcode == 0
    assert answers.get() == _dead_pump(engine)


@pytest.mark.parametrize("method", [Engine, abduce.VariableElimination])
def test_the_findings_that_an_error_names_are_a_minimal_clash(method):
    clashes = 0
    for seed in range(150):
        network = random_network(seed, most_variables=10)
        findings = random_findings(network, seed) | random_findings(network, seed + 1, soft=False)
        if joint_weights(network, findings).any():
            continue
        with pytest.raises(ImpossibleEvidence) as caught:
            method(network).marginals(findings)
        clash = {name: findings[name] for name in caught.value.findings}
        assert not joint_weights(network, clash).any()
        for name in clash:
            assert joint_weights(network, {k: v for k, v in clash.items() if k != name}).any()
        clashes += 1
    assert clashes > 30
