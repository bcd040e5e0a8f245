import tracemalloc

import numpy as np
import pytest

import abduce
from abduce import AbduceError, Engine, Factor, FactorGraph, TooCostly

from support.models import YES_NO


def grid(rows, columns, spread=1.0):
    """A Markov network with a random factor on each edge of a grid."""
    rng = np.random.default_rng(0)
    cells = [(r, c) for r in range(rows) for c in range(columns)]
    edges = [((r, c), (r + 1, c)) for r, c in cells if r + 1 < rows]
    edges += [((r, c), (r, c + 1)) for r, c in cells if c + 1 < columns]
    return FactorGraph(
        Factor(
            {"x{}_{}".format(*end): YES_NO for end in edge}, np.exp(rng.normal(0, spread, (2, 2)))
        )
        for edge in edges
    )


def flat(posterior):
    return [*np.concatenate(list(map(np.asarray, posterior.values()))), posterior.log_evidence]


def peak_of(query):
    tracemalloc.start()
    try:
        return query(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("memory", [15_000, 7_000])
@pytest.mark.parametrize("spread", [1, 150])
def test_recomputing_and_slicing_stay_exact(memory, spread):
    model, findings = grid(7, 7, spread), {"x0_0": "yes"}
    roomy, tight = Engine(model), Engine(model, memory=memory)
    assert tight.cost(findings).memory <= memory < roomy.cost(findings).memory
    expected = flat(roomy.marginals(findings))
    np.testing.assert_allclose(flat(tight.marginals(findings)), expected, rtol=1e-12, atol=1e-12)


def test_other_queries_under_a_tight_limit():
    model, pair = grid(6, 6), ["x2_2", "x3_4"]
    roomy, tight = Engine(model), Engine(model, memory=8_000)
    expected = roomy.joint(pair).values
    np.testing.assert_allclose(Engine(model, memory=1_500).joint(pair).values, expected)
    for ours, theirs in zip(tight.most_probable(k=3), roomy.most_probable(k=3), strict=True):
        assert ours.assignment == theirs.assignment
        assert ours.probability == pytest.approx(theirs.probability)
    draws = [tight.sample(80, seed=seed).select(pair).to_numpy() == "yes" for seed in range(8)]
    counts = np.bincount(np.concatenate(draws) @ [2, 1], minlength=4)
    np.testing.assert_allclose(counts / counts.sum(), expected.ravel(), atol=0.08)


def test_large_steps_keep_under_the_limit_on_any_number_of_threads():
    model = grid(17, 17)
    expected = flat(Engine(model, threads=1).marginals())
    assert flat(Engine(model, threads=3).marginals()) == expected
    engine = Engine(model, memory="20MB")
    posterior, peak = peak_of(engine.marginals)
    assert peak < 20e6 < Engine(model).cost().memory
    np.testing.assert_allclose(flat(posterior), expected, rtol=1e-10)


def test_a_hopeless_model_is_refused_with_its_cost_and_the_options():
    with pytest.raises(TooCostly, match=r"would take about .*together: x\d+_\d+.*time limit"):
        Engine(grid(40, 40)).marginals()


def test_the_time_limit_can_be_set():
    with pytest.raises(TooCostly, match="the time limit is 1 µs"):
        Engine(grid(3, 3), time_limit=1e-6).marginals()


def test_a_joint_too_large_to_hold_is_refused():
    model = grid(1, 60)
    with pytest.raises(TooCostly, match="name fewer variables"):
        Engine(model).joint(model.variables)


def test_a_model_too_large_to_compile_still_answers():
    engine = Engine(grid(8, 8), memory="200kB").compile()
    assert repr(engine).endswith("(not compiled)")
    np.testing.assert_allclose(flat(engine.marginals()), flat(Engine(grid(8, 8)).marginals()))


@pytest.mark.parametrize(
    "options", [{"memory": "lots"}, {"memory": -1}, {"threads": 0}, {"time_limit": "1h"}]
)
def test_bad_options(options):
    with pytest.raises(AbduceError, match="must be"):
        Engine(abduce.example("coffee"), **options)


def test_a_structure_is_refused():
    with pytest.raises(AbduceError, match="no table for a; write one, or learn it"):
        Engine(abduce.Network([abduce.Variable("a", YES_NO)]))
