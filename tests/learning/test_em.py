import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from abduce import AbduceError, AbduceWarning, Engine, Network, NoisyMax, Variable, load, sample
from abduce.learning import Expert, fit

from support.enumeration import joint_over
from support.models import YES_NO, random_network
from support.shared import DATA, needs_shared

PAIR = Network([Variable("a", YES_NO), Variable("b", YES_NO, ["a"])])


def with_blanks(frame, share, seed=0):
    rng = np.random.default_rng(seed)
    kept = {name: pl.Series(rng.random(len(frame)) >= share) for name in frame.columns}
    return frame.select(pl.when(where).then(name).alias(name) for name, where in kept.items())


def structure_of(network):
    return Network(Variable(v.name, v.states, v.parents) for v in network.variables.values())


def assert_never_falls(report):
    objectives = np.array(report.em.objectives)
    assert (np.diff(objectives) >= -1e-12 * (1 + np.abs(objectives[1:]))).all()


def test_a_blank_child_gives_the_closed_form():
    log = pd.DataFrame({"a": [0, 0, 0, 1, 1, 1, 1], "b": [0, 1, None, 1, 1, 0, None]})
    assert log["b"].dtype == float
    fitted = fit(PAIR, log, estimate="likelihood", tolerance=1e-12)
    assert_allclose(fitted.table("a"), [3 / 7, 4 / 7])
    assert_allclose(fitted.table("b"), [[1 / 2, 1 / 2], [1 / 3, 2 / 3]])
    assert [v.expected_counts for v in fitted.variables.values()] == [False, True]
    report = pickle.loads(pickle.dumps(fitted.fit_report))
    assert (report.cases, report.incomplete_cases, report.em.converged) == (7, 2, True)
    assert report.em.log_likelihoods[-1] == pytest.approx(np.log(3**3 * 4**4 / 7**7 / 27))
    assert json.loads(json.dumps(report.to_dict()))["em"]["iterations"] == report.em.iterations


@pytest.mark.parametrize("estimate", ["mean", "mode", "likelihood"])
@pytest.mark.parametrize("seed", range(6))
def test_the_objective_never_falls_and_ends_at_a_fixed_point(seed, estimate):
    truth = random_network(seed, most_variables=6)
    log = with_blanks(sample(truth, 60, seed=seed), 0.3, seed)
    options = {"prior": 1.5, "blanks": "not observed"}
    fitted = fit(truth, log, estimate=estimate, **options)
    assert_never_falls(fitted.fit_report)
    cases = [{k: v for k, v in row.items() if v is not None} for row in log.iter_rows(named=True)]
    for name, variable in fitted.variables.items():
        joints = [joint_over(fitted, [*variable.parents, name], case) for case in cases if case]
        assert_allclose(variable.counts, sum(joint / joint.sum() for joint in joints), atol=1e-3)
    log_likelihood = sum(np.log(joint.sum()) for joint in joints)
    assert fitted.fit_report.em.log_likelihoods[-1] == pytest.approx(log_likelihood, abs=1e-3)


@needs_shared
def test_the_generating_tables_are_recovered_from_30_percent_blanks():
    truth = load(DATA / "networks" / "alarm.bif.gz")
    fitted = fit(structure_of(truth), with_blanks(sample(truth, 30_000, seed=1), 0.3))
    assert fitted.fit_report.em.converged
    assert_never_falls(fitted.fit_report)
    for name, variable in fitted.variables.items():
        cases = variable.counts.sum(axis=-1, keepdims=True)
        assert (np.abs(variable.table - truth.table(name)) < 5 / np.sqrt(1 + cases)).all()


@needs_shared
def test_the_child_samples(tmp_path):
    truth = load(DATA / "networks" / "child.bif.gz")
    header, rows = (
        (DATA / "cases" / f"Child_data_na_5000.{suffix}").read_text().splitlines()
        for suffix in ("header", "data")
    )
    names = header[0].split()
    columns = zip(names, zip(*map(str.split, rows), strict=True), strict=True)
    log = {n: [c if c == "?" else truth.states(n)[int(c)] for c in cells] for n, cells in columns}
    pl.DataFrame(log).write_csv(path := tmp_path / "child.csv")
    fitted = fit(structure_of(truth), path)
    report = fitted.fit_report
    assert (report.cases, report.em.converged) == (5000, True)
    assert_never_falls(report)
    learned, true = (Engine(n).predict(path)["log_evidence"].sum() for n in (fitted, truth))
    assert learned == pytest.approx(report.em.log_likelihoods[-1], abs=0.01)
    assert true < learned < true + 230  # Twice the gain is about the 230 free parameters.


def classes():
    tests = [Variable(f"t{i}", YES_NO, ["kind"], [[0.9, 0.1], [0.2, 0.8]]) for i in range(4)]
    return Network([Variable("kind", YES_NO, table=[0.7, 0.3]), *tests])


