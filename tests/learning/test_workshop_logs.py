import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from abduce import AbduceError, Engine, Network, Variable
from abduce.learning import fit

from support.models import YES_NO

SHOP = Network(
    [
        Variable("pump", YES_NO, role="fault", label="Pump dead"),
        Variable("mains", ["on", "low", "off"], role="fault", faulty=["low", "off"]),
        Variable("noise", YES_NO, ["pump"]),
    ]
)
FULL = pl.DataFrame(
    {
        "pump": ["yes", "no", "yes", "no", "no"],
        "mains": ["on", "on", "low", "off", "on"],
        "noise": [0, 1, 0, 1, 1],
    }
)
SPARSE = FULL.with_columns(pl.col("pump").replace("no", None))


def found(*cells):
    return FULL.select("noise", pl.Series("Fault found", cells))


def test_a_column_of_only_what_was_found_needs_an_answer():
    with pytest.raises(AbduceError, match=r"pump is mostly blank .* only 'yes': what does a blank"):
        fit(SHOP, SPARSE)
    assert fit(SHOP, SPARSE, blanks={"Pump dead": False}) == fit(SHOP, FULL)
    for answer in (None, "not observed", "?"):
        assert fit(SHOP, SPARSE, blanks={"pump": answer}).fit_report.incomplete_cases == 3


def test_what_a_blank_means_is_among_the_states_that_the_cases_supply():
    network, log = Network([Variable("pump")]), SPARSE.select("pump")
    with pytest.raises(AbduceError, match="what does a blank mean"):
        fit(network, log)
    pump = fit(network, log, blanks="no").variable("pump")
    assert (pump.states, pump.counts.tolist()) == (YES_NO, [3, 2])


@pytest.mark.parametrize(
    ("blanks", "cause"),
    [({"pmup": "no"}, "did you mean 'pump'"), ({"pump": "noo"}, "blanks: no state 'noo' in pump")],
)
def test_bad_meanings(blanks, cause):
    with pytest.raises(AbduceError, match=cause):
        fit(SHOP, SPARSE, blanks=blanks)


def test_one_column_names_the_faults(tmp_path):
    log = found("pump dead", "None", "PUMP; mains=low", "mains = off", None)
    log.write_csv(path := tmp_path / "log.csv")
    for cases in (log, log.to_pandas(), path):
        options = {"fault_column": "fault found"}
        assert fit(SHOP, cases, blanks={"fault found": "none"}, **options) == fit(SHOP, FULL)
        unknown = fit(SHOP, cases, blanks={"fault found": None}, **options)
        assert unknown.fit_report.incomplete_cases == 1
    with pytest.raises(AbduceError, match=r"log\.csv: line 6, column 'Fault found': it is blank"):
        fit(SHOP, path, fault_column="fault found")


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("pmup", "did you mean 'pump'"),
        ("noise", "none of the faults"),
        ("mains", "write one of mains=low, mains=off"),
        ("mains=low, mains=off", "two states"),
    ],
)
def test_bad_faults(cell, cause):
    with pytest.raises(AbduceError, match=f"row 1 .*{cause}"):
        fit(SHOP, found("pump", cell, "none", "none", "none"), fault_column="Fault found")


def test_known_rates_replace_those_of_the_log():
    fitted = fit(SHOP, FULL, rates={"pump": 0.01, "mains": {"off": 0.1}})
    assert_allclose(fitted.table("pump"), [0.99, 0.01])
    assert_allclose(fitted.table("mains"), [0.6, 0.3, 0.1])
    assert fitted.variable("noise") == fit(SHOP, FULL).variable("noise")
    assert_allclose(fitted.fit_report.corrected_rates["pump"], (3 / 7, 0.01))
    with pytest.raises(AbduceError, match="no counts to update for pump, mains"):
        fit(fitted, FULL, update=True)
    again = fit(fitted, FULL, update=True, rates={"pump": 0.01}, fixed="mains")
    assert again.variable("noise").counts.sum() == 10


def test_a_rate_undoes_the_selection_of_a_fault_that_has_causes():
    network = Network([Variable("old", YES_NO), Variable("pump", YES_NO, ["old"], role="fault")])
    joint = np.array([[0.8], [0.2]]) * [[0.99, 0.01], [0.9, 0.1]]
    logged = (1e6 * joint * [0.02, 1]).ravel()
    log = pl.DataFrame({"old": [0, 0, 1, 1], "pump": [0, 1, 0, 1], "n": logged})
    fitted = fit(network, log, weight="n", prior=0, rates={"old": 0.2, "pump": 0.028})
    assert_allclose(Engine(fitted).joint(["old", "pump"]).values, joint)


@pytest.mark.parametrize(
    ("rates", "cause"),
    [
        ({"pump": 2}, "between 0 and 1"),
        ({"mains": {"low": 0.6, "off": 0.6}}, "between 0 and 1"),
        ({"pump": {"no": 0.5, "yes": 0.1}}, "no table for pump gives its rates"),
        ({"pmup": 0.1}, "did you mean 'pump'"),
    ],
)
def test_bad_rates(rates, cause):
    with pytest.raises(AbduceError, match=cause):
        fit(SHOP, FULL, rates=rates)


def test_a_category_that_no_weight_uses_need_not_be_a_number():
    weights = pl.Series("n", ["2"] * len(FULL), pl.Enum(["many", "2"]))
    assert fit(SHOP, FULL.with_columns(weights), weight="n") == fit(SHOP, pl.concat([FULL, FULL]))
