import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from abduce import AbduceError, Network, NoisyMax, Variable
from abduce.learning import fit

from support.models import YES_NO


def fever_network(table, **options):
    states = ["high", "none", "mild"]
    return Network(
        [
            Variable("flu", ["yes", "no"]),
            Variable("sun", ["shade", "some", "much"]),
            Variable("fever", states, ["flu", "sun"], table, **options),
        ]
    )


def fever(flu, some, much, leak):
    causes = {"flu": flu, "sun": {"some": some, "much": much}}
    return NoisyMax(causes, leak, order=["none", "mild", "high"])


TRUTH = fever([0.5, 0.2, 0.3], [0.05, 0.8, 0.15], [0.3, 0.3, 0.4], [0.01, 0.9, 0.09])
GUESS = fever([0, 1, 0], [0, 0.5, 0.5], [1, 0, 0], None)


def ideal_log():
    """Every case, weighted by its probability under the true parameters."""
    network = fever_network(TRUTH)
    states = [variable.states for variable in network.variables.values()]
    rows = [
        (*(names[code] for names, code in zip(states, codes, strict=True)), 1000 * chance)
        for codes, chance in np.ndenumerate(network.table("fever"))
    ]
    return pl.DataFrame(rows, schema=[*network.variables, "n"], orient="row")


def test_the_likeliest_parameters_are_the_true_ones():
    options = {"weight": "n", "estimate": "likelihood", "tolerance": 1e-10}
    fitted = fit(fever_network(GUESS), ideal_log(), **options)
    learned, truth = fitted.variable("fever").table, fever_network(TRUTH).variable("fever").table
    assert learned.order == truth.order
    assert_allclose(learned.leak, truth.leak, atol=1e-7)
    for cause, rows in truth.causes.items():
        assert_allclose(learned.causes[cause], rows, atol=1e-7)
    assert list(fitted.fit_report.overwritten_zeros["fever (cause flu)"]) == [{"flu": "yes"}]


def test_a_cause_that_no_case_shows_gets_its_prior_and_is_reported():
    log = ideal_log().filter(pl.col("sun") != "much")
    fitted = fit(fever_network(GUESS), log, weight="n", prior={"fever": [1, 6, 3]})
    assert_allclose(fitted.variable("fever").table.causes["sun"][2], [0.1, 0.6, 0.3])
    assert list(fitted.fit_report.rows_without_data["fever (cause sun)"]) == [{"sun": "much"}]
    with pytest.raises(AbduceError, match="fever is a noisy-MAX"):
        fit(fever_network(GUESS), log, weight="n", prior={"fever": np.ones((2, 3, 3))})


def test_a_deterministic_noisy_max_is_kept_and_contradictions_are_counted():
    network = fever_network(fever([1, 0, 0], None, [0, 0, 1], None), deterministic=True)
    fitted = fit(network, log := ideal_log(), weight="n")
    assert fitted.variable("fever") == network.variable("fever")
    flu, sun, shown = (pl.col(name) for name in network.variables)
    unexplained = (flu == "no") & ((shown == "high") | (shown == "mild") & (sun != "much"))
    breaches = [
        (flu == "yes") & (shown != "high"),
        (sun == "much") & (shown == "none"),
        unexplained,
    ]
    expected = sum(log.filter(breach)["n"].sum() for breach in breaches)
    assert fitted.fit_report.contradictions == {"fever": pytest.approx(expected)}


def test_a_hundred_causes_need_no_full_table():
    rng = np.random.default_rng(0)
    strengths = rng.uniform(0.1, 0.9, 100)
    present = rng.random((20_000, 100)) < 0.02
    effect = (present & (rng.random(present.shape) < strengths)).any(axis=1)
    names = [f"c{index}" for index in range(100)]
    alarm = Variable("alarm", YES_NO, names, NoisyMax(dict.fromkeys(names, 0.5)))
    network = Network([*(Variable(name, YES_NO) for name in names), alarm])
    learned = fit(network, np.column_stack([present, effect])).variable("alarm").table
    assert_allclose([learned.causes[name][1, 1] for name in names], strengths, atol=0.12)
    assert all(learned.causes[name][0, 1] == 0 for name in names)
    assert learned.leak[1] < 0.002
