"""Greedy elimination orders."""

import heapq
import math
from collections.abc import Collection, Iterable, Sequence
from random import Random
from typing import Literal, get_args

Heuristic = Literal["min-size", "min-fill", "weighted-min-fill"]
HEURISTICS: tuple[Heuristic, ...] = get_args(Heuristic)

HOPELESS_LOG_SIZE = 120
"""No search has made up for a factor of two to this power entries."""


def elimination_order(
    scopes: Iterable[Sequence[int]],
    sizes: Sequence[int],
    keep: Collection[int] = (),
    heuristic: Heuristic = "min-fill",
    random: Random | None = None,
    last: Collection[int] = (),
) -> list[int]:
    """The variables in `scopes`, but for `keep`, taking the cheapest to eliminate each time.

    Eliminating a variable joins its neighbours to each other. "min-size" takes the variable that
    makes the smallest factor, "min-fill" the one that adds the fewest edges, and
    "weighted-min-fill" counts each new edge as the product of its ends' sizes. `random` blurs
    the scores, so that each call gives another good order. The variables in `last` wait for all
    the others.

    >>> elimination_order([(0, 1), (0, 2), (0, 3)], sizes=[2, 4, 3, 2], keep=[1])
    [3, 2, 0]
    """
    weights = sizes if heuristic == "weighted-min-fill" else [1] * len(sizes)
    graph = _EliminationGraph(scopes, sizes, weights)
    blur = {v: random.uniform(1, _BLUR) if random else 1 for v in graph.neighbours}

    def score(variable: int) -> tuple[bool, float, float, int]:
        fill, size = graph.fill[variable], graph.log_size[variable]
        if heuristic == "min-size":
            return variable in last, size + _LOG_UNIT * math.log2(blur[variable]), fill, variable
        return variable in last, fill * blur[variable], size, variable

    keep = set(keep)
    scores = {variable: score(variable) for variable in graph.neighbours if variable not in keep}
    queue = sorted(scores.values())
    order: list[int] = []
    while scores:
        entry = heapq.heappop(queue)
        variable = entry[-1]
        if scores.get(variable) != entry:
            continue  # Its score has changed since.
        if graph.log_size[variable] > HOPELESS_LOG_SIZE * _LOG_UNIT:
            return order + sorted(scores, key=scores.__getitem__)  # No care will save it now.
        del scores[variable]
        order.append(variable)
        for changed in graph.eliminate(variable):
            if changed in scores:
                scores[changed] = score(changed)
                heapq.heappush(queue, scores[changed])
    return order


def sweep_order(
    scopes: Sequence[Sequence[int]], sizes: Sequence[int], keep: Collection[int] = ()
) -> tuple[list[int], float]:
    """Each variable after its last factor, and log2 of the largest product that this makes.

    That suits a model that is written layer by layer, where a greedy order starts everywhere.

    >>> sweep_order([(0, 1), (1, 2), (0, 3)], sizes=[2, 2, 2, 2])
    ([1, 2, 0, 3], 3.0)
    """
    last = {variable: place for place, scope in enumerate(scopes) for variable in scope}
    order: list[int] = []
    met: set[int] = set()
    width = widest = 0.0
    for place, scope in enumerate(scopes):
        width += sum(math.log2(sizes[variable]) for variable in scope if variable not in met)
        met.update(scope)
        widest = max(widest, width)
        order += (finished := [v for v in scope if last[v] == place and v not in keep])
        width -= sum(math.log2(sizes[variable]) for variable in finished)
    return order, widest


_BLUR = 1.5
_LOG_UNIT = 2**20  # Logarithms are whole numbers of this unit, so that their sums are exact.


class _EliminationGraph:
    """Which variables share a factor, with each variable's scores kept up to date.

    Updating the scores edge by edge keeps a variable with thousands of neighbours cheap.
    """

    def __init__(
        self, scopes: Iterable[Sequence[int]], sizes: Sequence[int], weights: Sequence[int]
    ) -> None:
        self._weights = weights
        self._logs = [round(_LOG_UNIT * math.log2(size)) for size in sizes]
        self._neighbours_weight = [0] * len(sizes)
        self.neighbours: dict[int, set[int]] = {}
        self.fill = [0] * len(sizes)
        """The weight of the pairs of a variable's neighbours that are not yet joined."""
        self.log_size = list(self._logs)
        """The size of the factor over a variable and its neighbours."""
        for scope in scopes:
            for variable in scope:
                self.neighbours.setdefault(variable, set())
            self._join_all(scope)

    def eliminate(self, variable: int) -> set[int]:
        """Remove a variable, join its neighbours, and return those whose scores changed."""
        around = self.neighbours[variable]
        changed = self._join_all(list(around)) if self.fill[variable] else set()
        weight = self._weights[variable]
        clique_weight = self._neighbours_weight[variable]
        for other in around:
            self.neighbours[other].remove(variable)
            self._neighbours_weight[other] -= weight
            self.log_size[other] -= self._logs[variable]
            outside = self._neighbours_weight[other] - (clique_weight - self._weights[other])
            self.fill[other] -= weight * outside
        return changed | self.neighbours.pop(variable)

    def _join_all(self, variables: Sequence[int]) -> set[int]:
        changed: set[int] = set()
        for position, first in enumerate(variables):
            joined = self.neighbours[first]
            for second in variables[:position]:
                if second not in joined:
                    changed |= self._join(first, second)
        return changed

    def _join(self, first: int, second: int) -> set[int]:
        """Add an edge, and return the variables next to both of its ends."""
        weights, fill = self._weights, self.fill
        common = self.neighbours[first] & self.neighbours[second]
        edge_weight = weights[first] * weights[second]
        common_weight = 0
        for variable in common:
            fill[variable] -= edge_weight
            common_weight += weights[variable]
        for end, other in ((first, second), (second, first)):
            fill[end] += weights[other] * (self._neighbours_weight[end] - common_weight)
            self.neighbours[end].add(other)
            self._neighbours_weight[end] += weights[other]
            self.log_size[end] += self._logs[other]
        return common
