from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from abduce import load

from support.shared import DATA, needs_shared

MODEL = """
format = 1
states = ["no", "yes"]
variables.pump = {role = "fault", table = [0.75, 0.25]}
variables.noise = {parents = "pump", table = [[0, 1], [0.5, 0.5]]}
"""


@pytest.fixture
def fit(run):
    Path("shop.toml").write_text(MODEL)
    Path("log.csv").write_text("pump,noise\nyes,0\nno,1\nno,1\nno,1\n")
    return lambda *options, cases="log.csv": run(
        "fit", "shop.toml", cases, "-o", "out.toml", *options
    )


@needs_shared
def test_from_the_real_log_to_a_diagnosis(run):
    outcome = run("fit", "coffee", DATA / "cases" / "coffee_machines.zip", "-o", "coffee.toml")
    assert outcome.out == "Learned from 262,144 cases.\nWrote coffee.toml\n"
    marginals = run("query", "coffee.toml", "hp=no", "ta=no", "--json").json()["marginals"]
    assert marginals["dp"]["yes"] == pytest.approx(0.54861233, abs=1e-8)


@pytest.mark.parametrize(
    ("options", "pump", "noise"),
    [
        ("", 2 / 6, [4 / 5, 1 / 3]),
        ("--estimate likelihood", 1 / 4, [1, 0]),
        ("--bdeu 4", 3 / 8, [4 / 5, 1 / 3]),
        ("--prior 2 --prior PUMP=5,1", 2 / 10, [5 / 7, 2 / 5]),
        ("--prior noise=1,0/0,3", 2 / 6, [3 / 4, 3 / 4]),
        ("--expert 4", 2 / 8, [1, 2 / 5]),
        ("--fixed noise --rate pump=0.01", 0.01, [1, 1 / 2]),
        ("--rate pump=no:0.9", 0.1, [4 / 5, 1 / 3]),
        ("log.csv", 3 / 10, [7 / 8, 1 / 4]),
    ],
)
def test_options(fit, options, pump, noise):
    assert fit(*options.split()).status == 0
    assert load("out.toml").table("pump")[1] == pytest.approx(pump)
    assert_allclose(load("out.toml").table("noise")[:, 1], noise)


def test_an_update_in_place(fit, run):
    assert "Rows whose zeros were overwritten" in fit().out
    assert run("fit", "out.toml", "l*.csv", "--update", "-o", "out.toml").status == 0
    assert load("out.toml").variable("pump").counts.tolist() == [6, 2]


def test_blanks_and_the_fault_column(fit):
    Path("found.csv").write_text("found,noise,n\npump,0,1\n,1,2\n,,1\nnone,0,1\n")
    options = ["--fault-column", "found", "--weight", "n"]
    assert "line 3, column 'found': it is blank" in fit(*options, cases="found.csv").err
    options += ["--blank", "not-observed", "--blank", "found=none"]
    report = fit(*options, "--json", cases="found.csv").json()
    assert (report["cases"], report["incomplete_cases"], report["em"]["converged"]) == (4, 1, True)
    assert load("out.toml").variable("pump").counts.tolist() == [4, 1]
    last = report["em"]["log_likelihoods"][-1]
    assert f"{last:.6f}" in fit(*options, "--trace", cases="found.csv").out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--prior one", "--prior needs a number where it has 'one'"),
        ("--prior 1 --bdeu 2", "only one of"),
        ("--prior pump=1 --prior pump=2", "given twice for pump"),
        ("--rate 0.1", "variable=rate"),
        ("--update", "no counts to update"),
        ("-o out.csv", "a model format's suffix"),
        ("-o nowhere/out.toml", "its folder does not exist"),
    ],
)
def test_bad_input_writes_nothing(fit, options, cause):
    outcome = fit(*options.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err
    assert not Path("out.toml").exists()
