"""Tree-augmented naive Bayes."""

import numpy as np

from abduce.learning.structure.kernel import Problem
from abduce.learning.structure.scores import neighbours
from abduce.runtime.arrays import Bools


def augment_with_tree(problem: Problem, required: Bools) -> Bools:
    """Add the spanning tree that gains most, by Prim's algorithm.

    Under the likelihood, with the class required as a parent of every other variable, an arc
    gains the mutual information of its ends given the class.
    """
    arcs = required.copy()
    scores = np.array([neighbours(problem, arcs, child) for child in range(len(arcs))])
    gains = scores - scores.diagonal()[:, None]
    in_tree = np.zeros(len(arcs), bool)
    best_gain, best_parent = np.full(len(arcs), -np.inf), np.zeros(len(arcs), int)
    awaited = required.sum(axis=1)
    for _ in range(len(arcs)):
        ready = np.flatnonzero(~in_tree & (awaited == 0))
        child = ready[best_gain[ready].argmax()]
        arcs[child, best_parent[child]] |= best_gain[child] > -np.inf
        in_tree[child] = True
        awaited -= required[:, child]
        better = gains[:, child] > best_gain + problem.tolerance
        best_gain[better], best_parent[better] = gains[better, child], child
    return arcs
