import multiprocessing
import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import abduce
from abduce import AbduceError, AbduceWarning, Engine, Network, Variable, example, fit, load, sample
from abduce.learning.structure import arc_confidence, learn
from abduce.model.matching import BLANK, NameMatcher, StateMatcher, intervals

from support.shared import DATA, needs_shared

RNG = np.random.default_rng(0)
LEAK = RNG.random(400) < 0.3
LOG = pl.DataFrame(
    {"leak": np.where(LEAK, "yes", "no"), "bar": (RNG.normal(9, 1, 400) - 4 * LEAK).round(2)}
)
GAUGE = Network([Variable("bar", intervals([0.7, 3]), table=[0.2, 0.3, 0.5])])
GRASS = sample(example("wet-grass"), 1500)


def test_a_number_falls_in_its_interval():
    matcher = StateMatcher(("(-inf, -1.5)", "[-1.5, 3)", "[3, inf)"))
    values = [-1e300, "-1.5", 2.999, 3, " 3e0", "[-1.5, 3)", "?", np.nan]
    assert [matcher.code(value, "t") for value in values] == [0, 1, 1, 2, 2, 1, BLANK, BLANK]
    with pytest.raises(AbduceError, match="give a finite number"):
        matcher.code("inf", "t")


@pytest.mark.parametrize(
    "states",
    [("(-inf, 1)", "[2, inf)"), ("(-inf, 1]", "(1, inf)"), ("(-inf, 2)", "[2, 1)", "[1, inf)")],
)
def test_only_a_whole_partition_takes_numbers(states):
    with pytest.raises(AbduceError, match="no state 5"):
        StateMatcher(states).code(5, "t")


def test_accents_match_however_they_are_composed():
    assert StateMatcher(("bas", "\xe9lev\xe9")).code("E\u0301leve\u0301", "t") == 1
    assert NameMatcher(["cafe\u0301"]).find("caf\xe9") == "cafe\u0301"


@pytest.mark.parametrize("kind", ["floats", "float32", "text", "pandas text", "semicolons"])
def test_raw_numbers_in_tables_fall_in_their_intervals(kind, tmp_path):
    numbers = [step / 100 for step in range(400)]  # 70 below 0.7, and 100 from 3.
    texts = [*map(str, numbers), "?", "[3, inf)"]
    (tmp_path / "log.csv").write_text(
        "bar;\n" + "".join(f"{t};\n" for t in texts).replace(".", ",")
    )
    cases = {
        "floats": pl.DataFrame({"bar": [*numbers, None, 7]}),
        "float32": pl.DataFrame({"bar": [*numbers, np.nan, 7]}, {"bar": pl.Float32}),
        "text": pl.DataFrame({"bar": texts}),
        "pandas text": pd.DataFrame({"bar": [*texts, None]}),
        "semicolons": tmp_path / "log.csv",
    }[kind]
    assert fit(GAUGE, cases).variable("bar").counts.tolist() == [70, 230, 101]


def test_a_bad_cell_among_measurements_is_placed():
    texts = pl.DataFrame({"bar": [*map(str, LOG["bar"][:99]), None, "9.1 bar"]})
    for use in (learn, Engine(GAUGE).predict):
        with pytest.raises(AbduceError, match=r"row 100 .*'bar'.*'9.1 bar'"):
            use(texts)


def test_measurements_are_binned_evenly_and_work_as_findings():
    network = learn(LOG, tiers=["leak", "bar"], faults="leak")
    assert network.variable("leak").faulty == ("yes",)
    np.testing.assert_allclose(network.variable("bar").counts.sum(axis=0), 100, atol=3)
    chances = [Engine(network).marginals({"bar": bar})["leak"]["yes"] for bar in (4.2, "10")]
    assert chances[0] > 0.95
    assert chances[1] < 0.05


