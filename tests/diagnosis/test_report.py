"""The report as a whole: the worked examples, real models, options and bad input."""

import json
import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from msgspec.structs import astuple

import abduce
from abduce import AbduceError, Engine, ImpossibleEvidence, Network, NoisyMax, TooCostly, Variable
from abduce.diagnosis import diagnose
from abduce.diagnosis.case import Case

from support.models import YES_NO, random_factor_graph, star
from support.shared import DATA, needs_shared

COFFEE = abduce.example("coffee")


@pytest.mark.parametrize(
    ("findings", "first", "second"),
    [
        ({"me": "yes"}, ("fh", 0.02966286), ("wr", 0.01080014)),
        ({"wv": "yes"}, ("fp", 0.19943848), ("dp", 0.05031929)),
        ({"wv": "no", "lo": "yes"}, ("wr", 0.35840113), ("dp", 0.05031929)),
        ({"hp": "no", "ta": "no"}, ("dp", 0.54861233), ("fp", 0.31447008)),
        ({"hp": "yes", "wv": "yes", "vp": "yes"}, ("gs", 0.04989586), ("fh", 0.02966286)),
    ],
)
def test_the_five_coffee_machines(findings, first, second):
    report = diagnose(COFFEE, findings)
    for fault, (name, chance) in zip(report.faults, (first, second), strict=False):
        assert (fault.variable, fault.state) == (name, "yes")
        assert fault.probability == pytest.approx(chance, abs=1e-8)
        assert fault.prior == pytest.approx(COFFEE.table(name)[1])
        assert fault.label == COFFEE.variable(name).label
    assert report.conflict is None


def test_the_fault_sets_and_test_values_of_a_poor_espresso():
    report = diagnose(COFFEE, {"ta": "no"})
    assert [dict(each.faults) for each in report.explanations[:3]] == [
        {"fp": "yes"},
        {},
        {"wr": "yes"},
    ]
    assert [each.probability for each in report.explanations[:3]] == pytest.approx(
        [0.32639956, 0.18847361, 0.13406036], abs=1e-8
    )
    assert report.no_fault == pytest.approx(0.18847361, abs=1e-8)
    bits = {
        "vp": 0.976737,
        "lo": 0.921085,
        "wv": 0.392280,
        "hp": 0.313129,
        "me": 0.222533,
        "ls": 0.065912,
    }
    assert [test.variable for test in report.tests] == list(bits)
    assert [test.bits for test in report.tests] == pytest.approx(list(bits.values()), abs=1e-6)


def test_free_tests_come_first_and_the_rest_by_bits_per_cost():
    costs = {"ls": 0, "me": 0, "vp": 10, "hp": 0.5}
    tests = diagnose(COFFEE, {"ta": "no"}, observe_costs=costs).tests
    assert [(test.variable, test.cost) for test in tests] == [
        ("me", 0), ("ls", 0), ("lo", 1), ("hp", 0.5), ("wv", 1), ("vp", 10),
    ]  # fmt: skip


def test_a_focus_narrows_the_test_values_but_not_the_faults():
    report = diagnose(COFFEE, {"ta": "no"}, focus="DP")
    assert report.tests[0].variable == "hp"
    assert report.tests[0].outcomes[0].leader.variable == "dp"
    assert len(report.faults) == 7


def test_options_replace_the_models_roles():
    report = diagnose(COFFEE, {"ta": "no"}, faults={"pw": False, "dp": None}, tests=["vp", "fp"])
    assert [(fault.variable, fault.state) for fault in report.faults] == [
        ("pw", "no"),
        ("dp", "yes"),
    ]
    assert report.faults[0].label == "Power supply works: no"
    assert {test.variable for test in report.tests} == {"vp", "fp"}


def test_without_named_tests_the_other_variables_are_tests():
    report = diagnose(star(3), {"t0": "yes"}, faults="cause")
    assert [test.variable for test in report.tests] == ["t1", "t2"]


