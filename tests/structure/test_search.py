import math
from collections import Counter
from itertools import combinations, permutations, product

import numpy as np
import polars as pl
import pytest

from abduce import AbduceError, BDeu, Network, Variable, example, load, sample
from abduce.learning.structure import cache, learn
from abduce.learning.structure.constraints import Constraints
from abduce.learning.structure.equivalence import compelled
from abduce.learning.structure.scores import Score, neighbours

from support.models import random_network
from support.shared import DATA, needs_shared

COFFEE = example("coffee")
LOG = sample(COFFEE, 5000, seed=1)
SEARCHES = ["ordering", "hill-climbing"]


def family_score(frame, child, parents, score="bic"):
    """By the textbook's formulas, one cell at a time."""
    states = len(frame.schema[child].categories)
    rows = math.prod(len(frame.schema[parent].categories) for parent in parents)
    cells = {tuple(cell): n for *cell, n in frame.group_by(*parents, child).len().rows()}
    totals = Counter()
    for cell, n in cells.items():
        totals[cell[:-1]] += n
    if score == "bic":
        likelihood = sum(n * math.log(n / totals[cell[:-1]]) for cell, n in cells.items())
        return likelihood - math.log(frame.height) / 2 * rows * (states - 1)
    a = 1 if score == "k2" else score.equivalent_sample_size / (rows * states)
    return sum(math.lgamma(n + a) - math.lgamma(a) for n in cells.values()) + sum(
        math.lgamma(a * states) - math.lgamma(n + a * states) for n in totals.values()
    )


def bic(frame, network):
    return sum(family_score(frame, name, network.parents(name)) for name in network.variables)


def arcs_of(network):
    return {(parent, name) for name in network.variables for parent in network.parents(name)}


def matrix_of(network):
    names = network.variables
    return np.array([[parent in network.parents(child) for parent in names] for child in names])


def distance(first, second):
    """The structural Hamming distance between two equivalence classes."""
    marks = [a | (a & ~compelled(a, a & False)).T for a in map(matrix_of, (first, second))]
    differs = marks[0] != marks[1]
    return (differs | differs.T).sum() // 2


def is_acyclic(arcs):
    return not np.linalg.matrix_power(arcs.astype(float), len(arcs)).any()


@pytest.mark.parametrize("score", ["bic", "k2", BDeu(7)])
def test_a_family_and_its_neighbours_get_the_textbook_scores(score):
    rng = np.random.default_rng(0)
    sizes = [
        3,
        2,
        70,
        4,
        1,
        2,
        60,
    ]  # More than one word of marks, and more cases than a byte holds.
    space = Network(Variable(f"v{i}", range(size)) for i, size in enumerate(sizes))
    names = list(space.variables)
    codes = np.array([rng.choice(n, 3000, p=rng.dirichlet(np.ones(n))) for n in sizes])
    frame = pl.DataFrame(
        pl.Series(name, row.astype(str), pl.Enum(space.states(name)))
        for name, row in zip(names, codes, strict=True)
    )
    problem = Score.of(score).problem(codes, Constraints.of(space))
    for child, parents in [(0, set()), (1, {0, 3}), (3, {0, 1, 5}), (5, {1, 2}), (6, {1})]:
        arcs = np.zeros((7, 7), bool)
        arcs[child, list(parents)] = True
        for other, found in enumerate(neighbours(problem, arcs, child)):
            toggled = [names[p] for p in (parents ^ {other}) - {child}]
            expected = (
                -math.inf if other == 4 else family_score(frame, names[child], toggled, score)
            )
            assert found == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("seed", range(8))
def test_the_default_search_finds_the_best_of_all_graphs(seed):
    frame = sample(random_network(seed, most_variables=6), 1000, seed)
    names = frame.columns
    scores = {
        (child, frozenset(parents)): family_score(frame, child, parents)
        for child in names
        for size in range(len(names))
        for parents in combinations(sorted(set(names) - {child}), size)
    }
    best = {frozenset(): 0.0}  # By dynamic programming over the sets that can come first.
    for size in range(1, len(names) + 1):
        for first in map(frozenset, combinations(names, size)):
            best[first] = max(
                best[first - {child}] + score
                for (child, parents), score in scores.items()
                if child in first and parents <= first
            )
    assert bic(frame, learn(frame, arc_cost=0)) == pytest.approx(best[frozenset(names)])


def test_no_single_change_improves_on_hill_climbing():
    frame = LOG.select("fp", "pw", "cb", "gw", "vp", "lo", "me", "wr")
    names, arcs = frame.columns, matrix_of(learn(frame, search="hill-climbing"))

    def score(graph, children):
        return sum(
            family_score(frame, names[c], [names[p] for p in np.flatnonzero(graph[c])])
            for c in children
        )

    for child, parent in permutations(range(len(names)), 2):
        changed = arcs.copy()
        changed[child, parent] ^= True
        changed[parent, child] = False
        if is_acyclic(changed):
            assert score(changed, (child, parent)) <= score(arcs, (child, parent)) + 1e-6


@needs_shared
@pytest.mark.parametrize(("name", "most"), [("alarm", 12), ("insurance", 21)])
def test_the_default_search_comes_close_to_the_true_graph(name, most):
    true = load(DATA / "networks" / f"{name}.bif.gz")
    frame = sample(true, 20_000, seed=7)
    found, climbed = learn(frame, effort=0.3), learn(frame, search="hill-climbing")
    assert bic(frame, found) >= max(bic(frame, true), bic(frame, climbed))
    assert distance(found, true) <= most