def test_a_latent_variable_is_found_by_seeded_restarts():
    log, structure = sample(classes(), 20_000, seed=0).drop("kind"), structure_of(classes())
    fitted = fit(structure, log, latent="kind", seed=3)
    assert fitted == fit(structure.edit("kind", latent=True), log, seed=3)
    course = fitted.fit_report.em
    assert (len(course.restarts), course.objectives[-1]) == (5, max(course.restarts))
    assert course != fit(structure, log, latent="kind", seed=4).fit_report.em
    order = np.argsort(-fitted.table("kind"))
    assert_allclose(fitted.table("kind")[order], [0.7, 0.3], atol=0.02)
    assert_allclose(fitted.table("t0")[order], classes().table("t0"), atol=0.02)
    with pytest.raises(AbduceError, match=r"no column for kind.*latent"):
        fit(structure, log)


@pytest.mark.parametrize("seed", range(4))
def test_given_tables_keep_a_latent_variables_meaning_and_can_be_fixed(seed):
    log = sample(classes(), 5000, seed=0)
    with pytest.warns(AbduceWarning, match="ignored .*'kind'"):
        fitted = fit(classes(), log, latent="kind", fixed=["t1"], seed=seed)
    assert_allclose(fitted.table("kind"), [0.7, 0.3], atol=0.03)
    assert fitted.variable("t1") == classes().variable("t1")


def test_leaps_speed_up_a_crawl():
    """With one child in a thousand recorded, plain EM gains a thousandth of the gap a step."""
    log = pl.DataFrame({"a": [1, 1, 1], "b": [0, 1, None], "n": [1, 3, 4000]})
    fitted = fit(PAIR, log, weight="n", prior=0, tolerance=1e-10, max_iterations=300)
    assert_allclose(fitted.table("b")[1], [0.25, 0.75], atol=1e-6)
    assert_never_falls(fitted.fit_report)


def test_a_noisy_or_is_learned_through_blanks():
    causes = [Variable(name, YES_NO, table=[0.7, 0.3]) for name in "abc"]
    effect = Variable("e", YES_NO, ["a", "b", "c"], NoisyMax({"a": 0.9, "b": 0.5, "c": 0.2}, 0.05))
    truth = Network([*causes, effect])
    guess = truth.edit("e", table=NoisyMax(dict.fromkeys("abc", 0.5)))
    fitted = fit(guess, with_blanks(sample(truth, 40_000, seed=0), 0.3))
    assert_never_falls(fitted.fit_report)
    assert isinstance(fitted.variable("e").table, NoisyMax)
    assert_allclose(fitted.table("e"), truth.table("e"), atol=0.02)


def test_cases_that_break_a_rule_are_reported_and_still_count():
    network = Network(
        [
            Variable("a", YES_NO),
            Variable("b", YES_NO, ["a"], np.eye(2), deterministic=True),
            Variable("c", YES_NO, ["b"]),
        ]
    )
    log = pl.DataFrame({"a": [0, 0, None, 1], "b": [1, 0, 1, None], "c": [None, 0, 1, 0]})
    fitted = fit(network, log)
    assert fitted.fit_report.contradictions == {"b": 1}
    assert_allclose(fitted.variable("a").counts, [2, 2])
    assert fitted.fit_report.em.log_likelihoods[-1] == pytest.approx(np.log(0.5**4 * 2 / 3 / 4))
    assert_never_falls(fit(network.edit("a", table=[1, 0]), log, prior={"a": Expert(2)}).fit_report)


def test_a_few_blanks_are_cheap_in_a_network_too_wide_for_inference():
    rng, names = np.random.default_rng(0), [f"x{i}" for i in range(150)]
    parents = [[names[p] for p in rng.permutation(i)[:4]] for i in range(150)]
    network = Network(Variable(n, YES_NO, p) for n, p in zip(names, parents, strict=True))
    log = rng.integers(2, size=(15, 150)).astype(float)
    log[np.arange(150) % 15, np.arange(150)] = np.nan
    fitted = fit(network, log, tolerance=0.02, blanks="not observed")
    assert_never_falls(fitted.fit_report)
    assert_allclose([v.counts.sum() for v in fitted.variables.values()], 15)


def test_stopping_early_is_reported():
    log = pl.DataFrame({"a": [0, None, 1, 1], "b": [0, 1, 1, None]})
    with pytest.warns(AbduceWarning, match="had not converged after 2 iterations"):
        report = fit(PAIR, log, max_iterations=2).fit_report
    assert "EM had not converged after 2 iterations" in repr(report)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"restarts": 0}, "restarts must be a whole number"),
        ({"tolerance": -1}, "tolerance must be a number"),
        ({"max_iterations": 0.5}, "iterations must be a whole number"),
        ({"fixed": "a"}, "no table to hold fixed for a"),
        ({"latent": "z"}, "latent: no variable 'z'"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(AbduceError, match=cause):
        fit(PAIR, pl.DataFrame({"a": [0], "b": [0]}), **options)
