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
        # By (from, to). Unlike bare reachability, a number of paths is easily kept up to date
        # when an arc goes, and it tells whether an arc is the only path between its ends.
        self._paths = np.eye(len(start), dtype=np.uint64)
        self._gains = np.zeros(start.shape)  # By (child, parent), whether or not a cycle forms.
        self._ceilings = np.zeros(len(start))  # No change that a child can make gains more.
        for child, parent in np.argwhere(start).tolist():
            self.toggle(parent, child)
        for child in range(len(start)):
            self.rescore(child)

    def toggle(self, parent: int, child: int) -> None:
        above = self._paths[:, parent].nonzero()[0]
        through = self._paths[above, parent, None] * self._paths[child]
        self._paths[above] += -through if self.arcs[child, parent] else through
        if self.arcs[child, parent]:
            self._ceilings[above] = self._gains[above].max(axis=1)
        self.arcs[child, parent] ^= True

    def rescore(self, child: int) -> None:
        scores = neighbours(self._problem, self.arcs, child)
        self._gains[child] = scores - scores[child]
        self._ceilings[child] = self._gains[child].max()

    def best_changes(self) -> list[tuple[int, int]]:
        """The (parent, child) pairs to toggle: one, two for a reversal, or none at the top."""
        gains, tolerance = self._gains, self._problem.tolerance
        best, single = self._best_single()
        children, parents = np.divmod(self.arcs.ravel().nonzero()[0], len(gains))
        reversals = gains[parents, children] + gains[children, parents]
        reversals[self._paths[parents, children] != 1] = -np.inf
        if reversals.max(initial=-np.inf) > max(best, 0) + tolerance:
            arc = reversals.argmax()
            parent, child = int(parents[arc]), int(children[arc])
            return [(parent, child), (child, parent)]
        return single

    def _best_single(self) -> tuple[float, list[tuple[int, int]]]:
        """The best addition or removal. Only the children that might offer it are looked at."""
        ceilings, tolerance = self._ceilings, self._problem.tolerance
        while (best := ceilings.max()) > tolerance:
            children = np.flatnonzero(ceilings >= best - tolerance / 2)
            gains = np.where(self._paths[children], -np.inf, self._gains[children])
            ceilings[children] = gains.max(axis=1)
            if ceilings[children].max() == best:
                # The two directions of an arc often tie. The columns' order decides, not rounding.
                parent, row = divmod(int((best - tolerance / 2 <= gains.T).argmax()), len(children))
                return best, [(parent, int(children[row]))]
        return best, []
