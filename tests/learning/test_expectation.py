"""The E-step against enumeration, by each of its paths."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from abduce.execution.tape.counts import CountingTape
from abduce.inference.expectation import Expectation, Tables, dense
from abduce.inference.limits import Limits

from support.enumeration import joint_over
from support.models import random_network, star


def e_step(network, complete=(), recorded=None, memory=None, threads=1):
    names = list(network.variables)
    scopes = [tuple(map(names.index, (*network.parents(name), name))) for name in names]
    tables = Tables([len(network.states(name)) for name in names], scopes)
    limits = Limits.of(memory, threads, 60)
    step = Expectation(tables, names, recorded or len(names), complete, limits, runs=1000)
    return step, tables, np.concatenate([network.table(name).ravel() for name in names])


@pytest.mark.parametrize("path", ["tape", "wide tape", "dense", "dense by pattern"])
@pytest.mark.parametrize("seed", range(25))
def test_counts_match_enumeration(seed, path, monkeypatch):
    if path == "wide tape":
        run = CountingTape.run
        monkeypatch.setattr(CountingTape, "run", lambda *a, **k: run(*a, **k | {"is_wide": True}))
    elif path != "tape":
        monkeypatch.setattr("abduce.inference.expectation.counts._tape", lambda *_: None)
    if path == "dense by pattern":
        monkeypatch.setattr(dense, "planning_seconds", lambda factors: 0)
    network, rng = random_network(seed), np.random.default_rng(seed)
    names = list(network.variables)
    recorded = names[: max(1, len(names) - seed % 2)]
    codes = np.array([rng.integers(len(network.states(n)), size=11) for n in recorded], np.int8)
    codes[rng.random(codes.shape) < rng.choice([0, 0.7, 1], (len(codes), 1))] = -1
    weights = rng.uniform(0.5, 3, 11)
    complete = np.flatnonzero(codes.min(axis=1) >= 0).tolist()
    step, tables, entries = e_step(network, complete, len(recorded))
    counts, log_evidence = pickle.loads(pickle.dumps(step)).counts(entries, codes, weights)

    expected = np.zeros(len(entries))
    for case, weight, found in zip(codes.T, weights, log_evidence, strict=True):
        seen = {n: network.states(n)[c] for n, c in zip(recorded, case, strict=True) if c >= 0}
        for name, table in zip(names, tables.views(expected), strict=True):
            joint = joint_over(network, [*network.parents(name), name], seen)
            table += weight * joint / (joint.sum() or 1)
        assert np.exp(found) == pytest.approx(joint.sum(), rel=1e-11, abs=0)
    assert_allclose(counts, expected, rtol=1e-11, atol=1e-14)


def test_a_case_that_underflows_is_counted_rightly():
    step, tables, entries = e_step(star(301))
    codes = np.full((302, 2), -1, np.int8)
    codes[1:, 0] = np.arange(301) >= 150
    counts, log_evidence = step.counts(entries, codes, np.array([1.0, 2.0]))
    assert_allclose(tables.views(counts)[0], [0.01 + 1, 0.99 + 1])
    assert_allclose(log_evidence, [150 * np.log(0.0099) + np.log(0.5), 0], atol=1e-9)


def test_counts_are_identical_on_any_number_of_threads():
    codes = np.random.default_rng(0).integers(-1, 2, (41, 60_001)).astype(np.int8)
    results = set()
    for threads in (1, 2, 3):
        step, _, entries = e_step(star(40, 0.7), threads=threads)
        results.add(step.counts(entries, codes, np.ones(60_001))[0].tobytes())
    assert len(results) == 1


def test_spare_lanes_add_nothing_in_a_long_chain_of_complete_columns():
    count = 1100
    tables = Tables([2] * (count + 1), [(count,), *((count, i, i + 1) for i in range(count - 1))])
    step = Expectation(tables, [""] * (count + 1), count, range(count), Limits.of(), runs=1000)
    entries, codes = np.tile([0.9, 0.1], 1 + 4 * (count - 1)), np.zeros((count, 3), np.int8)
    counts, _ = step.counts(entries, codes, np.ones(3))
    assert_allclose(tables.views(counts)[-1][:, 0, 0], [2.7, 0.3])
