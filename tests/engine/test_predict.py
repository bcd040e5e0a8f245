import math
import multiprocessing
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import abduce
from abduce import AbduceError, AbduceWarning, Engine, Network, TooCostly, Variable
from abduce.inference import cutting, tapes
from abduce.inference.batch import Batch

from support.enumeration import joint_over, joint_weights
from support.models import random_factor_graph, random_network, star


@pytest.fixture(params=["arrays", "one by one", "general tape", "own tape"])
def engine_for(request, monkeypatch):
    if request.param == "one by one":
        monkeypatch.setattr(Batch, "beats_single_queries", False)
    monkeypatch.setattr(tapes.Tapes, "_worth_buying", lambda *_: request.param == "own tape")
    compiled = request.param == "general tape"
    return lambda model, **options: (
        Engine(model, **options).compile() if compiled else Engine(model, **options)
    )


@pytest.fixture(scope="module")
def coffee():
    return abduce.example("coffee")


@pytest.mark.filterwarnings("ignore:.*cannot happen")
def test_random_tables_match_enumeration(engine_for):
    for seed in range(45):
        model = random_network(seed) if seed % 3 else random_factor_graph(seed)
        rng = np.random.default_rng(seed)
        given = [name for name in model.variables if rng.random() < 0.6] or [*model.variables]
        targets = [name for name in model.variables if rng.random() < 0.6]
        columns = {name: rng.choice([*model.states(name), "", ""], 11) for name in given}
        cases = pl.DataFrame(columns)
        answers = engine_for(model).predict(cases, targets, given=given)
        for case, (*probabilities, log_evidence) in zip(
            cases.to_dicts(), answers.rows(), strict=True
        ):
            findings = {name: state for name, state in case.items() if state}
            total = joint_weights(model, findings).sum()
            if total == 0:
                assert log_evidence == -math.inf
                assert set(probabilities) <= {None}
                continue
            expected = [p / total for name in targets for p in joint_over(model, [name], findings)]
            assert probabilities == pytest.approx(expected, abs=1e-12)
            assert log_evidence == pytest.approx(math.log(total), abs=1e-11)


def test_rows_that_underflow_beside_rows_that_do_not(engine_for):
    cases = {f"t{i}": ["no" if i < 150 else "yes", "yes", None] for i in range(301)}
    answers = engine_for(star(301, accuracy=0.999)).predict(pl.DataFrame(cases), ["cause"])
    assert answers["cause=yes"].to_list() == pytest.approx([0.999, 1, 0.5], abs=1e-12)
    expected = [150 * math.log(0.000999), 301 * math.log(0.999), math.log(2)]
    assert (answers["log_evidence"] + math.log(2)).to_list() == pytest.approx(expected)


def test_an_impossible_row_gets_nulls_and_is_counted(engine_for):
    cases = pl.DataFrame({"rain": ["yes", "yes", None], "watson": ["yes", "no", None]})
    engine = engine_for(abduce.example("wet-grass"))
    with pytest.warns(AbduceWarning, match="1 row cannot happen"):
        answers = engine.predict(cases, "holmes", given=["rain", "watson"])
    assert answers["holmes=yes"].to_list() == [1, None, pytest.approx(0.272)]
    assert answers["log_evidence"].to_list() == pytest.approx([math.log(0.2), -math.inf, 0])


def test_results_do_not_depend_on_the_thread_count(engine_for, coffee):
    cases = abduce.sample(coffee, 60_000)
    one, three = (engine_for(coffee, threads=n).predict(cases) for n in (1, 3))
    assert one.equals(three)


def test_replaying_the_tests_of_many_machines_merges_equal_rows(coffee):
    cases = abduce.sample(coffee, 50_000)
    answers = Engine(coffee).predict(cases, ["dp"])
    for row in (0, 17, 49_999):
        findings = cases.select("ls", "vp", "lo", "wv", "hp", "me", "ta").row(row, named=True)
        expected = Engine(coffee).marginals(findings)["dp"]["yes"]
        assert answers["dp=yes"][row] == pytest.approx(expected)


def test_predictions_do_not_peek(coffee):
    case = pl.DataFrame({"hp": ["no"], "ta": ["no"], "dp": ["no"], "pw": ["no"], "lo": ["no"]})
    engine = Engine(coffee)
    answers = engine.predict(case, ["dp", "lo"])
    assert answers.columns == ["dp=no", "dp=yes", "lo=no", "lo=yes", "log_evidence"]
    assert answers["dp=yes"][0] == pytest.approx(0.54861233)
    assert engine.predict(case, "dp", given=["dp"])["dp=yes"][0] == 0


