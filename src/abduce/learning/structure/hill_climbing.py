"""Hill climbing: make the best change to one arc, until none helps."""

import numpy as np

from abduce.learning.structure.kernel import Problem
from abduce.learning.structure.scores import neighbours
from abduce.runtime import progress
from abduce.runtime.arrays import Bools


def hill_climb(problem: Problem, start: Bools) -> Bools:
    """A graph that no addition, removal or reversal of one arc improves."""
    graph = _Graph(problem, start)
    with progress.task("Climbing") as advance:
        while changes := graph.best_changes():
            for parent, child in changes:
                graph.toggle(parent, child)
                graph.rescore(child)
            advance(1)
    return graph.arcs


class _Graph:
    def __init__(self, problem: Problem, start: Bools) -> None:
        self._problem = problem
        self.arcs = np.zeros_like(start)
        # Both by (from, to). Unlike bare reachability, a number of paths is easily kept up to
        # date when an arc goes, and it tells whether an arc is the only path between its ends.
        self._paths = np.eye(len(start), dtype=np.uint64)
        self._gains = np.empty(start.shape)
        for child, parent in np.argwhere(start).tolist():
            self.toggle(parent, child)
        for child in range(len(start)):
            self.rescore(child)

    def toggle(self, parent: int, child: int) -> None:
        above = self._paths[:, parent].nonzero()[0]
        through = self._paths[above, parent, None] * self._paths[child]
        self._paths[above] += -through if self.arcs[child, parent] else through
        self.arcs[child, parent] ^= True

    def rescore(self, child: int) -> None:
        scores = neighbours(self._problem, self.arcs, child)
        self._gains[:, child] = scores - scores[child]

    def best_changes(self) -> list[tuple[int, int]]:
        """The (parent, child) pairs to toggle: one, two for a reversal, or none at the top."""
        gains, tolerance = self._gains, self._problem.tolerance
        singles = np.where(self._paths.T, -np.inf, gains)
        best = singles.max()
        children, parents = np.divmod(self.arcs.ravel().nonzero()[0], len(gains))
        reversals = gains[parents, children] + gains[children, parents]
        reversals[self._paths[parents, children] != 1] = -np.inf
        if reversals.max(initial=-np.inf) > max(best, 0) + tolerance:
            arc = reversals.argmax()
            parent, child = int(parents[arc]), int(children[arc])
            return [(parent, child), (child, parent)]
        if best <= tolerance:
            return []
        # The two directions of an arc often tie. The columns' order decides, not rounding.
        return [divmod(int((singles >= best - tolerance / 2).argmax()), len(gains))]
