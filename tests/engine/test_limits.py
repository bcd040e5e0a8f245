import tracemalloc

import numpy as np
import polars as pl
import pytest

import abduce
from abduce import AbduceError, Engine, Factor, FactorGraph, Network, NoisyMax, TooCostly, Variable

from support.models import YES_NO, chain, random_rows, star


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
    roomy, tight = Engine(model), Engine(model, memory=12_000)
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


def many_states(size, noisy=False):
    """a -> b -> c, with this many states each."""
    rng, states = np.random.default_rng(0), list(map(str, range(size)))
    prior, first, second = (random_rows(rng, shape, 0) for shape in (size, *[(size, size)] * 2))
    if noisy:
        effect = Variable("b", states, ["a"], NoisyMax({"a": first[:2]}, prior))
        return Network([Variable("a", YES_NO, table=[0.5, 0.5]), effect])
    rest = Variable("b", states, ["a"], first), Variable("c", states, ["b"], second)
    return Network([Variable("a", states, table=prior), *rest])


def coin_flips(columns, rows):
    rng = np.random.default_rng(0)
    return pl.DataFrame({column: rng.choice(YES_NO, rows) for column in columns})


@pytest.mark.parametrize(
    ("model", "query"),
    [
        (many_states(200), lambda engine: engine.most_probable(k=3000)),
        (many_states(200), lambda engine: engine.sample(10_000)),
        (many_states(200, noisy=True), lambda engine: engine.marginals({"b": "100"})),
        (chain(60), lambda engine: engine.most_probable(k=1400)),
        (chain(60), lambda engine: engine.sample(10_000, {"x59": "no"})),
        (chain(60), lambda engine: engine.joint([f"x{i}" for i in range(16)])),
        (chain(60), lambda engine: engine.predict(coin_flips(list(engine.model.variables), 3000))),
        (
            star(200),
            lambda engine: engine.predict(
                coin_flips(engine.model.children("cause"), 2000), "cause"
            ),
        ),
    ],
)
def test_every_query_keeps_under_the_limit(model, query):
    query(Engine(model).compile())  # Loading code is not the query's memory.
    assert peak_of(lambda: query(Engine(model, memory="5MB")))[1] < 5e6


def test_a_narrow_table_costs_a_compiled_wide_model_no_more_than_its_columns():
    engine, cases = Engine(chain(1000)).compile(), coin_flips([f"x{i}" for i in range(20)], 5000)
    engine.predict(cases, "x999")
    answers, peak = peak_of(lambda: engine.predict(cases, "x999"))
    assert peak < 2e6
    np.testing.assert_allclose(answers["x999=yes"], 0.5)


def test_many_best_explanations_among_many_states():
    model = many_states(60)
    joint = np.einsum("a,ab,bc->abc", *map(model.table, "abc"))
    found = Engine(model).most_probable(k=5000)
    expected = np.sort(joint, axis=None)[::-1][:5000]
    np.testing.assert_allclose([entry.probability for entry in found], expected)
    states = [tuple(map(int, entry.assignment.values())) for entry in found]
    np.testing.assert_allclose([joint[entry] for entry in states], expected)
    assert len(set(states)) == 5000


def test_a_hopeless_model_is_refused_with_its_cost_and_the_options():
    with pytest.raises(TooCostly, match=r"would take about .*together: x\d+_\d+.*time limit"):
        Engine(grid(40, 40)).marginals()


def test_the_time_limit_can_be_set():
    with pytest.raises(TooCostly, match="the time limit is 1 µs"):
        Engine(grid(3, 3), time_limit=1e-6).marginals()


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        (lambda engine: engine.joint(list(engine.model.variables)[:60]), "name fewer variables"),
        (lambda engine: engine.joint(engine.model.variables), "name fewer variables"),
        (lambda engine: engine.most_probable(k=10**400), "ask for fewer"),
        (lambda engine: engine.sample(10**400), "draw fewer"),
    ],
)
def test_a_result_too_large_to_hold_is_refused(query, advice):
    with pytest.raises(TooCostly, match=advice):
        query(Engine(chain(1100)))


def test_a_joint_of_very_many_constants():
    engine = Engine(Network(Variable(f"v{i}", ["only"], table=[1]) for i in range(64)))
    assert engine.joint(list(engine.model.variables)[:63]).values.item() == 1
    with pytest.raises(AbduceError, match="at most 63 variables"):
        engine.joint(engine.model.variables)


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


def test_explaining_two_unconnected_tables_never_builds_their_product():
    tables = np.random.default_rng(0).random((2, *[2] * 11))
    axes = [{f"{side}{i}": [0, 1] for i in range(11)} for side in "ab"]
    engine = Engine(FactorGraph(map(Factor, axes, tables)), memory="5MB")
    [best], peak = peak_of(engine.most_probable)
    assert best.probability == pytest.approx(np.prod([t.max() / t.sum() for t in tables]))
    assert peak < 5e6
