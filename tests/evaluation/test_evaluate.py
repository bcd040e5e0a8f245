import json
import math
import pickle
from collections import Counter

import numpy as np
import polars as pl
import pytest
from msgspec.structs import astuple

import abduce
from abduce import AbduceError, AbduceWarning, Network, Variable
from abduce.diagnosis import diagnose
from abduce.diagnosis.case import as_case
from abduce.diagnosis.evaluation import evaluate, ranking
from abduce.diagnosis.repair.advice import advise

from support.enumeration import joint_over
from support.models import YES_NO, random_rows
from support.shared import DATA, needs_shared

COFFEE = abduce.example("coffee")
TESTS = ["t0", "t1", "t2", "t3"]
STATES = [("a", "yes"), ("b", "low"), ("b", "high"), ("c", "yes")]


def machine(seed):
    """Three faults, one of three states, and four tests of different prices; `age` has no role."""
    rng = np.random.default_rng(seed)

    def variable(name, states, parents, *sizes, **details):
        return Variable(
            name, states, parents, random_rows(rng, (*sizes, len(states)), 0), **details
        )

    return Network(
        [
            variable("age", ["new", "old"], []),
            variable("a", YES_NO, ["age"], 2, role="fault"),
            variable("b", ["low", "ok", "high"], [], role="fault", faulty=["low", "high"]),
            variable("c", YES_NO, ["a"], 2, role="fault"),
            variable("inner", YES_NO, ["a", "b"], 2, 3, role="internal"),
            variable("t0", YES_NO, ["inner"], 2, role="test", observe_cost=0),
            variable("t1", ["x", "y", "z"], ["b", "c"], 3, 2, role="test", observe_cost=3),
            variable("t2", YES_NO, ["a", "t0"], 2, 2, role="test"),
            variable("t3", YES_NO, ["c"], 2, role="test", observe_cost=0.5),
        ]
    )


def log_of(net, count, seed, blanks=0.0):
    rng, frame = np.random.default_rng(seed), abduce.sample(net, count, seed=seed)
    kept = {name: pl.Series(rng.random(count) >= blanks) for name in frame.columns}
    return frame.select(pl.when(kept[name]).then(pl.col(name)) for name in frame.columns)


def posterior_of(net, findings):
    weights = {name: joint_over(net, [name], findings) for name in "abc"}
    return {
        (name, state): weight / values.sum()
        for name, values in weights.items()
        for state, weight in zip(net.states(name), values, strict=True)
    }


def recorded(row, names):
    return {name: row[name] for name in names if row[name] is not None}


@needs_shared
def test_the_coffee_log():
    result = evaluate(COFFEE, DATA / "cases" / "coffee_machines.zip")
    assert (result.cases, result.cases_with_fault) == (262_144, 101_856)
    assert round(100 * result.top1, 3) == 93.306
    assert result.given == ("ls", "vp", "lo", "wv", "hp", "me", "ta")
    assert result.calibration_error < 0.002
    assert astuple(result.testing.every_test) == (7, 7, pytest.approx(result.top1))
    assert result.testing.advised.cost < 4.5
    # Stopping at 95% for "no fault" lets a few faults go, which more confidence catches.
    surer = evaluate(COFFEE, DATA / "cases" / "coffee_machines.zip", confidence=0.999).testing
    assert result.testing.advised.top1 < surer.advised.top1 == pytest.approx(0.933, abs=0.005)


