import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from abduce import AbduceError, Network, NoisyMax, Variable, diagnose, example, load, sample, save
from abduce.learning import BDeu, Expert, fit

from support.models import YES_NO

COFFEE = example("coffee")
EXPERT = Network(
    [
        Variable("a", YES_NO, table=[0.75, 0.25]),
        Variable("b", YES_NO, ["a"], [[1, 0], [0.5, 0.5]]),
    ]
)
LOG = pl.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 1, 1]})


@pytest.mark.parametrize("prior", [None, 0, BDeu(4), {"ta": [3, 0]}, Expert(20)])
@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_updating_equals_fitting_all_at_once(prior, suffix, tmp_path):
    log = sample(COFFEE, 600, seed=0)
    save(fit(COFFEE, log[:200], prior=prior), path := tmp_path / f"model.{suffix}")
    later = log[200:].select(log.columns[::-1])
    assert fit(load(path), later, update=True) == fit(COFFEE, log, prior=prior)


def test_an_experts_tables_weigh_as_cases_and_their_zeros_stay():
    fitted = fit(EXPERT, LOG, prior=Expert(4))
    assert_allclose(fitted.table("a"), [5 / 8, 3 / 8])
    assert_allclose(fitted.table("b"), [[1, 0], [2 / 6, 4 / 6]])
    assert fitted.fit_report.contradictions == {"b": 1}
    assert fitted == fit(EXPERT, LOG, prior=Expert(4), update=True)
    for prior in (None, Expert(4)):
        again = fit(fitted, LOG, update=True, prior=prior)
        assert_allclose(again.table("b"), [[1, 0], [2 / 8, 6 / 8]])


def test_a_table_without_counts_needs_a_weight():
    with pytest.raises(AbduceError, match=r"no counts to update for a, b; .*Expert"):
        fit(EXPERT, LOG, update=True)
    half_written = EXPERT.edit("a", table=None)
    assert_allclose(fit(half_written, LOG, prior=Expert(4)).table("a"), [0.5, 0.5])
    with pytest.raises(AbduceError, match="a has no table to serve"):
        fit(half_written, LOG, prior={"a": Expert(4)})


def test_counts_from_other_programs_hold_their_own_prior():
    network = Network([Variable("a", YES_NO, table=[0.75, 0.25], counts=[3, 1])])
    assert_allclose(fit(network, LOG.select("a"), update=True).table("a"), [5 / 8, 3 / 8])


def test_cases_with_blanks_update_too():
    later = pl.DataFrame({"a": [0, 1, 1], "b": [0, None, 0]})
    updated = fit(fit(EXPERT, LOG), later, update=True, tolerance=1e-12)
    assert_allclose(updated.table("b"), fit(EXPERT, pl.concat([LOG, later])).table("b"), atol=1e-6)
    assert fit(updated, LOG, update=True).variable("b").expected_counts


@pytest.mark.parametrize("prior", [None, Expert(5)])
def test_a_noisy_or_stores_its_counts_and_updates(prior, tmp_path):
    truth = EXPERT.edit("b", table=NoisyMax({"a": 0.7}, leak=0.2))
    log, guess = sample(truth, 6000, seed=0), truth.edit("b", table=NoisyMax({"a": 0.4}, 0.4))
    save(first := fit(guess, log[:3000], prior=prior), path := tmp_path / "model.toml")
    assert load(path) == first
    updated = fit(load(path), log[3000:], update=True)
    assert np.sum(updated.variable("b").table.counts["b"]) == pytest.approx(6000)
    assert_allclose(updated.table("b"), fit(guess, log, prior=prior).table("b"), atol=1e-3)


@pytest.mark.parametrize("prior", [None, BDeu(4), Expert(20)])
@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_a_file_keeps_the_intervals_or_the_reason_for_giving_none(prior, suffix, tmp_path):
    gappy = pl.DataFrame({"a": [0, None, 1], "b": [0, 1, 1]})
    for log in (LOG, gappy):
        save(fitted := fit(EXPERT, log, prior=prior), path := tmp_path / f"model.{suffix}")
        before, after = (diagnose(net, {"b": "yes"}, faults="a") for net in (fitted, load(path)))
        assert after.to_dict() == before.to_dict()
        assert (after.intervals is None) == (log is gappy)
