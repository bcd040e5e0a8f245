"""The search over orderings, which goes on from where hill climbing stops."""

import math
from graphlib import TopologicalSorter

import numpy as np

from abduce.learning.structure.cache import empty_cache
from abduce.learning.structure.kernel import MOST_PARENTS, Problem
from abduce.learning.structure.order_kernel import Ordering, improve_ordering
from abduce.learning.structure.scores import neighbours
from abduce.runtime import progress
from abduce.runtime.arrays import Bools
from abduce.runtime.threads import spans

_ROUNDS_A_CALL = 20
_FRUITLESS_FAMILIES_A_VARIABLE = 200


def search_orderings(
    problem: Problem, start: Bools, effort: float, random: np.random.Generator
) -> Bools:
    """A graph that scores at least as well as `start`. The work depends on no clock."""
    count = len(start)
    cache, state = empty_cache(count, random), _ordering(problem, start, random)
    # A small graph is soon exhausted, and in a large one each round costs more.
    rounds = math.ceil(effort * max(min(40 * count, 2000), 5 * count))
    best, scored_by_then = -math.inf, 0
    with progress.task("Searching orderings", rounds) as advance:
        for span in spans(rounds, _ROUNDS_A_CALL):
            improve_ordering(problem, cache, state, span.stop - span.start)
            advance(span.stop - span.start)
            # Around a variable with many children, one round scores hundreds of families.
            score, scored = state.scores.diagonal().sum(), int(cache.used[1])
            if score > best + problem.tolerance:
                best, scored_by_then = score, scored
            elif scored - scored_by_then > effort * _FRUITLESS_FAMILIES_A_VARIABLE * count:
                break
    arcs = np.zeros_like(start)
    for row, (parents, *family) in zip(arcs, state.families.tolist(), strict=False):
        row[family[:parents]] = True
    return arcs


def _ordering(problem: Problem, arcs: Bools, random: np.random.Generator) -> Ordering:
    count = len(arcs)
    parents = {child: row.nonzero()[0].tolist() for child, row in enumerate(arcs)}
    order = np.array([*TopologicalSorter(parents).static_order()])
    families, scores = (
        np.zeros((count + 2, MOST_PARENTS + 1), np.int64),
        np.zeros((count + 2, count)),
    )
    for child, found in parents.items():
        families[child, : len(found) + 1] = len(found), *found
        scores[child] = neighbours(problem, arcs, child)
    seed = random.integers(2**63, size=1, dtype=np.uint64)
    return Ordering(order, 2 * order.argsort(), families, scores, np.ones(count, bool), seed)
