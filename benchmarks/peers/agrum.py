"""pyAgrum."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
import pyagrum as gum

from benchmarks.peers import Findings, Tables
from benchmarks.timing import time_a_case, timed

_THREADS = 1, 2


def _network(tables: Tables) -> Any:
    """Built from the arrays, because its BIF reader rounds to single precision."""
    network = gum.BayesNet()
    for name, (states, _, _) in tables.items():
        network.add(gum.LabelizedVariable(name, name, list(states)))
    for name, (_, parents, table) in tables.items():
        for parent in reversed(parents):
            network.addArc(parent, name)
        network.cpt(name).fillWith(table.ravel().tolist())
    return network


def _posteriors(engine: Any, findings: Findings, names: Any) -> list[Any]:
    engine.setEvidence(findings)
    engine.makeInference()
    return [engine.posterior(name) for name in names]


def _flat(posteriors: list[Any]) -> Any:
    return np.concatenate([posterior.toarray() for posterior in posteriors])


def marginals(
    tables: Tables, cases: list[Findings], method: str, threads: int
) -> tuple[float, Any]:
    network = _network(tables)
    engine = getattr(gum, method)(network)
    engine.setNumberOfThreads(threads)
    first = _flat(_posteriors(engine, cases[0], tables))
    return time_a_case(lambda case: _posteriors(engine, case, tables), cases, 0.7), first


def most_probable(tables: Tables, cases: list[Findings]) -> tuple[float, list[Findings | None]]:
    """It often ends in "Fatal error: Empty tensor". The time is then that until the error."""
    network = _network(tables)
    engine = gum.LazyPropagation(network)
    engine.setNumberOfThreads(1)

    def explain(case: Findings) -> Findings | None:
        engine.setEvidence(case)
        try:
            return dict(engine.mpe().todict(withLabels=True))
        except gum.FatalError:
            return None

    return time_a_case(explain, cases), list(map(explain, cases))


def approximate(tables: Tables, findings: Findings, method: str, steps: int) -> tuple[float, Any]:
    """The time of one iteration or sample."""
    network = _network(tables)

    def answer() -> tuple[int, Any]:
        engine = getattr(gum, method)(network)
        engine.setEpsilon(0)
        engine.setMinEpsilonRate(0)
        engine.setMaxIter(steps)
        found = _posteriors(engine, findings, tables)
        return engine.nbrIterations(), _flat(found)

    seconds, (done, found) = timed(answer)
    return seconds / done, found


def load(path: str) -> tuple[float, int]:
    return timed(lambda: gum.loadBN(path).size())


def em_iteration(tables: Tables, path: str) -> tuple[float, int]:
    network = _network(tables)

    def learn() -> int:
        learner = gum.BNLearner(path, network, ["?"])
        learner.useSmoothingPrior(1)
        learner.useEM(1e-12)
        learner.EMsetMaxIter(2)
        learner.learnParameters(network.dag())
        return int(learner.EMnbrIterations())

    seconds, iterations = timed(learn)
    return seconds / iterations, iterations


def hill_climbing(tables: Tables, path: str) -> tuple[float, list[tuple[str, str]]]:
    """Reading the file is left out of its time."""
    network, best = _network(tables), []
    for threads in _THREADS:
        learner = gum.BNLearner(pd.read_csv(path, dtype=str, keep_default_na=False), network)
        learner.setNumberOfThreads(threads)
        learner.useGreedyHillClimbing()
        learner.useScoreBIC()
        learner.useNoPrior()
        seconds, graph = timed(learner.learnDAG)
        best.append((seconds, [tuple(map(learner.nameFromId, arc)) for arc in graph.arcs()]))
    return min(best)


def test_values(
    tables: Tables, findings: Findings, faults: list[str], tests: list[str]
) -> tuple[float, list[float]]:
    """Each test's expected fall in the faults' entropies, with one propagation an outcome."""
    network = _network(tables)

    def values(engine: Any) -> list[float]:
        entropy = sum(p.entropy() for p in _posteriors(engine, findings, faults))
        chances = [p.tolist() for p in _posteriors(engine, findings, tests)]
        engine.setTargets(set(faults))
        bits = []
        for test, outcomes in zip(tests, chances, strict=True):
            left = 0.0
            for state, chance in zip(tables[test][0], outcomes, strict=True):
                if chance > 0:
                    after = _posteriors(engine, findings | {test: state}, faults)
                    left += chance * sum(posterior.entropy() for posterior in after)
            bits.append(entropy - left)
        engine.addAllTargets()
        return bits

    results = []
    for method, threads in itertools.product(
        (gum.LazyPropagation, gum.ShaferShenoyInference), _THREADS
    ):
        engine = method(network)
        engine.setNumberOfThreads(threads)
        results.append(timed(lambda engine=engine: values(engine)))
    return min(results)
