import io
import shutil
from pathlib import Path

import pytest

from abduce import Network, Variable, save
from abduce.diagnosis.case import Case

from support.models import YES_NO

BAD_COFFEE = Case().observe("ta", "no")
CURE = ("--symptom", "ta=no", "--service-cost", 150)


@pytest.fixture
def talk(run, monkeypatch):
    """Types some lines. Returns what was said, and the case that was saved."""

    def talk(lines, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        outcome = run("diagnose", *arguments, "--interactive", "--case", "case.json")
        assert outcome.status == 0, outcome.err
        return outcome.err, Case.load("case.json")

    return talk


def test_it_asks_the_best_question_and_stops_when_confident(talk):
    said, case = talk(["skip", "undo", "N", "", "wv=no"], "coffee", "ta=no")
    assert case == BAD_COFFEE.observe("vp", "no")
    assert "lo [no, yes] >" in said
    assert "confident of Power supply fried" in said


def test_it_stops_when_no_test_is_worth_its_cost(talk):
    said, _ = talk([], "coffee", "--test", "vp", "--observe-cost", "vp=1000")
    assert "no test is worth its cost" in said


def test_mistakes_change_nothing(talk):
    lines = ["undo", "nope", "?", "repair ta", "repair", "zz=1", "save no/such/folder", "help"]
    said, case = talk([*lines, "quit", "no"], "coffee")
    assert case == Case()
    for message in ("nothing to undo", "did you mean 'no'", "cannot be repaired", "No such file"):
        assert message in said


def test_a_repair_job_runs_to_its_cure_across_two_sittings(talk):
    _, case = talk(["done"], "coffee", "ta=no", "fp=yes", *CURE)
    assert case.repaired == ("fp",)
    said, resumed = talk(["ta=yes"], "coffee", "ta=no", "fp=yes", *CURE)
    assert resumed == case.observe("ta", "yes")
    assert "Stop: ta=no is cured" in said


def test_skipping_a_repair_declines_it(talk):
    said, case = talk(["skip"], "coffee", "ta=no", "fp=yes", *CURE)
    assert case.declined == ("fp",)
    assert "call for service" in said


def test_a_case_saved_in_format_1_resumes(talk):
    shutil.copy(Path(__file__).with_name("saved_case.json"), "case.json")
    _, case = talk(["undo"], "coffee", *CURE)
    assert str(case.events[-1]) == "repaired wr"


def test_a_state_wins_over_a_command_and_labels_stay_text(talk):
    fault = Variable("f", YES_NO, table=[0.5, 0.5], role="fault", label="\x1b[2J")
    test = Variable("t", ["skip", "run"], ["f"], [[1, 0], [0, 1]], role="test", label="\x1b[2J")
    save(Network([fault, test]), "model.json")
    said, case = talk(["skip", "undo", "/skip", "t=run"], "model.json")
    assert case == Case().skip("t").observe("t", "run")
    assert "confident of no fault" in said
    assert "\x1b" not in said