def test_bins_can_be_chosen_and_ties_waste_none():
    assert learn(LOG, bins={"bar": [7]}).states("bar") == ("(-inf, 7)", "[7, inf)")
    spiked = pl.DataFrame({"wear": [0.0] * 900 + [0.5 + step for step in range(99)]})
    assert learn(spiked).variable("wear").counts.tolist() == [900, 33, 33, 33]
    codes = pl.DataFrame({"code": [*range(30)] * 3})
    assert len(learn(codes).states("code")) == 4
    assert len(learn(codes, categorical="code").states("code")) == 30


def test_identifiers_and_empty_columns_are_reported_and_left_out():
    extra = {
        "row": RNG.permutation(400),
        "ticket": [f"T{n}" for n in range(400)],
        "machine_id": RNG.integers(1000, 1050, 400),
        "notes": [None] * 400,
    }
    log = LOG.hstack(pl.DataFrame(extra))
    with pytest.warns(AbduceWarning, match="identifiers|empty"):
        network = learn(log)
    assert list(network.variables) == ["leak", "bar"]
    assert network.fit_report.ignored_columns == tuple(extra)
    assert network == learn(log, exclude=list(extra))


def test_every_kind_of_table_gives_the_same_network(tmp_path):
    GRASS.write_csv(tmp_path / "log.csv")
    expected = learn(GRASS)
    assert expected == fit(expected, GRASS)
    for cases in (tmp_path / "log.csv", GRASS.to_pandas(), GRASS.cast(pl.String), GRASS.lazy()):
        assert learn(cases) == expected


def test_a_column_that_holds_only_what_was_found_needs_a_meaning_for_blanks():
    log = LOG.with_columns(pl.col("leak").replace("no", None))
    with pytest.raises(AbduceError, match="what does a blank mean"):
        learn(log)
    network = learn(log, blanks={"leak": "no"}, tiers=["leak", "bar"])
    assert network.variable("leak").counts.tolist() == [400 - LEAK.sum(), LEAK.sum()]


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_a_few_times_are_states(zone):
    log = pd.DataFrame({"batch": pd.to_datetime(["2020", "2021", "2021", None]).tz_localize(zone)})
    for cases in (log, pl.from_pandas(log)):
        assert learn(cases).variable("batch").counts.round(1).tolist() == [1, 2]


@pytest.mark.parametrize("blank", [None, "?"])
def test_one_meaning_for_all_blanks_leaves_the_columns_that_have_none_alone(blank):
    log = LOG.with_columns(make=pl.Series(["a", "b"] * 200))
    assert learn(log.with_columns(pl.col("leak").replace("no", blank)), blanks="no") == learn(log)


@pytest.mark.parametrize(
    ("cases", "options", "cause"),
    [
        (LOG.clear(), {}, "no cases"),
        (GRASS.clear(), {}, "no cases"),
        (pl.DataFrame({"a": [None]}), {}, "no column to learn from"),
        (pl.DataFrame({"a": [[1]]}), {}, "cannot be a state"),
        (np.zeros(3), {}, "rows and columns"),
        (LOG, {"bins": 1}, "number of bins must be"),
        (LOG, {"bins": {"bar": [2, 1]}}, "finite numbers that rise"),
        (LOG, {"bins": {"leak": 2}}, "not a finite number"),
        (LOG, {"faults": ["bar"]}, "say which states of bar are faulty"),
        (LOG, {"exclude": ["leek"]}, "did you mean 'leak'"),
    ],
)
def test_bad_tables_are_refused(cases, options, cause):
    with pytest.raises(AbduceError, match=cause):
        learn(cases, **options)


def test_confidence_tells_sure_arcs_from_absent_ones_and_from_open_directions():
    confidence = arc_confidence(GRASS, 20, threads=2)
    assert confidence == arc_confidence(GRASS, 20, threads=1)
    assert confidence == pickle.loads(pickle.dumps(confidence))
    assert vars(confidence.between("holmes", "sprinkler")) == {
        "parent": "holmes",
        "child": "sprinkler",
        "strength": 1,
        "direction": pytest.approx(0, abs=0.1),
    }
    assert confidence.between("rain", "watson").direction == pytest.approx(0.5, abs=0.1)
    assert confidence.between("sprinkler", "watson").strength <= 0.2
    tiered = arc_confidence(GRASS, 3, tiers=["rain", "watson"])
    assert tiered.between("rain", "watson").direction == 1


