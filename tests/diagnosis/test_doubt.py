"""Reasons in words, conflicting findings and credible intervals."""

import json
from dataclasses import replace

import numpy as np
import pytest
from msgspec.structs import astuple

import abduce
from abduce import Engine, Network, NoisyMax, TooCostly, Variable
from abduce.diagnosis import diagnose
from abduce.diagnosis.case import Case

from support.enumeration import joint_weights
from support.models import YES_NO, star

COFFEE = abduce.example("coffee")


def test_reasons_are_sentences_made_from_the_labels():
    reasons = diagnose(COFFEE, {"hp": "no", "ta": "no", "wv": "no"}).why("dp")
    assert [reason.variable for reason in reasons] == ["hp", "ta", "wv"]
    assert reasons[0].sentence == (
        '"Pump can be heard: no" speaks strongly for "Pump dead": '
        "it is 10 times likelier with it than without."
    )
    assert 'speaks weakly against "Pump dead"' in reasons[-1].sentence


def test_a_finding_that_another_makes_redundant_keeps_its_own_weight():
    findings = {"holmes": "no", "watson": "no"}
    reasons = diagnose(abduce.example("wet-grass"), findings, faults="rain").why()
    assert [(reason.bits, reason.bits_alone) for reason in reasons] == [(0, -np.inf)] * 2
    assert "but by itself rules out" in reasons[0].sentence
    assert json.dumps(reasons[0].to_dict(), allow_nan=False)


def test_conflicting_findings_name_the_likeliest_misreading():
    findings = {"lo": "no", "vp": "yes", "me": "yes", "ta": "yes", "hp": "yes"}
    conflict = diagnose(COFFEE, findings).conflict
    others = {name: state for name, state in findings.items() if name != "lo"}
    chance = joint_weights(COFFEE, findings).sum() / joint_weights(COFFEE, others).sum()
    assert astuple(conflict.misreading)[:4] == ("lo", "no", pytest.approx(chance), "yes")
    assert conflict.bits == pytest.approx(
        np.log2(joint_weights(COFFEE, {"lo": "no"}).sum() / chance)
    )
    assert '"Power light is on: no"' in conflict.sentence


def test_many_findings_that_agree_do_not_hide_one_that_does_not():
    findings = {f"t{i}": "yes" for i in range(20)}
    network = star(20, accuracy=0.9999)
    assert diagnose(network, findings, faults="cause").conflict is None
    report = diagnose(network, findings | {"t7": {"no": 5, "yes": 0}}, faults="cause")
    assert astuple(report.conflict.misreading)[:4] == (
        "t7",
        "no:5,yes:0",
        pytest.approx(1e-4),
        "yes",
    )


def test_a_rare_finding_is_not_a_conflict_and_is_not_blamed_for_one():
    network = star(3, accuracy=0.999).with_variables(Variable("rare", YES_NO, table=[1, 1e-9]))
    findings = {"rare": "yes", "t0": "yes", "t1": "yes"}
    assert diagnose(network, findings, faults="cause").conflict is None
    conflict = diagnose(network, findings | {"t2": "no"}, faults="cause").conflict
    assert conflict.misreading.variable == "t2"


def learned_from(rng, cases):
    """A network whose tables are drawn from the prior, and one learned from its complete cases."""
    parents = {"a": [], "b": ["a"], "x": ["a", "b"], "y": ["b"]}
    true = Network(
        Variable(name, YES_NO, its, rng.dirichlet([1, 1], (2,) * len(its)))
        for name, its in parents.items()
    )
    tally = rng.multinomial(cases, joint_weights(true).ravel()).reshape(2, 2, 2, 2)
    variables = []
    for name, its in parents.items():
        counts = np.einsum(f"abxy->{''.join(its)}{name}", tally)
        table = (counts + 1) / (counts + 1).sum(axis=-1, keepdims=True)
        variables.append(Variable(name, YES_NO, its, table, counts=counts, prior=1))
    return true, Network(variables)