def test_a_case_leaves_out_skipped_tests_and_follows_repairs():
    case = Case().observe("ta", "no").skip("VP")
    assert [test.variable for test in diagnose(COFFEE, case).tests] == [
        "lo",
        "wv",
        "hp",
        "me",
        "ls",
    ]
    report = diagnose(COFFEE, case.repair("fp"))
    assert report.fault("fp").probability == 0
    assert report.fault("wr").probability == pytest.approx(
        diagnose(COFFEE, case).fault("wr").probability
    )
    assert "ta" in [test.variable for test in report.tests]
    assert report.why("wr")[0].bits > 0


def test_a_fault_named_by_an_option_can_be_repaired():
    case = Case().observe("t0", "yes").repair("cause")
    assert diagnose(star(2), case, faults="cause").faults[0].probability == 0


def test_a_report_is_plain_data_immutable_and_picklable():
    report = diagnose(COFFEE, {"hp": "no", "wv": {"no": 0.8, "yes": 0.1}})
    copy = pickle.loads(pickle.dumps(report))
    document = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert document == copy.to_dict() == pickle.loads(pickle.dumps(report)).to_dict()
    assert document["tests"][0].keys() >= {"variable", "bits", "cost", "outcomes"}
    assert "wv" in [test["variable"] for test in document["tests"]]
    with pytest.raises(FrozenInstanceError):
        report.faults = ()


def test_a_label_cannot_drive_the_terminal():
    network = COFFEE.edit("dp", label="Pump\x1b[2J").edit("hp", label="Hum\x07")
    report = diagnose(network, {"ta": "no", "lo": "yes", "vp": "no"})
    printed = f"{report}{report.faults}{report.explanations}{report.tests}{report.why('dp')}"
    assert "Pump\\x1b[2J" in printed
    assert not {"\x1b", "\x07"} & set(printed)