@pytest.mark.parametrize("seed", range(4))
def test_scores_match_enumeration_case_by_case(seed, monkeypatch):
    monkeypatch.setattr(ranking, "_ENTRIES_AT_A_TIME", 300)
    net = machine(seed)
    frame = log_of(net, 120, seed, blanks=0.2 * (seed % 2))
    hits, losses, predictions, confusion = [], [], [], np.zeros((4, 4))
    for row in frame.iter_rows(named=True):
        posterior = posterior_of(net, recorded(row, ["age", *TESTS]))
        ranked = sorted(STATES, key=lambda fault: -posterior[fault])
        truth = recorded(row, "abc")
        losses += [-math.log(posterior[cell]) for cell in truth.items()]
        predictions += [(posterior[v, s], truth[v] == s) for v, s in STATES if v in truth]
        if present := [fault for fault in STATES if fault in truth.items()]:
            hits.append((ranked[0] in present, any(fault in present for fault in ranked[:3])))
            blamed = ranked[:1] if ranked[0] in present else present
            for fault in blamed:
                confusion[STATES.index(fault), STATES.index(ranked[0])] += 1 / len(blamed)

    result = evaluate(net, frame)
    assert result.cases_with_fault == len(hits)
    assert result.partly_known_cases == 120 - frame.drop_nulls(["a", "b", "c"]).height
    assert (result.top1, result.top3) == pytest.approx(np.mean(hits, axis=0))
    assert result.log_loss == pytest.approx(np.mean(losses))
    np.testing.assert_allclose(result.confusion.counts, confusion)
    assert [f.cases for f in result.faults] == [(frame[v] == s).sum() for v, s in STATES]
    assert [f.cases * f.top1 for f in result.faults] == pytest.approx(confusion.diagonal())
    assert sum(part.predictions for part in result.calibration) == len(predictions)
    for part in result.calibration:
        inside = [pair for pair in predictions if part.low <= pair[0] < part.high]
        assert (part.predicted, part.observed) == pytest.approx(np.mean(inside, axis=0))
    prior = posterior_of(net, {})
    cells = [cell for row in frame.iter_rows(named=True) for cell in recorded(row, "abc").items()]
    assert result.baseline.log_loss == pytest.approx(-np.log([prior[c] for c in cells]).mean())


@pytest.mark.parametrize(("seed", "confidence"), [(0, 0.8), (1, 0.8), (2, 0.95), (None, 0.7)])
def test_the_advice_is_what_diagnose_gives(seed, confidence):
    net = machine(seed or 0)
    if seed is None:  # Faults are rare, so that "no fault" ends the testing.
        net = net.edit("a", table=[[0.9, 0.1]] * 2).edit("b", table=[0.05, 0.85, 0.1])
        net, seed = net.edit("c", table=[[0.9, 0.1]] * 2), 0
    engine, frame = abduce.Engine(net), log_of(net, 40, seed, blanks=0.15)
    costs, counts, hits = [], [], []
    for row in frame.iter_rows(named=True):
        case, paid = as_case(net, recorded(row, ["age"])), []
        while step := advise(report := diagnose(engine, case), confidence).step:
            if row[step.variable] is None:
                case = case.skip(step.variable)
            else:
                case = case.observe(step.variable, row[step.variable])
                paid.append(step.cost)
        costs.append(sum(paid))
        counts.append(len(paid))
        if any(row[name] == state for name, state in STATES):
            hits.append(row[report.faults[0].variable] == report.faults[0].state)

    testing = evaluate(net, frame, confidence=confidence).testing
    assert astuple(testing.advised) == pytest.approx(
        (np.mean(costs), np.mean(counts), np.mean(hits))
    )
    done = frame.select(pl.col(TESTS).is_not_null().mean()).row(0)
    assert testing.every_test.cost == pytest.approx(np.dot(done, [0, 3, 1, 0.5]))


def test_the_advice_is_sampled_when_findings_vary_much():
    frame = log_of(COFFEE, 20_000, 0, blanks=0.3)
    whole = evaluate(COFFEE, frame, advice_cases=3**7).testing
    sampled = evaluate(COFFEE, frame, advice_cases=400)
    assert (whole.sampled_cases, sampled.testing.sampled_cases) == (None, 400)
    assert sampled.testing.advised.cost == pytest.approx(whole.advised.cost, abs=0.25)
    assert "estimated from 400 drawn cases" in repr(sampled)
    assert evaluate(COFFEE, frame, advice_cases=0).testing is None


def test_nothing_peeks():
    frame = abduce.sample(COFFEE, 2000)
    assert evaluate(COFFEE, frame) == evaluate(COFFEE, frame.drop("pw", "cb", "gw"))
    assert "fp" not in evaluate(COFFEE, frame, faults=["he", "dp"]).given
    assert evaluate(machine(0), log_of(machine(0), 50, 0), tests=["t1"]).given == ("t1",)


def test_the_same_cases_in_other_forms(tmp_path):
    frame = abduce.sample(COFFEE, 1500)
    faults = [name for name, variable in COFFEE.variables.items() if variable.role == "fault"]
    expected = evaluate(COFFEE, frame, folds=3, seed=4)
    frame.reverse().write_csv(tmp_path / "log.csv")
    assert evaluate(COFFEE, tmp_path / "log.csv", folds=3, seed=4) == expected
    merged = frame.group_by(frame.columns).len("n")
    assert evaluate(abduce.Engine(COFFEE), merged, weight="n", folds=3, seed=4) == expected
    named = [pl.when(pl.col(name) == "yes").then(pl.lit(name)) for name in faults]
    found = frame.with_columns(found=pl.concat_str(named, separator="; ", ignore_nulls=True))
    options = {"fault_column": "found", "blanks": {"found": "none"}}
    assert evaluate(COFFEE, found.drop(faults), folds=3, seed=4, **options) == expected
    assert evaluate(COFFEE, found.drop(faults), **options) == evaluate(COFFEE, frame)
    assert evaluate(COFFEE, frame, folds=3, seed=5) != expected