def test_parents_that_tell_only_together_are_found():
    bits = np.random.default_rng(0).integers(2, size=(2000, 6))
    bits[:, 0] = bits[:, 1] ^ bits[:, 2]
    assert not arcs_of(learn(bits, search="hill-climbing"))
    arcs = arcs_of(learn(bits))
    assert len(arcs) == 2
    assert {name for arc in arcs for name in arc} == {"x0", "x1", "x2"}


def test_the_default_keeps_chance_arcs_out_of_a_wide_table():
    noise = np.random.default_rng(0).integers(2, size=(300, 60))
    assert len(arcs_of(learn(noise, effort=0.05))) <= 3
    assert len(arcs_of(learn(noise, effort=0.05, arc_cost=0))) >= 15


def test_the_result_depends_on_neither_threads_nor_the_room_in_the_cache(monkeypatch):
    frame = LOG.head(500)
    expected = learn(frame, effort=0.05, threads=1)
    monkeypatch.setattr(cache, "_BYTES", 4000)
    assert learn(frame, effort=0.05, threads=2) == expected


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("score", ["bic", "bdeu", "k2"])
def test_constraints_hold(search, score):
    tiers = [["he", "fp", "dp"], ["pw", "cb"], ["ta", "lo"]]
    require, forbid = [("ta", "wv"), ("wv", "LS")], [("dp", "hp"), ("hp", "dp")]
    options = {"require": require, "forbid": forbid, "tiers": tiers, "max_parents": 2}
    network = learn(LOG, search=search, score=score, effort=0.2, **options)
    arcs = arcs_of(network)
    assert {("ta", "wv"), ("wv", "ls"), ("fp", "pw")} <= arcs
    assert arcs.isdisjoint(forbid)
    for earlier, later in combinations(tiers, 2):
        assert arcs.isdisjoint(product(later, earlier))
    assert max(len(network.parents(name)) for name in network.variables) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"search": "hill"}, "no search 'hill'"),
        ({"score": "bdue"}, "did you mean 'bdeu'"),
        ({"score": BDeu(0)}, "above 0"),
        ({"effort": math.nan}, "effort must be a number"),
        ({"arc_cost": -1}, "cost of an arc must be a number"),
        ({"search": "tan"}, "needs a target"),
        ({"search": "tan", "target": "dp", "score": "k2"}, "no score"),
        ({"search": "tan", "target": "dp", "forbid": [("dp", "hp")]}, "dp -> hp is both required"),
        ({"require": [("he", "ls"), ("ls", "he")]}, "required arcs: the arrows form a cycle"),
        ({"require": ("he", "ls")}, "an arc is a pair"),
        ({"forbid": [("he", "lss")]}, "forbidden arcs: no variable 'lss'; did you mean 'ls'"),
        ({"require": [("ls", "he")], "tiers": ["he", "ls"]}, "against the tiers"),
        ({"tiers": [["he"], ["he"]]}, "he is in two"),
        ({"require": [("he", "ls")], "max_parents": 0}, "ls: it is required to have 1 parent"),
        ({"faults": {"dp": "broken"}}, "faults: no state 'broken' in dp"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(AbduceError, match=cause):
        learn(LOG, **options)


def test_tan_is_the_likeliest_tree():
    frame = LOG.select("pw", "gw", "me", "ta", "wv", "hp")
    features = frame.columns[1:]
    network = learn(frame, search="tan", target="pw")
    penalty = math.log(frame.height)  # Each extra parent adds two parameters.
    gain = {
        (p, c): family_score(frame, c, ["pw", p]) - family_score(frame, c, ["pw"]) + penalty
        for p, c in permutations(features, 2)
    }
    trees = (
        edges
        for edges in combinations(combinations(features, 2), 4)
        if np.linalg.matrix_rank([[(f == a) - (f == b) for f in features] for a, b in edges]) == 4
    )
    tree = arcs_of(network) - {("pw", feature) for feature in features}
    assert len(arcs_of(network)) == 9
    assert sum(map(gain.get, tree)) == pytest.approx(max(sum(map(gain.get, t)) for t in trees))


def test_compelled_arcs_are_those_that_all_equivalent_graphs_share():
    def colliders(arcs):
        apart = ~(arcs | arcs.T | np.eye(len(arcs), dtype=bool))
        return (arcs[:, :, None] & arcs[:, None, :] & apart).tobytes()

    rng = np.random.default_rng(0)
    for _ in range(60):
        arcs = np.tril(rng.random((5, 5)) < 0.65, -1)
        known = arcs & (rng.random((5, 5)) < 0.15)
        graphs = [(arcs | arcs.T) & np.greater.outer(r, r) for r in permutations(range(5))]
        same = [g for g in graphs if colliders(g) == colliders(arcs) and (g >= known).all()]
        np.testing.assert_array_equal(compelled(arcs, known), np.all(same, axis=0))


@pytest.mark.parametrize("search", SEARCHES)
def test_structural_em_finds_a_chain_when_few_rows_are_complete(search):
    link = [[0.9, 0.1], [0.2, 0.8]]
    links = [Variable(f"x{i}", [0, 1], [f"x{i - 1}"], link) for i in range(1, 8)]
    true = Network([Variable("x0", [0, 1], table=[0.5, 0.5]), *links])
    cells = sample(true, 4000).select(pl.all().to_physical()).to_numpy().astype(float)
    cells[np.random.default_rng(0).random(cells.shape) < 0.3] = np.nan
    network = learn(cells, search=search, tiers=list(true.variables))
    assert arcs_of(network) == arcs_of(true)
    np.testing.assert_allclose(network.table("x4"), link, atol=0.04)
    assert network.fit_report.cases + network.fit_report.blank_rows == 4000
