"""The heart of variable elimination: summing variables out of a product, one at a time.

Each factor waits in the bucket of whichever of its variables goes first. When a variable's turn
comes, its bucket therefore holds every factor that mentions it: multiply them, sum the variable
out, and put the result in a later bucket by the same rule. A last bucket collects what is left.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import attrgetter

from abduce.errors import TooCostly, counted
from abduce.inference.classic.factors import product
from abduce.inference.classic.trace import Elimination
from abduce.model.factor import Factor
from abduce.runtime.memory import in_bytes

_BYTES_AN_ENTRY = 12  # A mantissa, and at worst an exponent of its own.
_WORKING_COPIES = 4  # Of the largest factor, while it is being made.
_MOST_AXES = 64  # NumPy's limit.


class Buckets:
    """One elimination. It is planned from the factors' scopes alone, and then run once."""

    def __init__(
        self, factors: Iterable[Factor], order: Sequence[str], sizes: Mapping[str, int]
    ) -> None:
        self._order, self._sizes = order, sizes
        self._turn = {name: turn for turn, name in enumerate(order)}
        self._buckets: list[list[Factor]] = [[] for _ in range(len(order) + 1)]
        self._scopes: list[set[str]] = [set() for _ in self._buckets]
        for factor in factors:
            self._buckets[self._reserve(factor.variables)].append(factor)
        self._next = [self._reserve(self._scopes[i] - {name}) for i, name in enumerate(order)]
        """For each bucket, the one that its result goes to."""

    def steps(self) -> tuple[Elimination, ...]:
        """The plan."""
        return tuple(
            Elimination(name, (name, *sorted(scope - {name})), self._size(scope))
            for name, scope in zip(self._order, self._scopes, strict=False)
        )

    def require_room(self, limit: int, recovered: Iterable[str]) -> None:
        """Refuse a plan that would allocate more than `limit` bytes, before it does."""
        sizes = list(map(self._size, self._scopes))
        results = sum(
            size // self._sizes[name] for name, size in zip(self._order, sizes, strict=False)
        )
        joints = sum(sizes[turn] for turn in self._turns_behind(recovered))
        entries = results + joints + _WORKING_COPIES * max(sizes)
        if _BYTES_AN_ENTRY * entries > limit or len(self._scopes[-1]) > _MOST_AXES:
            widest = counted(len(self._scopes[sizes.index(max(sizes))]), "variable")
            raise TooCostly(
                f"this elimination makes a factor over {widest} and would pass the memory limit "
                f"of {in_bytes(limit)}; try another order, fewer targets or an approximate method"
            )

    def eliminate(self) -> list[Factor]:
        """Sum out each variable of the order, and return the factors that are left."""
        for name, bucket, later in zip(self._order, self._buckets, self._next, strict=False):
            *others, largest = sorted(bucket, key=attrgetter("size"))
            result = largest.contract(product(others), name) if others else largest.sum_out(name)
            self._buckets[later].append(result)
        return self._buckets[-1]

    def recover(self, names: Collection[str]) -> dict[str, Factor]:
        """The posteriors of some variables, after `eliminate` has summed out every variable.

        Normalised over its variable, a bucket's product is that variable's distribution given the
        rest of the bucket's scope. The next bucket's joint distribution covers that rest, so
        the joint distributions follow one from another, from the last bucket to the first.
        """
        joints: dict[int, Factor] = {}
        for turn in sorted(self._turns_behind(names), reverse=True):
            joints[turn] = product(self._buckets[turn]).normalise(self._order[turn])
            if later := joints.get(self._next[turn]):
                joints[turn] *= _marginal(later, self._scopes[turn])
        return {name: _marginal(joints[self._turn[name]], [name]) for name in names}

    def _reserve(self, scope: Collection[str]) -> int:
        """The bucket for a factor over `scope`, which from now on covers those variables."""
        first = last = len(self._order)
        for name in scope:
            if (turn := self._turn.get(name, last)) < first:
                first = turn
        self._scopes[first].update(scope)
        return first

    def _size(self, scope: Iterable[str]) -> int:
        return math.prod(map(self._sizes.__getitem__, scope))

    def _turns_behind(self, names: Iterable[str]) -> set[int]:
        """The buckets of these variables, and all that their results flow into."""
        turns: set[int] = set()
        for turn in map(self._turn.__getitem__, names):
            while turn < len(self._order) and turn not in turns:
                turns.add(turn)
                turn = self._next[turn]
        return turns


def _marginal(joint: Factor, kept: Collection[str]) -> Factor:
    return joint.sum_out(*(name for name in joint.variables if name not in kept))