def test_leaving_one_out_matches_counting_by_hand():
    structure = Network([Variable("f", role="fault"), Variable("t", parents=["f"], role="test")])
    counts = Counter({("no", "a"): 5, ("no", "b"): 1, ("yes", "a"): 2, ("yes", "b"): 4})
    loss = 0
    for (fault, test), cases in counts.items():
        rest = counts - Counter([(fault, test)])
        totals = {state: rest[state, "a"] + rest[state, "b"] for state in YES_NO}
        weights = {s: (totals[s] + 1) * (rest[s, test] + 1) / (totals[s] + 2) for s in YES_NO}
        loss -= cases * math.log(weights[fault] / sum(weights.values()))
    frame = pl.DataFrame(list(counts.elements()), schema=["f", "t"], orient="row")
    result = evaluate(structure, frame, folds=12)
    assert result.log_loss == pytest.approx(loss / 12)
    assert result.log_loss > evaluate(abduce.fit(structure, frame), frame).log_loss


def test_cross_validation_with_blanks_and_a_latent_variable():
    net = machine(1)
    frame = log_of(net, 3000, 1, blanks=0.1).drop("inner")
    result = evaluate(net.edit("inner", latent=True), frame, folds=2, fixed="inner")
    assert result.log_loss == pytest.approx(evaluate(net, frame).log_loss, abs=0.01)


def test_faults_that_look_alike():
    frame = abduce.sample(COFFEE, 200)
    assert evaluate(COFFEE, frame).lookalikes == ()
    pairs = evaluate(COFFEE, frame, tests=["ls", "lo", "wv", "hp", "me"]).lookalikes
    assert {(pair.first, pair.second) for pair in pairs} == {
        ("Power supply fried", "Circuit board fried"),
        ("Heating element fried", "No modelled fault"),
    }


def test_a_fault_that_never_comes_alone_is_still_compared():
    net = Network(
        [
            Variable("leak", YES_NO, table=[0.9, 0.1], role="fault"),
            Variable("rust", YES_NO, ["leak"], [[0.9, 0.1], [0, 1]], role="fault"),
            Variable("stain", YES_NO, ["rust", "leak"], [[1, 0], [1, 0], [0.2, 0.8], [0.17, 0.83]]),
        ]
    )
    result = evaluate(net, abduce.sample(net, 50))
    assert [*map(astuple, result.lookalikes)] == [("leak", "rust", pytest.approx(0.03))]
    assert result.testing.every_test.tests == 1


EXACT = Network(
    [
        Variable("f", YES_NO, table=[0.5, 0.5], role="fault", label="\x1b[2J"),
        Variable("t", YES_NO, ["f"], np.eye(2), role="test"),
        Variable("u", YES_NO, ["f"], np.eye(2), role="test"),
    ]
)


def test_impossible_wrong_and_blank_rows(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("f,t,u\nyes,yes,yes\n,,\nyes,yes,no\nyes,no,no\nyes,yes,no\n")
    with pytest.warns(AbduceWarning, match="2 cases cannot happen.*line 4"):
        result = evaluate(EXACT, path)
    assert (result.cases, result.blank_rows, result.impossible_cases) == (4, 1, 2)
    assert result.top1 == result.top3 == 0.25
    assert result.log_loss == math.inf
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["log_loss"] is None
    assert pickle.loads(pickle.dumps(result)) == result
    assert "counted as missed: 2 cases" in repr(result)
    assert "\x1b" not in repr(result)


def test_a_log_without_faults_has_no_accuracy():
    result = evaluate(EXACT, pl.DataFrame({"f": ["no"], "t": ["no"], "u": ["no"]}))
    assert (result.top1, result.log_loss, astuple(result.testing.advised)) == (
        None,
        0,
        (1, 1, None),
    )


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"t": [1]}, {}, "no column for f.*fault column"),
        ({"f": [1]}, {}, "no column holds a finding.*t, u"),
        ({"f": [1], "t": [1]}, {"tests": "u"}, "no column for u"),
        ({"f": [], "t": []}, {}, "no cases"),
        ({"f": [1], "t": ["ye"]}, {}, "column 't'.*did you mean 'yes'"),
        ({"f": [1], "t": [1], "u": [1]}, {"folds": 2}, "1 case cannot be split into 2 folds"),
        ({"f": [1], "t": [1], "u": [1], "n": [2.5]}, {"folds": 2, "weight": "n"}, "whole weights"),
        ({"f": [1], "t": [1]}, {"folds": 1}, "folds must be a whole number, 2 or more"),
        ({"f": [1], "t": [1]}, {"confidence": 95}, "up to 1"),
        ({"f": [1], "t": [1]}, {"prior": 2}, "needs folds"),
    ],
)
def test_bad_input(columns, options, message):
    with pytest.raises(AbduceError, match=message):
        evaluate(EXACT, pl.DataFrame(columns), **options)


