"""Many files, a log too large to keep in memory, and a cluster."""

import os
import tracemalloc
from contextlib import nullcontext
from functools import partial

import numpy as np
import polars as pl
import psutil
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from abduce import AbduceError, Engine, Network, Variable, example, sample
from abduce.learning import fit, kept
from abduce.runtime import progress

COFFEE = example("coffee")
FULL = sample(COFFEE, 4000, seed=0).cast(pl.String)
GAPPY = FULL.select(
    pl.when(pl.Series(np.random.default_rng(seed).random(4000) > 0.1)).then(name).alias(name)
    for seed, name in enumerate(FULL.columns)
)
STATELESS = Network(Variable(v.name, parents=v.parents) for v in COFFEE.variables.values())


def assert_same_fit(left, right):
    assert left.fit_report.cases == right.fit_report.cases
    assert_allclose(left.fit_report.em.objectives, right.fit_report.em.objectives, rtol=1e-12)
    for name, variable in left.variables.items():
        assert_allclose(variable.counts, right.variable(name).counts, rtol=1e-9, atol=1e-12)
        assert_allclose(variable.table, right.table(name), rtol=1e-9)


def test_a_glob_of_files_is_one_log(tmp_path):
    FULL[:1].write_csv(tmp_path / "week1.csv")
    FULL[1:].select(FULL.columns[::-1]).write_parquet(tmp_path / "week2.parquet")
    assert fit(STATELESS, tmp_path / "week*") == fit(STATELESS, FULL)
    assert fit(COFFEE, sorted(tmp_path.iterdir())) == fit(COFFEE, FULL)
    with pytest.raises(AbduceError, match="no file matches"):
        fit(COFFEE, tmp_path / "month*")
    FULL.drop("ta").write_csv(tmp_path / "week3.csv")
    with pytest.raises(AbduceError, match=r"week3\.csv: no column for ta"):
        fit(COFFEE, tmp_path / "week*")


def test_em_streams_a_log_that_it_cannot_hold(tmp_path, monkeypatch):
    expected = fit(COFFEE, GAPPY, tolerance=1e-3)
    monkeypatch.setattr(kept, "CHUNK_CELLS", 20_000)
    monkeypatch.setattr(kept, "BYTES_IN_MEMORY", 20_000)
    assert_same_fit(fit(COFFEE, GAPPY, tolerance=1e-3), expected)

    monkeypatch.setattr("abduce.cases.delimited.BLOCK_BYTES", 2**16)
    peaks = []
    for rows in (10_000, 40_000):
        cells = np.random.default_rng(0).choice(["0", "1", "?"], (rows, len(FULL.columns)))
        pl.DataFrame(cells, FULL.columns).write_csv(path := tmp_path / "log.csv")
        tracemalloc.start()
        fit(COFFEE, path, tolerance=1, threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 30_000 * 5  # To keep a row would take 25 bytes.


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def partitioned(frame):
    import dask.dataframe

    return dask.dataframe.from_pandas(frame.to_pandas(), npartitions=4)


def test_a_cluster_counts_like_one_process(client):
    assert fit(STATELESS, partitioned(FULL)) == fit(STATELESS, FULL)
    with pytest.raises(AbduceError, match=r"partition 3: the row with index 3999, column 'ta'"):
        fit(COFFEE, partitioned(FULL.with_columns(FULL["ta"].clone().scatter(3999, "yse"))))


def test_a_cluster_predicts_like_one_process(client):
    predict = partial(Engine(COFFEE).predict, targets=["dp"], carry=["he"])
    answers = predict(partitioned(GAPPY))
    assert answers.npartitions == 4
    assert_frame_equal(answers.compute(), predict(GAPPY.to_pandas()), rtol=1e-12, check_dtype=False)


def test_em_on_a_cluster_survives_a_lost_worker(client):
    iterations, lost = [], []

    def lose_a_worker_midway(amount):
        iterations.append(amount)
        if len(iterations) == 2:
            held = client.has_what()
            lost.append(max(held, key=lambda worker: len(held[worker])))
            assert held[lost[0]]
            psutil.Process(client.run(os.getpid)[lost[0]]).kill()

    def listener(description, total):
        return nullcontext(lose_a_worker_midway if "EM" in description else lambda amount: None)

    with progress.listening(listener):
        fitted = fit(COFFEE, partitioned(GAPPY), tolerance=1e-3)
    assert len(iterations) > 2
    assert lost[0] not in client.nthreads()
    assert_same_fit(fitted, fit(COFFEE, GAPPY, tolerance=1e-3))
