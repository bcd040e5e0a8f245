"""predict, sample, convert, info and demo, and the command as a process."""

import os
import signal
import subprocess
import sys
import time
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path

import polars as pl
import pytest

import abduce
from abduce.cli.app import app
from abduce.diagnosis.case import Case
from abduce.runtime import progress

from support.shared import DATA, needs_shared


@needs_shared
def test_from_the_real_log_to_a_diagnosis(run):
    assert run("fit", "coffee", DATA / "cases/coffee_machines.zip", "-o", "coffee.toml").status == 0
    machines = {
        "me=yes": {"fh": 0.02966286, "wr": 0.01080014},
        "wv=yes": {"fp": 0.19943848, "dp": 0.05031929},
        "wv=no lo=yes": {"wr": 0.35840113, "dp": 0.05031929},
        "hp=no ta=no": {"dp": 0.54861233, "fp": 0.31447008},
        "hp=yes wv=yes vp=yes": {"gs": 0.04989586, "fh": 0.02966286},
    }
    for findings, expected in machines.items():
        faults = run("diagnose", "coffee.toml", *findings.split(), "--json").json()["faults"]
        assert {f["variable"]: round(f["probability"], 8) for f in faults[:2]} == expected


def test_demo(run):
    machines = run("demo", "--json").json()["machines"]
    assert [m["faults"][0]["variable"] for m in machines] == ["fh", "fp", "wr", "dp", "gs"]
    assert machines[3]["faults"][0]["probability"] == pytest.approx(0.5486, abs=0.01)
    assert "Machine D. Pump can be heard: no" in run("demo").out


def test_predict_says_what_it_used_and_counts_impossible_rows(run):
    Path("in.csv").write_text("id,holmes,watson,rain\n007,yes,,no\n,,,\n009,no,no,yes\n")
    outcome = run("predict", "wet-grass", "in.csv", "-t", "rain", "--carry", "id", "-o", "out.csv")
    assert outcome.out == "Answered 3 rows, taking as evidence holmes, watson.\n"
    answers = pl.read_csv("out.csv", schema_overrides={"id": pl.String})
    assert answers["id"][0] == "007"
    assert answers["rain=yes"].to_list() == pytest.approx([0.2 / 0.272, 0.2, 0])

    outcome = run("predict", "wet-grass", "in.csv", "-t", "sprinkler", "--given", "rain,watson")
    assert outcome.out.endswith("\n,,-inf\n")
    assert "1 row cannot happen under the model" in outcome.err
    assert "the first is line 4" in outcome.err


def test_a_failed_predict_leaves_the_old_file(run):
    Path("in.csv").write_text("holmes,watson\nyes,no\nyse,no\n")
    Path("out.csv").write_text("old")
    outcome = run("predict", "wet-grass", "in.csv", "-o", "out.csv")
    assert outcome.status == 2
    assert "in.csv: line 3, column 'holmes': no state 'yse'" in outcome.err
    assert {path.name for path in Path().iterdir()} == {"in.csv", "out.csv"}
    assert Path("out.csv").read_text() == "old"


def test_predict_can_fill_blanks(run):
    Path("in.csv").write_text("rain,note,holmes\n?,a,yes\nno,b,\n")
    assert (
        run("predict", "wet-grass", "in.csv", "--complete", "-o", "out.csv").out
        == "Filled 2 blanks.\n"
    )
    assert Path("out.csv").read_text() == "rain,note,holmes\nyes,a,yes\nno,b,no\n"


def test_sample(run):
    assert (
        run("sample", "coffee", "-n", 40, "--seed", 2, "-o", "a.parquet", "--json").json()["cases"]
        == 40
    )
    assert pl.read_parquet("a.parquet").equals(abduce.sample(abduce.example("coffee"), 40, seed=2))
    lines = run("sample", "wet-grass", "holmes=yes", "rain=no", "-n", 5).out.splitlines()
    assert [line[:11] for line in lines[1:]] == ["no,yes,yes,"] * 5


def test_sample_reports_its_progress(run):
    totals, steps = [], []
    with progress.listening(lambda _, total: totals.append(total) or nullcontext(steps.append)):
        run("sample", "coffee", "-n", 40, "-o", "a.parquet")
    assert totals == [sum(steps)] == [40]


def test_predict_does_not_write_over_its_cases(run):
    Path("in.csv").write_text("holmes\nyes\n")
    outcome = run("predict", "wet-grass", "in.csv", "-o", Path("in.csv").resolve())
    assert "would replace the cases" in outcome.err
    assert Path("in.csv").read_text() == "holmes\nyes\n"