def test_the_command_writes_the_model_that_the_library_learns(run):
    LOG.with_row_index("id").write_csv("log.csv")
    options = ["--tier", "leak", "--tier", "bar", "--fault", "leak", "--bins", "bar=6,8.5"]
    outcome = run("learn", "log.csv", "-o", "m.toml", *options, "--resamples", 2, "--json")
    assert "'id'" in outcome.err
    assert outcome.json()["parents"] == {"leak": [], "bar": ["leak"]}
    assert outcome.json()["arc_confidence"]["arcs"][0]["strength"] == 1
    assert load("m.toml") == learn(
        LOG, tiers=["leak", "bar"], faults="leak", bins={"bar": [6, 8.5]}
    )
    assert run("query", "m.toml", "bar=5.5", "--json").json()["marginals"]["leak"]["yes"] > 0.9
    outcome = run("learn", "log.csv", "-o", "m.toml", "--require", "bar->leak", "--score", "bdeu=5")
    assert "2 variables, 1 edge" in outcome.out
    assert load("m.toml").parents("leak") == ("bar",)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--require", "leak-"], "in quotes"),
        (["--bins", "many"], "--bins takes"),
        (["--bins", "bar=3", "--bins", "bar=2"], "given twice for bar"),
        (["--fault", "id"], "left out as identifiers"),
    ],
)
def test_the_command_refuses_bad_options(run, options, cause):
    LOG.with_row_index("id").write_csv("log.csv")
    outcome = run("learn", "log.csv", "-o", "m.toml", *options)
    assert outcome.status == 2
    assert cause in outcome.err


@needs_shared
@pytest.mark.parametrize(
    ("name", "target", "rows"), [("vote", "Class", 435), ("soybean", "class", 683)]
)
def test_real_tables_with_blanks(name, target, rows):
    network = learn(DATA / "cases" / f"{name}.arff", faults={target: "all"}, effort=0.1)
    assert network.fit_report.cases == rows
    assert {"vote": "physician-fee-freeze", "soybean": "leafspot-size"}[name] in (
        network.markov_blanket(target)
    )


def test_an_option_for_all_columns_goes_with_exceptions_by_name(run):
    pl.DataFrame({"a": ["y", "", "n"] * 9, "b": ["", "y", "y"] * 9}).write_csv("log.csv")
    options = ["--blank", "n", "--blank", "a=y", "--prior", 0, "--prior", "b=27", "-o", "m.toml"]
    for command in (["learn", "log.csv", "--max-parents", 0], ["fit", "m.toml", "log.csv"]):
        assert run(*command, *options).status == 0
        learned = abduce.load("m.toml")
        assert [*learned.table("a"), *learned.table("b")] == pytest.approx(
            [1 / 3, 2 / 3, 4 / 9, 5 / 9]
        )


def test_headers_lose_their_padding(tmp_path):
    (path := tmp_path / "log.csv").write_text(' leak ,"bar\n gauge"\nyes,low\nno,high\n')
    assert list(abduce.learn(path, faults="leak").variables) == ["leak", "bar gauge"]


def test_a_file_past_the_memory_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("abduce.learning.structure.reading.memory_limit", lambda: 100)
    LOG.write_csv(path := tmp_path / "log.csv")
    with pytest.raises(abduce.TooCostly, match="learn from a part of it"):
        abduce.learn(path)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_measurements_with_blanks_are_learned_from_after_a_fork(tmp_path):
    readings = pl.Series([None if i % 7 == 0 else i * 37 % 101 / 8 for i in range(200)])
    log = pl.DataFrame({"bar": readings, "leak": readings > 6, "lamp": [0, 1] * 100})
    log.write_csv(
        path := tmp_path / "log.csv", separator=";", decimal_comma=True, float_precision=2
    )
    expected = {id(table): abduce.learn(table) for table in (log, path)}

    def learn_again():
        assert all(abduce.learn(table) == expected[id(table)] for table in (log, path))

    child = multiprocessing.get_context("fork").Process(target=learn_again, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
