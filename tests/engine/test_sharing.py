"""One engine under several threads and processes, and under Ctrl-C."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import nullcontext
from itertools import count

import numpy as np
import pytest

import abduce
from abduce import Engine
from abduce.inference import tapes
from abduce.runtime import progress

FINDINGS = {"hp": "no", "ta": "no"}


def answers(engine, target):
    """One number from each kind of query."""
    cases = abduce.sample(engine.model, 40, seed=0)
    return [
        engine.marginals(FINDINGS)[target]["yes"],
        engine.joint(target, FINDINGS).values[1],
        engine.most_probable(FINDINGS)[0].probability,
        engine.predict(cases, target)[f"{target}=yes"].sum(),
        (engine.sample(40, FINDINGS)[target] == "yes").sum(),
    ]


@pytest.fixture
def model():
    return abduce.example("coffee")


def test_threads_may_mix_queries_while_tapes_come_and_go(model, monkeypatch):
    targets = list(model.variables)[:8]
    expected = [answers(Engine(model), target) for target in targets]
    monkeypatch.setattr(tapes.Tapes, "_worth_buying", lambda *_: True)
    monkeypatch.setattr(tapes, "_RUNS_WHEN_RENTING", 1)
    monkeypatch.setattr(tapes, "_MOST_REMEMBERED", 2)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(answers, [Engine(model)] * 24, targets * 3))
    np.testing.assert_allclose(found, expected * 3)


def test_a_spawned_worker_answers_alike(model):
    engine = Engine(model).compile()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(engine.marginals, FINDINGS).result()["dp"]["yes"] == pytest.approx(
            engine.marginals(FINDINGS)["dp"]["yes"]
        )
        with pytest.raises(abduce.AbduceError, match="did you mean 'yes'"):
            pool.submit(engine.marginals, {"hp": "yse"}).result()


@pytest.mark.parametrize("after", range(0, 60, 7))
def test_an_interrupted_engine_still_answers(model, after):
    reports, engine = count(), Engine(model)

    def advance(_):
        if next(reports) == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.listening(lambda *_: nullcontext(advance)):
        answers(engine, "dp")
    assert answers(engine, "dp") == pytest.approx(answers(Engine(model), "dp"))
