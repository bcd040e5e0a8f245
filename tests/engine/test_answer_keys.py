"""The standard networks against their published answers, by every execution path."""

import numpy as np
import polars as pl
import pytest

import abduce

from support.shared import DATA, needs_shared, read_key

pytestmark = needs_shared

SMALL = "asia cancer earthquake child alarm insurance hepar2 win95pts pathfinder water andes pigs"
LARGE = "mildew diabetes barley munin link munin1"


def load(name):
    network = abduce.load(DATA / f"networks/{name}.bif.gz")
    return network, read_key(f"networks/{name}.answers.json.gz")


def expected_row(network, case):
    marginals = [p for name in network.variables for p in case["marginals"][name]]
    return [*marginals, case["log_evidence"]]


def assert_single_queries(engine, key):
    for case in key:
        posterior = engine.marginals(case["evidence"])
        found = [*np.concatenate(list(map(np.asarray, posterior.values()))), posterior.log_evidence]
        np.testing.assert_allclose(found, expected_row(engine.model, case), rtol=0, atol=1e-9)


def assert_table(engine, key):
    cases = pl.from_dicts([case["evidence"] for case in key], infer_schema_length=None)
    expected = [expected_row(engine.model, case) for case in key]
    np.testing.assert_allclose(engine.predict(cases), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", SMALL.split())
def test_every_path(name, monkeypatch):
    network, key = load(name)
    engine = abduce.Engine(network)
    for compiled in (False, True):
        monkeypatch.setattr("abduce.inference.tapes.Tapes._worth_buying", lambda *_: False)
        assert_single_queries(engine.compile() if compiled else engine, key)
        assert_table(engine, key)
    monkeypatch.setattr("abduce.inference.tapes.Tapes._worth_buying", lambda *_: True)
    assert_table(engine, key)


@pytest.mark.parametrize("name", LARGE.split())
def test_large_networks(name):
    network, key = load(name)
    assert_single_queries(abduce.Engine(network), key)
