"""`abduce diagnose`."""

import io
import subprocess
import sys

import pytest

import abduce
from abduce.diagnosis import diagnose
from abduce.diagnosis.case import Case

from support.shared import DATA, needs_shared


def test_the_json_is_the_librarys_report(run):
    document = run("diagnose", "coffee", "hp=no", "ta=no", "--json").json()
    assert document == diagnose(abduce.example("coffee"), {"hp": "no", "ta": "no"}).to_dict()
    assert document["faults"][0]["probability"] == pytest.approx(0.54861233)
    assert document["explanations"][0]["faults"] == {"dp": "yes"}
    assert [len(document[part]) for part in ("faults", "explanations", "tests")] == [7, 5, 5]


def test_faults_are_printed_as_bars_with_their_labels(run):
    lines = run("diagnose", "coffee", "hp=no", "ta=no", "--top", 2).out.splitlines()
    first = lines.index("Faults") + 2
    assert lines[first].split() == ["Pump", "dead", "dp", "█" * 11, "0.5486", "0.0503"]
    assert lines[first + 2] == "  ... and 5 more"


def test_roles_and_costs_as_options(run):
    roles = "--fault", "rain,sprinkler", "--fault", "holmes=all", "--observe-cost", "WATSON=2.5"
    document = run("diagnose", "wet-grass", *roles, "--json").json()
    assert len(document["faults"]) == 4
    assert [(test["variable"], test["cost"]) for test in document["tests"]] == [("watson", 2.5)]


def test_why_and_sensitivity(run):
    arguments = "diagnose", "wet-grass", "holmes=no", "--fault", "rain,sprinkler"
    asked = "--why", "rain", "--sensitivity", "sprinkler=yes", "--top", 1
    document = run(*arguments, *asked, "--json").json()
    assert document["why"][0]["entries"][0]["bits"] is None
    [entry] = document["sensitivity"][0]["entries"]
    assert (entry["variable"], entry["value"]) in {("sprinkler", 0.1), ("holmes", 0.1)}
    assert "rules out" in run(*arguments, *asked).out


def test_a_symptom_adds_a_plan_at_the_prices_given(run):
    plan = "--symptom", "ta", "--service-cost", 150, "--repair-cost", "fp=3"
    arguments = "diagnose", "coffee", "ta=no", "fp=yes", *plan
    steps = run(*arguments, "--json").json()["repair_plan"]["sequence"]
    assert ("repair", "fp", 3) in [(s["action"], s["variable"], s["cost"]) for s in steps]
    assert "Repair plan to cure ta=no" in run(*arguments).out


def test_a_saved_case_is_reported_on_with_any_new_findings(run):
    saved = Case().observe("ta", "no").repair("fp")
    saved.save("case.json")
    document = run("diagnose", "coffee", "ta=no", "--case", "case.json", "--json").json()
    assert document == diagnose(abduce.example("coffee"), saved.observe("ta", "no")).to_dict()
    assert Case.load("case.json") == saved


def test_an_interactive_run_ends_with_the_report(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("no\n"))
    document = run("diagnose", "coffee", "ta=no", "--interactive", "--json").json()
    assert document["findings"] == {"ta": "no", "vp": "no"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["coffee", "--fault", "dp", "--test", "dp"], "both a fault and a test"),
        (["coffee", "--fault", "dpp=yes"], "did you mean 'dp'?"),
        (["coffee", "--observe-cost", "hp"], "as in hp=2.5"),
        (["coffee", "--observe-cost", "hp=nan"], "a cost must be a number"),
        (["coffee", "--why", "hp"], "hp is not a fault"),
        (["coffee", "--case", "missing.json"], "missing.json"),
        (["coffee", "--confidence", "0.9"], "goes with --interactive"),
        (["coffee", "--top", "0"], "1 or more"),
    ],
)
def test_bad_input(run, arguments, message):
    outcome = run("diagnose", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@needs_shared
def test_hepar_with_its_own_roles(run):
    path = DATA / "formats/xdsl/problog__Hepar_II.xdsl"
    document = run("diagnose", path, "ama=present", "--json").json()
    assert (document["faults"][0]["variable"], len(document["tests"])) == ("PBC", 60)


def test_one_diagnosis_imports_neither_numba_nor_polars():
    command = [sys.executable, "-X", "importtime", "-m", "abduce", "diagnose", "coffee", "ta=no"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"numba", "polars"}
