"""Counting complete cases. Counts add up, so cases may come in any number of batches."""

import math
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from abduce.learning.kernel import SMALL_TABLE, count_cases
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.threads import in_parallel, spans

_STEPS_PER_THREAD = 2**20  # Less work than this does not pay for starting a thread.


class TableCounts:
    """How many cases fall in each cell of some tables, whatever the number of threads.

    >>> counts = TableCounts(sizes=[2, 3], scopes=[[0], [0, 1]])
    >>> counts.add(np.array([[0, 1, 1], [2, 0, 0]], np.int8))
    >>> counts.tables()
    [array([1., 2.]), array([[0., 0., 1.],
           [2., 0., 0.]])]
    """

    def __init__(self, sizes: Sequence[int], scopes: Sequence[Sequence[int]]) -> None:
        """`sizes` has each variable's number of states; `scopes`, each table's variables."""
        self._sizes = np.array(sizes, np.int64)
        self._scopes = scopes
        self._joints, self._joint_of = _joined(sizes, scopes)
        self._shapes = [[sizes[variable] for variable in joint] for joint in self._joints]
        self._members = np.array([*chain.from_iterable(self._joints)], np.int64)
        self._first_member = np.cumsum([0, *map(len, self._joints)])
        self._first_cell = np.cumsum([0, *map(math.prod, self._shapes)])
        self._counts = np.zeros(self._first_cell[-1])

    def add(self, codes: Ints, weights: Floats | None = None, threads: int = 1) -> None:
        """Count the cases in `codes`, which has shape (variables, cases) and no blanks."""
        # One layout, so that the kernel is compiled once.
        codes = np.require(codes, requirements=["C", "W"])
        weights = np.require(() if weights is None else weights, np.float64, ["C", "W"])

        def count(share: slice) -> None:
            ends = slice(share.start, share.stop + 1)
            layout = self._sizes, self._members, self._first_member[ends], self._first_cell[ends]
            count_cases(codes, weights, *layout, self._counts)

        # A table belongs to one thread, so its weights are always added in the same order.
        tables = len(self._shapes)
        threads = min(threads, 1 + tables * codes.shape[1] // _STEPS_PER_THREAD)
        in_parallel(count, spans(tables, math.ceil(tables / threads) or 1), threads)

    def tables(self) -> list[Floats]:
        """The counts so far, with an axis for each variable of a table's scope."""
        extents = zip(pairwise(self._first_cell.tolist()), self._shapes, strict=True)
        joints = [self._counts[start:stop].reshape(shape) for (start, stop), shape in extents]
        return [
            _summed_to(scope, joints[joint], self._joints[joint])
            for scope, joint in zip(self._scopes, self._joint_of, strict=True)
        ]


def _joined(
    sizes: Sequence[int], scopes: Sequence[Sequence[int]]
) -> tuple[list[list[int]], list[int]]:
    """The scopes of fewer tables that cover these, and which of them covers each.

    A case costs one addition for each table, however large, so small tables are counted as one.
    """
    joints: list[list[int]] = []
    joint_of = []
    for scope in scopes:
        union = [*dict.fromkeys([*joints[-1], *scope])] if joints else None
        # One-state variables count double, to keep within NumPy's number of axes.
        if union and math.prod([max(sizes[variable], 2) for variable in union]) <= SMALL_TABLE:
            joints[-1] = union
        else:
            joints.append([*scope])
        joint_of.append(len(joints) - 1)
    return joints, joint_of


def _summed_to(scope: Sequence[int], counts: Floats, axes: list[int]) -> Floats:
    kept = [axes.index(variable) for variable in scope]
    summed = [axis for axis in range(len(axes)) if axis not in kept]
    shape = [counts.shape[axis] for axis in kept]
    return np.asarray(counts.transpose(kept + summed).reshape(*shape, -1).sum(axis=-1))