@pytest.mark.parametrize(
    "command",
    [
        "fit coffee absent.csv -o out.toml",
        "learn absent.csv -o out.toml",
        "convert coffee out.bif",
        "predict coffee absent.csv -o out.csv",
        "sample coffee -o out.parquet",
        "draw coffee -o out.svg",
        "evaluate coffee absent.csv --confusion out.svg",
    ],
)
def test_every_command_refuses_a_bad_place_first_and_alike(run, command):
    *words, name = command.split()
    assert run(*words, f"no/{name}").err == f"error: no/{name}: its folder does not exist\n"
    Path(name).mkdir()
    assert run(*words, name).err == f"error: {name}: this is a folder\n"


@pytest.mark.parametrize("setting", ["rain=yes,no", "rain=yes:1,no:2", "rain="])
def test_an_intervention_takes_one_state(run, setting):
    assert "to one state, as in --do rain=no" in run("query", "wet-grass", "--do", setting).err


@pytest.mark.parametrize(
    ("saved", "finding"),
    [
        (Case().observe("TA", "n"), "ta=no"),
        (Case().observe("ta", {"no": 0.8, "yes": 0.1}), "ta=no:0.8,yes:0.1"),
        (Case().observe("wv", "no").repair("fp"), "wv=no"),
        (Case().observe("ta", "no").repair("fp").observe("ta", "no"), "ta=no"),
    ],
)
def test_a_finding_that_the_saved_case_holds_counts_once(run, saved, finding):
    saved.save("case.json")
    command = "diagnose", "coffee", "--case", "case.json", "--json"
    assert run(*command, finding).json() == run(*command).json()


def test_the_mower_is_marked_as_illustrative_and_can_be_repaired(run):
    assert "illustrative" in run("info", "mower").out
    cure = "--symptom", "wont_start", "--service-cost", 120, "--json"
    report = run("diagnose", "mower", "wont_start=yes", "spark=no", *cure).json()
    assert report["faults"][0]["variable"] == "coil"
    assert report["repair_plan"]["expected_cost"] < 120


def test_convert_says_what_was_lost(run):
    outcome = run("convert", "coffee", "coffee.uai")
    assert outcome.out == "Wrote coffee.uai\n"
    assert "role" in outcome.err
    assert run("convert", "coffee", "coffee.json", "--json").json()["notes"] == []
    assert abduce.load("coffee.json") == abduce.example("coffee")


def test_info(run):
    about = run("info", "coffee", "--json").json()
    assert (about["variables"], about["edges"]) == (17, 16)
    assert about["roles"]["internal"] == ["pw", "cb", "gw"]
    assert about["cost"]["feasible"]
    assert "predicted memory" in run("info", "coffee").out
    assert run("info", "coffee", "--blanket", "dp").out == "wr, cb, gw, hp\n"
    assert run("info", "coffee", "--separated", "dp", "wr").out == "d-separated\n"
    assert (
        run("info", "coffee", "--separated", "dp", "wr", "--given", "ta").out == "not d-separated\n"
    )


@pytest.mark.parametrize(
    "words", ["--blanket dp hp=no", "--blanket dp -t hp", "--separated dp wr -t hp", "--given hp"]
)
def test_info_ignores_nothing_that_it_is_given(run, words):
    assert run("info", "coffee", *words.split()).status == 2


@pytest.mark.parametrize("name", app.commands)
def test_every_command_has_help_and_json_and_no_flag_that_is_stuck_on(run, name):
    assert "--json" in run(name, "--help").out
    assert all(flag.secondary_opts for flag in app.commands[name].params if flag.default is True)


def test_version_and_help(run):
    assert run("--version").out == f"abduce {version('abduce')}\n"
    assert "diagnose" in run("--help").out == run().out


@pytest.mark.parametrize(("stream", "status"), [("stdin", 2), ("stdout", 0), ("stderr", 0)])
def test_a_standard_stream_may_be_closed(run, monkeypatch, stream, status):
    Path("in.csv").write_text("holmes\nyes\n")
    with monkeypatch.context() as patch:
        patch.setattr(sys, stream, None)
        assert run("predict", "wet-grass", "-" if stream == "stdin" else "in.csv").status == status
        getattr(sys, stream).close()


def modules_loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "abduce", *arguments]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split("|")[-1].strip() for line in report.splitlines()}


def test_quick_commands_load_no_slow_library():
    assert modules_loaded_by("--help") & {"click", "numpy", "rich"} == {"click"}
    for command in ("query", "diagnose"):
        loaded = modules_loaded_by(command, "coffee", "hp=no", "--json")
        assert loaded & {"numpy", "numba", "polars"} == {"numpy"}


def test_a_closed_pipe_is_not_a_crash():
    command = [sys.executable, "-m", "abduce", "sample", "coffee", "-n", "1000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"he,fp")
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_ctrl_c_during_a_write_leaves_only_the_old_file(tmp_path, name):
    (path := tmp_path / name).write_text("old")
    command = [sys.executable, "-m", "abduce", "sample", "coffee", "-n", str(10**9), "-o", path]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        # A test run in the background would hand down "ignore".
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(f.stat().st_size for f in tmp_path.glob(".*")):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read().strip(), process.wait()) == (b"", 130)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
