import itertools
import math
from random import Random

import pytest

from abduce.planning.annealing import annealed
from abduce.planning.order import HEURISTICS, elimination_order
from abduce.planning.plan import Plan, Problem
from abduce.planning.search import Stakes, best_plan, quick_plan


def grid(side):
    cells = range(side * side)
    edges = [(i, i + 1) for i in cells if (i + 1) % side] + [(i, i + side) for i in cells[:-side]]
    return Problem([2] * len(cells), edges)


@pytest.mark.parametrize("heuristic", HEURISTICS)
def test_each_choice_is_the_best_by_a_score_worked_out_afresh(heuristic):
    for seed in range(30):
        random = Random(seed)
        sizes = [random.randint(2, 5) for _ in range(12)]
        scopes = [random.sample(range(12), random.randint(1, 3)) for _ in range(14)]
        edges = {frozenset(pair) for scope in scopes for pair in itertools.combinations(scope, 2)}
        left = {variable for scope in scopes for variable in scope}
        for chosen in elimination_order(scopes, sizes, heuristic=heuristic):
            scores, fills = {}, {}
            for variable in left:
                around = [other for other in left if {variable, other} in edges]
                fills[variable] = set(map(frozenset, itertools.combinations(around, 2))) - edges
                scores[variable] = {
                    "min-size": math.prod(sizes[v] for v in (variable, *around)),
                    "min-fill": len(fills[variable]),
                    "weighted-min-fill": sum(sizes[a] * sizes[b] for a, b in fills[variable]),
                }[heuristic]
            assert scores[chosen] == min(scores.values())
            edges |= fills[chosen]
            left.remove(chosen)
        assert not left


def test_annealing_gives_a_whole_tree_that_beats_min_fill():
    start = quick_plan(grid(14))
    plan = annealed(start, entry_cost=2, sweeps=3000, seed=1)
    assert sorted(node for pair in plan.pairs for node in pair) == list(range(plan.root))
    assert plan.terms < start.terms / 2


def test_the_search_is_reproducible():
    stakes = Stakes(entry_cost=2, seconds_a_term=1e-6, patience=0.3)
    assert best_plan(grid(10), stakes).pairs == best_plan(grid(10), stakes).pairs


def test_a_maximum_waits_for_the_sums_beside_it_unless_relaxed():
    problem = Problem([2, 2], [(0,), (0, 1), (1,)], maximised=frozenset({0}))
    pairs = [(0, 1), (3, 2)]
    assert [set(step.eliminated) for step in Plan(problem, pairs).steps] == [set(), {0, 1}]
    assert [step.eliminated for step in Plan(problem, pairs, relaxed_above=2).steps] == [(0,), (1,)]