def test_unsuitable_models():
    frame = pl.DataFrame({"f": [1], "t": [1]})
    for model, message in [
        (abduce.FactorGraph(EXACT), "needs a Bayesian network"),
        (EXACT.edit("t", table=None), "fit it first"),
        (EXACT.edit("f", role=None), "no variable is marked as a fault"),
        (EXACT.edit("f", latent=True), "no case records the latent f"),
    ]:
        with pytest.raises(AbduceError, match=message):
            evaluate(model, frame)


def test_the_command(run, tmp_path):
    frame = abduce.sample(COFFEE, 500)
    frame.with_row_index("id").write_csv("log.csv")
    options = [
        "--folds",
        2,
        "--prior",
        0.5,
        "--observe-cost",
        "vp=4",
        "--test",
        "vp,ta",
        "--seed",
        3,
    ]
    outcome = run("evaluate", "coffee", "log.csv", *options, "--json")
    expected = evaluate(
        COFFEE, frame, folds=2, prior=0.5, observe_costs={"vp": 4}, tests=["vp", "ta"], seed=3
    )
    assert outcome.json() == expected.to_dict()
    assert "name no variable: 'id'" in outcome.err
    outcome = run("evaluate", "coffee", "log.csv", "--calibration", "a.svg", "--confusion", "b.svg")
    assert f"{evaluate(COFFEE, frame).top1:.1%}" in outcome.out
    assert "Calibration" in (tmp_path / "a.svg").read_text()
    assert "Pump dead" in (tmp_path / "b.svg").read_text()
    outcome = run("evaluate", "coffee", "absent.csv", "--confusion", "b.dot")
    assert (outcome.status, "must end in one of .svg, .png, .pdf" in outcome.err) == (2, True)


def test_arrows_learned_from_noise_score_no_better_than_guessing_once_relearned(run):
    random = np.random.default_rng(0)
    noise = pl.DataFrame(random.choice(["no", "yes"], (60, 150)))
    noise.write_csv("noise.csv")
    options = ["--fault", "column_0", "--search", "hill-climbing", "--max-parents", 1]
    learned = run("learn", "noise.csv", *options, "--folds", 4, "-o", "m.json", "--json").json()
    leaky = evaluate(abduce.load("m.json"), noise, folds=4, advice_cases=0)
    honest = learned["evaluation"]
    assert leaky.log_loss < leaky.baseline.log_loss < honest["log_loss"]
    assert (leaky.arrows_relearned, honest["arrows_relearned"]) == (False, True)


def test_an_engine_brings_its_own_limits():
    with pytest.raises(AbduceError, match="its own time_limit"):
        evaluate(abduce.Engine(COFFEE), abduce.sample(COFFEE, 10), time_limit=1)


def test_a_tangled_model_is_scored_on_complete_cases_without_its_costly_parts():
    random, names = np.random.default_rng(0), [f"t{i}" for i in range(150)]
    variables = [Variable("f", YES_NO, table=[0.5, 0.5], role="fault")]
    for place, name in enumerate(names):
        parents = ["f", *random.choice(names[:place], min(place, 4), replace=False)]
        table = random.dirichlet([1, 1], [2] * len(parents))
        variables.append(Variable(name, YES_NO, parents, table, role="test"))
    network = Network(variables)
    result = evaluate(network, abduce.sample(network, 40), advice_cases=0, time_limit=1)
    assert (result.top1, result.lookalikes, [*result.omitted]) == (1, None, ["lookalikes"])
    assert "Left out (lookalikes): an exact answer would take" in result.text()
