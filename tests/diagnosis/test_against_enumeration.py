"""Each part of the report against the whole joint distribution of small random models."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from msgspec.structs import astuple

from abduce import Engine, Network, NoisyMax, Variable
from abduce.diagnosis import diagnose
from abduce.diagnosis.information import Information

from support.enumeration import joint_over, joint_weights
from support.models import YES_NO, random_findings, random_network, random_rows, star

SEEDS = range(40)


def random_problem(seed):
    """A random network with random roles, and findings that are possible."""
    network, rng = random_network(seed), np.random.default_rng([seed, 2])
    variables = []
    for position, variable in enumerate(network.variables.values()):
        if position == 0 or rng.random() < 0.35:
            faulty = rng.choice(variable.states, rng.integers(1, 3))
            variables.append(replace(variable, role="fault", faulty=sorted(set(faulty))))
        else:
            variables.append(replace(variable, role="test"))
    tries = (random_findings(network, 100 * seed + n) for n in range(100))
    return Network(variables), next(f for f in tries if joint_weights(network, f).any())


def with_role(network, role):
    return [variable for variable in network.variables.values() if variable.role == role]


def engine_for(network, seed):
    """Some seeds take the compiled path."""
    return Engine(network).compile() if seed % 3 == 0 else Engine(network)


def entropy(weights):
    chances = weights[weights > 0] / weights.sum()
    return -np.sum(chances * np.log2(chances))


def information(network, test, findings):
    joints = [joint_over(network, [test, f.name], findings) for f in with_role(network, "fault")]
    return sum(entropy(j.sum(axis=0)) + entropy(j.sum(axis=1)) - entropy(j) for j in joints)


def odds_of(network, fault, findings):
    """The weights of the fault and of its absence."""
    weights = joint_over(network, [fault.variable], findings)
    is_it = np.array(network.states(fault.variable)) == fault.state
    return np.array([weights[is_it].sum(), weights[~is_it].sum()])


def chance_of(network, fault, findings):
    weights = odds_of(network, fault, findings)
    return weights[0] / weights.sum()


@pytest.mark.parametrize("seed", SEEDS)
def test_information_values_and_outcomes(seed):
    network, findings = random_problem(seed)
    report = diagnose(engine_for(network, seed), findings)
    left = {t.name for t in with_role(network, "test") if not isinstance(findings.get(t.name), str)}
    assert {test.variable for test in report.tests} == left
    assert sorted(report.tests, key=lambda test: -test.bits) == list(report.tests)
    for test in report.tests:
        assert test.bits == pytest.approx(information(network, test.variable, findings), abs=1e-11)
        weights = joint_over(network, [test.variable], findings)
        assert [o.probability for o in test.outcomes] == pytest.approx(weights / weights.sum())
        for outcome in filter(lambda outcome: outcome.probability, test.outcomes):
            then = findings | {test.variable: outcome.state}
            best = max(chance_of(network, fault, then) for fault in report.faults)
            if outcome.leader is None:
                assert best == 0
            else:
                assert outcome.leader.probability == pytest.approx(best)
                assert chance_of(network, outcome.leader, then) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(20))
def test_information_values_of_many_cases_at_once(seed):
    network, rng = random_problem(seed)[0], np.random.default_rng(seed)
    faults, tests = with_role(network, "fault"), with_role(network, "test")
    if not tests:
        return
    codes = np.array([rng.integers(-3, len(test.states), 6) for test in tests]).clip(-1)
    names = [test.name for test in tests]
    bits = Information(engine_for(network, seed), faults, tests, names).bits(codes)
    for case, found in zip(codes.T, bits.T, strict=True):
        findings = {t.name: t.states[c] for t, c in zip(tests, case, strict=True) if c >= 0}
        is_possible = joint_weights(network, findings).any()
        expected = [information(network, name, findings) if is_possible else 0 for name in names]
        assert found == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("seed", SEEDS)
def test_sets_of_faults(seed):
    network, findings = random_problem(seed)
    faults, expected = with_role(network, "fault"), Counter()
    joint = joint_over(network, [fault.name for fault in faults], findings)
    for codes, weight in np.ndenumerate(joint / joint.sum()):
        states = [(f, f.states[code]) for f, code in zip(faults, codes, strict=True)]
        expected[frozenset((f.name, state) for f, state in states if state in f.faulty)] += weight
    report = diagnose(engine_for(network, seed), findings, explanations=4)
    best = [chance for _, chance in (+expected).most_common(4)]
    assert [each.probability for each in report.explanations] == pytest.approx(best)
    for each in report.explanations:
        assert each.probability == pytest.approx(expected[frozenset(each.faults.items())])
    assert report.no_fault == pytest.approx(expected[frozenset()])


def weight_of_evidence(network, fault, before, after):
    """Zero where the findings before had settled the matter."""
    odds = odds_of(network, fault, before)
    with np.errstate(divide="ignore"):
        return -np.diff(np.log2(odds_of(network, fault, after) / odds))[0] if odds.all() else 0


@pytest.mark.parametrize("seed", SEEDS)
def test_weights_of_evidence(seed):
    network, findings = random_problem(seed)
    report = diagnose(engine_for(network, seed), findings)
    for fault in report.faults[:2]:
        reasons = report.why(fault)
        assert {reason.variable for reason in reasons} == findings.keys()
        for name, _, bits, bits_alone, _ in map(astuple, reasons):
            others = {key: value for key, value in findings.items() if key != name}
            given_others = weight_of_evidence(network, fault, others, findings)
            alone = weight_of_evidence(network, fault, {}, {name: findings[name]})
            assert (bits, bits_alone) == pytest.approx((given_others, alone), abs=1e-9)


def test_weights_of_evidence_where_the_probabilities_underflow():
    findings = {f"t{i}": "no" for i in range(300)}
    report = diagnose(star(300), findings, faults="cause")
    assert report.faults[0].probability == 0
    assert [reason.bits for reason in report.why()] == pytest.approx([-np.log2(99)] * 300)


def with_entry(network, entry, value):
    """The network with one entry changed, and the rest of its row in proportion."""
    variable = network.variable(entry.variable)
    code = variable.states.index(entry.state)
    row = tuple(network.states(parent).index(state) for parent, state in entry.given.items())

    def changed(rows):
        rows = np.array(rows)
        assert rows[row][code] == entry.value
        rows[row] *= (1 - value) / (1 - entry.value)
        rows[row][code] = value
        return rows

    if not isinstance(table := variable.table, NoisyMax):
        return network.edit(variable.name, table=changed(table))
    if not entry.given:
        return network.edit(variable.name, table=replace(table, leak=changed(table.leak)))
    causes = {c: changed(rows) if c in entry.given else rows for c, rows in table.causes.items()}
    return network.edit(variable.name, table=replace(table, causes=causes))


def assert_matches_finite_differences(network, findings, fault, entries):
    def chance(entry, value):
        return chance_of(with_entry(network, entry, value), fault, findings)

    for entry in entries:
        slope = (chance(entry, entry.value + 1e-6) - chance(entry, entry.value - 1e-6)) / 2e-6
        assert entry.derivative == pytest.approx(slope, rel=1e-5, abs=1e-8)
        assert entry.if_doubled == pytest.approx(chance(entry, 2 * entry.value / (1 + entry.value)))
    sizes = [abs(entry.derivative) * entry.value * (1 - entry.value) for entry in entries]
    assert sizes == pytest.approx(sorted(sizes, reverse=True))


@pytest.mark.parametrize("seed", SEEDS)
def test_sensitivities(seed):
    network, findings = random_problem(seed)
    report = diagnose(network, findings)
    fault = min(report.faults, key=lambda fault: abs(fault.probability - 0.5))
    entries = report.sensitivity(fault, count=5)
    assert bool(entries) == odds_of(network, fault, findings).all()
    assert entries == report.sensitivity(fault, count=1000)[:5]
    assert_matches_finite_differences(network, findings, fault, entries)


def test_sensitivity_to_every_noisy_max_parameter():
    rng = np.random.default_rng(0)
    causes = {name: random_rows(rng, (2, 3), zeros=0) for name in "ab"}
    noisy = NoisyMax(causes, random_rows(rng, 3, zeros=0), order=["y", "x", "z"])
    network = Network(
        [
            Variable("a", YES_NO, table=[0.7, 0.3], role="fault"),
            Variable("b", YES_NO, table=[0.4, 0.6]),
            Variable("effect", ["x", "y", "z"], ["a", "b"], noisy),
        ]
    )
    findings = {"effect": {"x": 1, "y": 0.2, "z": 0.5}}
    report = diagnose(network, findings)
    entries = report.sensitivity(count=100)
    assert len(entries) == 1 + 1 + 6 + 6 + 3
    assert_matches_finite_differences(network, findings, report.faults[0], entries)