def test_a_part_that_is_too_costly_leaves_the_others():
    faults = [Variable(f"f{i}", YES_NO, table=[0.9, 0.1], role="fault") for i in range(30)]
    rows = [[0.9, 0.1], [0.2, 0.8]]
    tests = [Variable(f"t{i}", YES_NO, [f"f{i}"], rows, role="test") for i in range(30)]
    report = diagnose(Engine(Network(faults + tests), memory=60_000), {"t3": "yes"})
    with pytest.raises(TooCostly):
        report.tests  # noqa: B018
    document = report.to_dict()
    assert list(document["omitted"]) == ["tests"]
    assert document["tests"] is None
    assert document["faults"][0]["probability"] == pytest.approx(8 / 17)
    assert document["explanations"][1]["faults"] == {"f3": "yes"}
    assert "Left out (tests)" in report.text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"faults": ["dpp"]}, "did you mean 'dp'"),
        ({"faults": {"dp": "maybe"}}, "no state 'maybe' in dp"),
        ({"faults": []}, "--fault"),
        ({"faults": "dp", "tests": "dp"}, "both a fault and a test"),
        ({"focus": "hp"}, "hp is not a fault"),
        ({"focus": []}, "at least one fault"),
        ({"observe_costs": {"hp": -1}}, "hp: a cost must be"),
        ({"repair_costs": [1]}, "map variables to prices"),
        ({"service_cost": 5}, "needs a symptom"),
        ({"explanations": 0}, "number of explanations"),
        ({"draws": 3}, "number of draws"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(AbduceError, match=message):
        diagnose(COFFEE, **options)


def test_models_and_findings_that_cannot_be_diagnosed():
    with pytest.raises(AbduceError, match=r'role = "fault".*--fault'):
        diagnose(star(2))
    with pytest.raises(AbduceError, match="needs a Bayesian network"):
        diagnose(random_factor_graph(0))
    with pytest.raises(AbduceError, match="which states of size are faulty"):
        diagnose(Network([Variable("size", ["ok", "big"], table=[0.5, 0.5])]), faults="size")
    with pytest.raises(ImpossibleEvidence):
        diagnose(abduce.example("wet-grass"), {"rain": "yes", "holmes": "no"}, faults="rain")
    with pytest.raises(AbduceError, match="'no' is not a faulty state of dp"):
        diagnose(COFFEE).why("dp", False)


def information_by_joints(engine, test, faults, findings):
    bits = 0
    for fault in faults:
        joint = engine.joint([test, fault], findings).values
        apart = np.outer(joint.sum(axis=1), joint.sum(axis=0))
        bits += np.sum(joint[joint > 0] * np.log2(joint[joint > 0] / apart[joint > 0]))
    return bits


def test_tests_that_together_would_tie_all_the_faults_are_ranked_singly():
    rng = np.random.default_rng(0)
    names = [f"f{i}" for i in range(50)]
    variables = [Variable(name, YES_NO, table=[0.97, 0.03], role="fault") for name in names]
    for i in range(90):
        causes = {str(name): rng.uniform(0.2, 0.9) for name in rng.choice(names, 6, replace=False)}
        variables.append(Variable(f"t{i}", YES_NO, causes, NoisyMax(causes, 0.01), role="test"))
    engine, findings = Engine(Network(variables)), {"t0": "yes", "t1": "no"}
    best = diagnose(engine, findings).tests[0]
    assert best.bits == pytest.approx(information_by_joints(engine, best.variable, names, findings))


@needs_shared
def test_hepar_straight_from_its_file():
    engine = Engine(abduce.load(DATA / "formats/xdsl/problog__Hepar_II.xdsl"))
    findings = {"sex": "female", "ama": "present", "itching": "present", "bilirubin": "a19_7"}
    report = diagnose(engine, findings)
    assert (len(report.faults), len(report.tests), report.omitted) == (11, 57, {})
    assert astuple(report.faults[0])[:3] == (
        "PBC",
        "present",
        engine.marginals(findings)["PBC"]["present"],
    )
    assert report.fault("Cirrhosis", "compensate").label == "Cirrhosis: compensate"
    assert report.explanations[0].faults == {"PBC": "present"}
    assert report.why()[0].variable == "ama"
    faults = {fault.variable for fault in report.faults}
    for test in report.tests[0], report.tests[20]:
        assert test.bits == pytest.approx(
            information_by_joints(engine, test.variable, faults, findings)
        )


@needs_shared
def test_pathfinder_with_its_root_as_the_fault():
    engine = Engine(abduce.load(DATA / "networks/pathfinder.bif.gz"))
    report = diagnose(engine, faults={"Fault": "all"})
    assert (len(report.faults), len(report.tests), report.no_fault) == (63, 108, 0)
    assert report.explanations[0].faults == {"Fault": report.faults[0].state}
    for test in report.tests[0], report.tests[50]:
        assert test.bits == pytest.approx(
            information_by_joints(engine, test.variable, ["Fault"], {})
        )


def test_where_nothing_names_a_test_all_that_could_be_one_are():
    learned = abduce.learn(abduce.sample(abduce.example("wet-grass"), 500), faults="sprinkler")
    assert {test.variable for test in diagnose(learned).tests} == {"rain", "watson", "holmes"}
    hidden = learned.edit("rain", latent=True).edit("watson", role="internal")
    assert [test.variable for test in diagnose(hidden).tests] == ["holmes"]
    assert [test.variable for test in diagnose(learned.edit("rain", role="test")).tests] == ["rain"]
    assert not diagnose(learned, tests=[]).tests


def test_the_findings_of_a_report_can_be_given_again():
    coffee = abduce.example("coffee")
    report = diagnose(coffee, {"ta": False, "hp": {"no": 1 / 3, "yes": 0.1}, "ls": {"no", "yes"}})
    assert diagnose(coffee, report.findings).to_dict() == report.to_dict()
    assert report.to_dict()["findings"]["ls"] == ["no", "yes"]
