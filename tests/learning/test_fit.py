import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from abduce import AbduceError, AbduceWarning, Network, Variable, example
from abduce.learning import BDeu, fit

from support.models import YES_NO
from support.shared import DATA, needs_shared

STRUCTURE = Network(
    [
        Variable("water", ["low", "ok", "high"], label="Water level", observe_cost=2),
        Variable("pump", YES_NO, ["water"], role="fault"),
    ],
    "machine",
)
LOG = pl.DataFrame({"pump": [1, 1, 1, 0, 0], "water": ["low"] * 4 + ["ok"]})


@needs_shared
def test_the_coffee_log_gives_the_bundled_tables():
    coffee = example("coffee")
    structure = Network(Variable(v.name, v.states, v.parents) for v in coffee.variables.values())
    fitted = fit(structure, DATA / "cases" / "coffee_machines.zip")
    assert fitted.fit_report.cases == 262_144
    assert fitted.variable("ta").counts[..., 1].sum() == 139_541
    assert fitted.table("he")[1] == pytest.approx(0.00952904107, rel=1e-8)
    for name in coffee.variables:
        assert_allclose(fitted.table(name)[..., 1], coffee.table(name)[..., 1], rtol=1e-8)


@pytest.mark.parametrize(
    ("options", "chance_of_yes"),
    [
        ({}, [4 / 6, 1 / 3, 1 / 2]),
        ({"prior": 0}, [3 / 4, 0, 1 / 2]),
        ({"prior": BDeu(3)}, [3.5 / 5, 0.5 / 2, 1 / 2]),
        ({"prior": {"PUMP": 2}}, [5 / 8, 2 / 5, 1 / 2]),
        ({"prior": {"pump": [9, 1]}}, [4 / 14, 1 / 11, 1 / 10]),
        ({"prior": {"pump": {"high": [1, 3], "ok": [0, 1], "low": [1, 0]}}}, [0.6, 0.5, 0.75]),
        ({"estimate": "mode"}, [3 / 4, 0, 1 / 2]),
        ({"estimate": "mode", "prior": {"pump": [2, 4]}}, [6 / 8, 3 / 5, 3 / 4]),
        ({"estimate": "mode", "prior": 0.5}, [2.5 / 3, 0, 1 / 2]),
        ({"estimate": "likelihood", "prior": {"pump": [9, 1]}}, [3 / 4, 0, 1 / 10]),
    ],
)
def test_priors_and_estimates(options, chance_of_yes):
    assert_allclose(fit(STRUCTURE, LOG, **options).table("pump")[:, 1], chance_of_yes)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"prior": -1}, "a prior must be a number, 0 or more"),
        ({"prior": "1"}, "a prior must be a number"),
        ({"prior": {"pmup": 1}}, "did you mean 'pump'"),
        ({"prior": {"pump": [1, 2, 3]}}, "the prior: pump: the table needs"),
        ({"prior": {"pump": [1, np.nan]}}, "must be finite"),
        ({"estimate": "meen"}, "did you mean 'mean'"),
        ({"weight": "count"}, "no column 'count'"),
        ({"weight": "pump"}, "holds a variable"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(AbduceError, match=cause):
        fit(STRUCTURE, LOG, **options)


def test_all_but_the_tables_is_kept_and_the_counts_are_added():
    fitted = fit(STRUCTURE, LOG)
    assert fitted.variable("pump").counts.tolist() == [[1, 3], [1, 0], [0, 0]]
    assert fitted.edit("water", table=None).edit("pump", table=None) == STRUCTURE


def test_what_rests_on_no_data_is_reported():
    report = pickle.loads(pickle.dumps(fit(STRUCTURE, LOG))).fit_report
    plain = json.loads(json.dumps(report.to_dict()))
    assert plain["rows_without_data"] == {"pump": [{"water": "high"}]}
    assert plain["unseen_states"] == {"water": ["high"]}
    assert "pump: 1 row (water=high)" in repr(report)


def test_zeros_are_overwritten_unless_the_variable_is_deterministic():
    network = STRUCTURE.edit("pump", table=[[0, 1], [1, 0], [1, 0]])
    assert len(fit(network, LOG).fit_report.overwritten_zeros["pump"]) == 3
    network = network.edit("pump", deterministic=True)
    fitted = fit(network, LOG)
    assert fitted.variable("pump") == network.variable("pump")
    assert fitted.fit_report.contradictions == {"pump": 1}
    assert not fitted.fit_report.overwritten_zeros


def test_a_weight_stands_for_repeated_rows(tmp_path):
    (path := tmp_path / "log.csv").write_text("water;pump;N\nlow;y;3\n;;\nlow;n;1,0\nok;n;1\n")
    assert fit(STRUCTURE, path, weight="n") == fit(STRUCTURE, LOG)
    assert fit(STRUCTURE, LOG.group_by(pl.all()).len(), weight="len") == fit(STRUCTURE, LOG)


@pytest.mark.parametrize(
    ("bad", "cause"), [(-1.0, "not negative"), (None, "is blank"), ("x", "must be a number")]
)
def test_bad_weights(bad, cause):
    log = LOG[:2].with_columns(n=pl.Series([1, bad], strict=False))
    with pytest.raises(AbduceError, match=f"row 1 .*column 'n': .*{cause}"):
        fit(STRUCTURE, log, weight="n")


def test_blank_rows_are_counted(tmp_path):
    (path := tmp_path / "log.csv").write_text("water,pump\nlow,1\n\n?,?\nok,0\n")
    report = fit(STRUCTURE, path).fit_report
    assert (report.cases, report.blank_rows) == (2, 2)
    with pytest.raises(AbduceError, match="no cases"):
        fit(STRUCTURE, LOG.clear())


def test_columns_and_variables_that_do_not_pair_up_are_never_silent():
    with pytest.warns(AbduceWarning, match="'id'"):
        assert fit(STRUCTURE, LOG.with_row_index("id")).fit_report.ignored_columns == ("id",)
    with pytest.raises(AbduceError, match="'watr' names no variable; did you mean 'water'"):
        fit(STRUCTURE, LOG.rename({"water": "watr"}))
    with pytest.raises(AbduceError, match="no column for water"):
        fit(STRUCTURE, LOG.drop("water"))


@pytest.mark.parametrize(
    ("values", "states", "counts"),
    [
        ([1, None, 0, 1], ("0", "1"), [1, 2]),
        (["0", "0.0", "10", "2"], ("0", "2", "10"), [2, 1, 1]),
        (["yes ", "Yes", "NO", "true"], ("NO", "Yes"), [1, 3]),
        (["s10", "None", "s2", "S2", "NA"], ("None", "s2", "s10"), [1, 2, 1]),
        (["N", "F", "T"], ("F", "N", "T"), [1, 1, 1]),
        ([True, False, True], ("False", "True"), [1, 2]),
    ],
)
def test_states_left_to_the_cases(values, states, counts):
    for order in (values, values[::-1]):
        variable = fit(Network([Variable("x")]), pd.DataFrame({"x": order})).variable("x")
        assert (variable.states, variable.counts.tolist()) == (states, counts)


def test_a_point_that_could_mark_thousands_is_refused():
    log = pl.DataFrame({"x": ["1", "1.000"], "y": [0, 1]})
    doubt = r"column 'x': the point in '1\.000' could mark decimals or thousands; write 1 or 1000"
    for network, weight in [
        (Network([Variable("x")]), None),
        (Network([Variable("x", ["1", "1000"])]), None),
        (Network([Variable("y")]), "x"),
    ]:
        with pytest.raises(AbduceError, match=doubt):
            fit(network, log, weight=weight)
    fitted = fit(Network([Variable("x", ["1", "2"])]), log.drop("y"))
    assert fitted.variable("x").counts.tolist() == [2, 0]


def test_a_column_of_identifiers_supplies_no_states():
    with pytest.raises(AbduceError, match="more than 1,000 different values"):
        fit(Network([Variable("x")]), pl.DataFrame({"x": range(5000)}))


def test_a_table_too_large_to_hold_is_refused():
    causes = [Variable(f"c{index}", YES_NO) for index in range(40)]
    network = Network([*causes, Variable("x", YES_NO, [cause.name for cause in causes])])
    with pytest.raises(AbduceError, match="past the limit"):
        fit(network, np.zeros((1, 41)))