def test_intervals_cover_the_truth_95_times_in_100():
    rng, findings, covered = np.random.default_rng(0), {"x": "yes", "y": "no"}, []
    for seed in range(400):
        true, learned = learned_from(rng, 60)
        truth = joint_weights(true, findings)
        [interval] = diagnose(learned, findings, faults="b", draws=400, seed=seed).intervals
        covered.append(interval.low <= truth[:, 1].sum() / truth.sum() <= interval.high)
    assert 0.92 <= np.mean(covered) <= 0.975


def test_the_interval_of_a_root_is_that_of_its_beta_distribution():
    fault = Variable("f", YES_NO, table=[0.9, 0.1], role="fault", counts=[8, 0], prior=1)
    [interval] = diagnose(Network([fault]), draws=200_000).intervals
    # Beta(1, 9) has the distribution function 1 - (1 - x)^9.
    expected = 1 - np.array([0.975, 0.025]) ** (1 / 9)
    assert (interval.low, interval.high) == pytest.approx(expected, rel=0.04)


def test_a_tiny_prior_without_cases_leaves_the_whole_range_open():
    fault = Variable("f", YES_NO, table=[0.5, 0.5], role="fault", counts=[0, 0], prior=1e-4)
    test = Variable("t", YES_NO, ["f"], [[0.5, 0.5]] * 2, counts=[[0, 0]] * 2, prior=1e-4)
    [interval] = diagnose(Network([fault, test]), {"t": "yes"}).intervals
    assert (interval.low, interval.high) == pytest.approx((0, 1))


def test_a_fitted_model_has_seeded_intervals_that_narrow_with_more_cases():
    findings, widths = {"hp": "no", "ta": "no", "he": "no"}, []
    for cases in 500, 50_000:
        fitted = abduce.fit(COFFEE, abduce.sample(COFFEE, cases, seed=0))
        report = diagnose(fitted, findings)
        assert report.intervals == diagnose(Engine(fitted, threads=1), findings).intervals
        assert report.intervals != diagnose(fitted, findings, seed=1).intervals
        for fault, interval in zip(report.faults, report.intervals, strict=True):
            assert (fault.variable, fault.state) == (interval.variable, interval.state)
            assert interval.low <= fault.probability <= interval.high
        widths.append(report.intervals[0].high - report.intervals[0].low)
    assert widths[1] == pytest.approx(widths[0] / 10, rel=0.5)
    assert "95% interval" in report.text()


def test_intervals_are_withheld_where_the_counts_would_overstate_certainty():
    _, learned = learned_from(np.random.default_rng(0), 50)
    from_blanks = learned.with_variables(replace(learned.variable("x"), expected_counts=True))
    report = diagnose(from_blanks, {"x": "yes"}, faults="b")
    assert report.intervals is None
    assert "counts of x come from cases with blanks" in report.omitted["intervals"]
    assert diagnose(from_blanks, {"y": "yes"}, faults="b").intervals is not None
    repaired = Case().observe("y", "yes").repair("b")
    assert "repaired" in diagnose(learned, repaired, faults="b").omitted["intervals"]
    assert (diagnose(COFFEE).intervals, diagnose(COFFEE).omitted) == (None, {})


def test_intervals_are_withheld_for_a_learned_noisy_or():
    fault = Variable("f", YES_NO, table=[0.7, 0.3], role="fault")
    true = Network([fault, Variable("t", YES_NO, ["f"], NoisyMax({"f": 0.8}, 0.1))])
    report = diagnose(abduce.fit(true, abduce.sample(true, 100, seed=0)), {"t": "yes"})
    assert report.intervals is None
    assert "overstate" in report.omitted["intervals"]


def test_too_many_draws_are_refused_before_they_are_made():
    _, learned = learned_from(np.random.default_rng(0), 50)
    with pytest.raises(TooCostly, match="draws of the tables would take"):
        diagnose(learned, faults="b", draws=10**13).intervals  # noqa: B018