@pytest.mark.parametrize("kind", [pl.DataFrame, pd.DataFrame, pa.table])
def test_the_result_is_the_kind_of_frame_that_was_given(coffee, kind):
    cases = kind({"id": ["007"], "hp": [0.0], "ta": [False]})
    answers = Engine(coffee).predict(cases, "dp", carry="id")
    assert type(answers) is type(cases)
    assert pl.DataFrame(answers).row(0)[:3] == pytest.approx(("007", 0.45138767, 0.54861233))


def test_columns_that_name_no_variable_are_never_silent(coffee):
    engine = Engine(coffee)
    with pytest.warns(AbduceWarning, match="'mechanic'"):
        engine.predict(pl.DataFrame({"hp": ["no"], "mechanic": ["A"]}))
    with pytest.raises(AbduceError, match="did you mean 'watson'"):
        Engine(abduce.example("wet-grass")).predict(
            pl.DataFrame({"wattson": ["no"], "holmes": ["no"]})
        )
    with pytest.raises(AbduceError, match="no column names a variable"):
        engine.predict(pl.DataFrame({"colour": ["red"]}))
    with pytest.raises(AbduceError, match="no column for ta"):
        engine.predict(pl.DataFrame({"hp": ["no"]}), given=["hp", "ta"])


def test_an_empty_table_and_a_variable_with_many_states(engine_for):
    rows = np.linspace([0, 1], [1, 0], 300)
    many = Variable("many", range(300), table=np.full(300, 1 / 300))
    engine = engine_for(Network([many, Variable("b", ["x", "y"], ["many"], rows)]))
    answers = engine.predict(pl.DataFrame({"many": [0, 200, 299]}), "b")
    assert answers["b=x"].to_list() == pytest.approx([0, 200 / 299, 1])
    assert engine.predict(pl.DataFrame({"b": ["x"]}), "many")["many=299"][0] == pytest.approx(
        1 / 150
    )
    assert engine.predict(pl.DataFrame({"b": []}), "many").shape == (0, 301)


def test_a_result_too_large_for_memory_can_go_to_a_file(coffee, tmp_path):
    cases = abduce.sample(coffee, 20_000)
    engine = Engine(coffee, memory="1MB")
    with pytest.raises(TooCostly, match="predict_to_file"):
        engine.predict(cases)
    summary = engine.predict_to_file(cases, tmp_path / "out.parquet")
    assert (summary.rows, summary.given) == (20_000, ("ls", "vp", "lo", "wv", "hp", "me", "ta"))
    expected = Engine(coffee).predict(cases).to_numpy()
    np.testing.assert_allclose(pl.read_parquet(tmp_path / "out.parquet"), expected, atol=1e-12)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_tables_can_be_answered_after_a_fork(coffee, tmp_path):
    engine, cases = Engine(coffee), abduce.sample(coffee, 3000)
    cases.write_csv(path := tmp_path / "cases.csv")
    tables = [cases, cases.cast(pl.String), cases.to_pandas(), (cases == "yes").to_numpy(), path]
    expected = engine.predict(path, "dp")["dp=yes"].to_numpy()

    def answer():
        for table in tables:
            np.testing.assert_allclose(engine.predict(table, "dp")["dp=yes"].to_numpy(), expected)
        with pytest.raises(AbduceError, match="'spawn' or 'forkserver'"):
            engine.predict_to_file(cases, tmp_path / "out.csv")

    child = multiprocessing.get_context("fork").Process(target=answer, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.filterwarnings("ignore::abduce.errors.AbduceWarning")
@pytest.mark.parametrize("path", ["arrays", "tape", "singly"])
def test_cutting_at_complete_columns_changes_no_answer(path, monkeypatch):
    monkeypatch.setattr(cutting, "_PLANS_A_CUT", 0)
    monkeypatch.setattr(cutting, "_LEAST_SAVING", 0)
    monkeypatch.setattr(tapes.Tapes, "_worth_buying", lambda *_: path == "tape")
    monkeypatch.setattr(Batch, "beats_single_queries", path != "singly")
    for seed in range(25):
        network, rng = random_network(seed), np.random.default_rng(seed)
        names = list(network.variables)
        cells = {
            name: rng.choice([*network.states(name), *[None] * (place % 3 == 2)], 16).tolist()
            for place, name in enumerate(rng.permutation(names).tolist()[: 1 + seed % 6])
        }
        cases = pl.DataFrame(cells, dict.fromkeys(cells, pl.String))
        answers = Engine(network).predict(cases, given=list(cells))
        for case, (*found, log_evidence) in zip(cases.to_dicts(), answers.rows(), strict=True):
            seen = {name: state for name, state in case.items() if state is not None}
            weights = [joint_over(network, [name], seen) for name in names]
            assert np.exp(log_evidence) == pytest.approx(weights[0].sum(), rel=1e-10, abs=0)
            if weights[0].any():
                assert found == pytest.approx(np.concatenate(weights) / weights[0].sum())
