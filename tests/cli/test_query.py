import math

import pytest

import abduce
from abduce import Network, Variable


@pytest.mark.parametrize("method", ["auto", "elimination", "sum-product", "pearl"])
def test_every_exact_method_gives_the_worked_figure(run, method):
    answer = run("query", "wet-grass", "holmes=yes", "-t", "watson", "--method", method, "--json")
    assert answer.json() == {
        "marginals": {"watson": pytest.approx({"no": 0.21176471, "yes": 0.78823529})},
        "log_evidence": pytest.approx(math.log(0.272)),
        "exact": True,
    }


@pytest.mark.parametrize("method", ["loopy", "sampling"])
def test_approximate_methods_say_so(run, method):
    arguments = "query", "wet-grass", "holmes=yes", "--method", method
    assert run(*arguments).out.startswith("Approximate")
    answer = run(*arguments, "--json").json()
    assert answer["exact"] is False
    assert answer["marginals"]["watson"]["yes"] == pytest.approx(0.788, abs=0.01)


def test_text_output(run):
    assert run("query", "coffee", "hp=no", "TA=False", "-t", "dp,hp").out == (
        "Exact posterior, log evidence -2.38936\n  dp  no 0.4514  yes 0.5486\n  hp  no 1  yes 0\n"
    )


@pytest.mark.parametrize(
    ("finding", "expected"),
    [
        ("a=b=x,y", [1, 0, 0]),
        ("a=b=1:2", [0, 1, 0]),
        ("a=b=1:2,z", [0, 0.5, 0.5]),
        ("a=b=?", [0.5, 0.25, 0.25]),
        ("c=p:1,q:3", [0.25, 0.375, 0.375]),
    ],
)
def test_ways_to_write_a_finding(run, finding, expected):
    awkward = Variable("a=b", ["x,y", "1:2", "z"], table=[0.5, 0.25, 0.25])
    child = Variable("c", ["p", "q"], ["a=b"], [[1, 0], [0, 1], [0, 1]])
    abduce.save(Network([awkward, child]), "m.toml")
    marginal = run("query", "m.toml", finding, "--json").json()["marginals"]["a=b"]
    assert list(marginal.values()) == pytest.approx(expected)


def test_joint_most_probable_and_intervention(run):
    joint = run("query", "wet-grass", "holmes=yes", "-t", "rain,sprinkler", "--joint", "--json")
    assert joint.json()["joint"]["values"][0] == pytest.approx([0, 0.072 / 0.272])
    best = run("query", "wet-grass", "holmes=yes", "--most-probable", 2, "--json").json()
    assert [entry["assignment"]["rain"] for entry in best["most_probable"]] == ["yes", "no"]
    assert best["most_probable"][0]["probability"] == pytest.approx(0.18 / 0.272)
    watered = run("query", "wet-grass", "--do", "holmes=yes", "--json").json()
    assert watered["marginals"]["rain"]["yes"] == pytest.approx(0.2)


def test_trace(run):
    traced = run("query", "burglary", "M=true", "-t", "E", "--trace", "--order", "B,A")
    assert "Barren: J" in traced.out
    assert traced.out.endswith("E  false 0.9448  true 0.0552\n")
    steps = run("query", "burglary", "M=true", "-t", "E", "--order", "A,B", "--trace", "--json")
    assert [step["variable"] for step in steps.json()["trace"]["steps"]] == ["A", "B"]


def test_findings_from_a_uai_file(run, tmp_path):
    (tmp_path / "m.uai").write_text("MARKOV\n2\n2 2\n1\n2 0 1\n4\n0 3 2 2\n")
    (tmp_path / "m.uai.evid").write_text("1 1 1\n")
    answer = run("query", "m.uai", "m.uai.evid", "--json").json()
    assert answer["marginals"]["0"] == pytest.approx({"0": 0.6, "1": 0.4})
    assert answer["log_evidence"] == pytest.approx(math.log(5))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("coffee hp=yse", "no state 'yse' in hp; did you mean 'yes'?"),
        ("coffee hp", "a finding is written variable=state"),
        ("coffee hp=no hp=yes", "two different findings on hp"),
        ("coffee hp=no:x,yes:1", "likelihoods are written"),
        ("cofee", "no such file or example; did you mean 'coffee'?"),
        ("absent.bif", "absent.bif: No such file"),
        ("wet-grass rain=yes sprinkler=no watson=no", "model: rain=yes, watson=no"),
        ("coffee --method perl", "did you mean 'pearl'?"),
        ("coffee --samples 5", "--samples goes with --method sampling"),
        ("coffee --joint", "--joint needs its variables"),
        ("coffee --memory much", "memory must be an amount"),
    ],
)
def test_bad_input_is_one_line_and_status_two(run, arguments, message):
    outcome = run("query", *arguments.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
