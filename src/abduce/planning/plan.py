"""A plan: the order in which to multiply factors two at a time, summing variables out early."""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from abduce.runtime.caching import cached_property

Scope = tuple[int, ...]
Pair = tuple[int, int]

_PARTNERS_TRIED = 6


@dataclass(frozen=True)
class Problem:
    """A product of factors, of which only the shapes are known. There are at least two.

    Attributes:
        sizes: The number of states of each variable.
        scopes: The variables of each factor.
        keep: The variables that stay in the result.
        maximised: The variables that are maximised over, after the others are summed over.
    """

    sizes: Sequence[int]
    scopes: Sequence[Scope]
    keep: frozenset[int] = frozenset()
    maximised: frozenset[int] = frozenset()

    @cached_property
    def has_mixed_order(self) -> bool:
        """Whether there are both sums and maxima, so that not every order will do."""
        unsummed = self.maximised | self.keep
        return bool(self.maximised) and not all(map(unsummed.issuperset, self.scopes))

    def size(self, scope: Iterable[int]) -> int:
        """The entries of a factor over `scope`."""
        return math.prod(map(self.sizes.__getitem__, scope))


class Step(NamedTuple):
    """Multiply two nodes and eliminate some variables, to make the node `out`."""

    out: int
    left: int
    right: int
    eliminated: Scope


@dataclass(frozen=True)
class Plan:
    """A binary tree whose leaves are the problem's factors. Pair `i` makes node `leaves + i`.

    A maximum is exact only once no summed variable is left beside it, so a maximised variable may
    have to linger. With `relaxed_above`, it goes early rather than let a node grow past that many
    entries, and the result is an upper bound.

    >>> chain = Problem(sizes=[2, 3, 4], scopes=[(0,), (0, 1), (1, 2)], keep=frozenset({2}))
    >>> Plan.from_order(chain, [0, 1])
    Plan of 2 steps: 18 multiply-adds, largest result 4 entries
      #3 = sum over 0 of #0 * #1
      #4 = sum over 1 of #2 * #3
    """

    problem: Problem
    pairs: Sequence[Pair]
    relaxed_above: float = math.inf

    @classmethod
    def from_order(cls, problem: Problem, order: Sequence[int]) -> "Plan":
        """Bucket elimination: for each variable in turn, merge all the nodes that mention it."""
        rank = {variable: position for position, variable in enumerate(order)}
        last = len(order)
        merger = _Merger(problem)
        buckets: list[list[int]] = [[] for _ in range(last + 1)]

        def place(node: int, earliest: int) -> None:
            later = (r for v in merger.open[node] if (r := rank.get(v, last)) >= earliest)
            buckets[min(later, default=last)].append(node)

        for leaf in range(len(problem.scopes)):
            place(leaf, 0)
        for position, bucket in enumerate(buckets):
            if bucket:
                merged = merger.merge_all(bucket)
                if position < last:
                    place(merged, position + 1)
        return cls.from_tree(problem, merger.pairs)

    @classmethod
    def from_tree(cls, problem: Problem, pairs: Sequence[Pair]) -> "Plan":
        """Number a tree, whose root is the last pair, depth first: results are then used soon."""
        leaves = len(problem.scopes)
        top_down, stack = [], [leaves + len(pairs) - 1]
        while stack:
            node = stack.pop()
            if node >= leaves:
                top_down.append(node)
                stack += pairs[node - leaves]
        number = list(range(leaves + len(pairs)))
        for position, node in enumerate(reversed(top_down)):
            number[node] = leaves + position
        ordered = (pairs[node - leaves] for node in reversed(top_down))
        return cls(problem, [(number[left], number[right]) for left, right in ordered])

    @property
    def root(self) -> int:
        return len(self.problem.scopes) + len(self.pairs) - 1

    @property
    def steps(self) -> list[Step]:
        return self._traced[0]

    @cached_property
    def rank(self) -> dict[int, int]:
        """Each variable's turn to be eliminated, with the kept ones last."""
        order = [variable for step in self.steps for variable in step.eliminated]
        return {v: turn for turn, v in enumerate([*order, *sorted(self.problem.keep)])}

    @cached_property
    def scopes(self) -> list[Scope]:
        """Every node's variables. Results share one order of axes, so steps need no transposing."""
        turn = self.rank.__getitem__
        return [*self.problem.scopes, *(tuple(sorted(s, key=turn)) for s in self._traced[1])]

    @cached_property
    def entries(self) -> list[int]:
        """The size of each step's result."""
        return [self.problem.size(scope) for scope in self._traced[1]]

    @cached_property
    def terms(self) -> int:
        """The multiply-adds of a forward pass."""
        size = self.problem.size
        pairs = zip(self.entries, self.steps, strict=True)
        return sum(entries * size(step.eliminated) for entries, step in pairs)

    @property
    def widest(self) -> Scope:
        """The variables of the largest result."""
        return self._traced[1][self.entries.index(max(self.entries))]

    def cost(self, entry_cost: float) -> float:
        """Multiply-adds plus memory traffic, at `entry_cost` multiply-adds an entry stored."""
        return as_float(self.terms) + entry_cost * as_float(sum(self.entries))

    def __repr__(self) -> str:
        lines = [
            f"Plan of {len(self.steps):,} steps: {self.terms:,} multiply-adds, "
            f"largest result {max(self.entries):,} entries"
        ]
        for out, left, right, eliminated in self.steps:
            sums = f"sum over {', '.join(map(str, eliminated))} of " if eliminated else ""
            lines.append(f"  #{out} = {sums}#{left} * #{right}")
        return "\n".join(lines)

    @cached_property
    def _traced(self) -> tuple[list[Step], list[Scope]]:
        """The steps, and the variables of their results in no particular order."""
        merger = _Merger(self.problem)
        lingering: dict[int, Scope] = {}
        steps, scopes = [], []
        for left, right in self.pairs:
            out, finished = merger.merge(left, right)
            scope = tuple(merger.open[out])
            if self.problem.maximised:
                finished = lingering.pop(left, ()) + lingering.pop(right, ()) + finished
                lingering[out] = staying = tuple(self._lingering(scope, finished))[::-1]
                finished = tuple(variable for variable in finished if variable not in staying)
                scope += staying
            steps.append(Step(out, left, right, finished))
            scopes.append(scope)
        return steps, scopes

    def _lingering(self, scope: Scope, finished: Scope) -> Iterator[int]:
        """The finished variables that must wait for a sum, the most recent first."""
        problem = self.problem
        if all(variable in problem.maximised or variable in problem.keep for variable in scope):
            return
        size = problem.size(scope)
        for variable in reversed(finished):
            if variable in problem.maximised:
                size *= problem.sizes[variable]
                if size > self.relaxed_above:
                    return
                yield variable


def as_float(count: int) -> float:
    """A count as a float, however hopeless a plan it came from."""
    return float(min(count, 10**250))


class _Merger:
    """Merges nodes, and knows which of their variables some other node still mentions."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._mentions = Counter(variable for scope in problem.scopes for variable in scope)
        self._mentions.update(problem.keep)  # The result mentions these for ever.
        self.open: list[Collection[int]] = list(problem.scopes)
        self.pairs: list[Pair] = []

    def merge(self, left: int, right: int) -> tuple[int, Scope]:
        """The new node, and the variables that nothing else mentions."""
        mentions = self._mentions
        both = dict.fromkeys(self.open[left])
        for variable in self.open[right]:
            if variable in both:
                mentions[variable] -= 1
            both[variable] = None
        finished = tuple([variable for variable in both if mentions[variable] == 1])
        for variable in finished:
            del both[variable]
        self.open.append(both)
        self.pairs.append((left, right))
        return len(self.open) - 1, finished

    def merge_all(self, nodes: list[int]) -> int:
        """Keep merging the smallest node with the one that makes the smallest product."""
        if len(nodes) <= 2:
            return nodes[0] if len(nodes) == 1 else self.merge(*nodes)[0]
        size = self._problem.size
        queue = sorted((size(self.open[node]), node) for node in nodes)
        while len(queue) > 1:
            _, smallest = heapq.heappop(queue)
            tried = [heapq.heappop(queue) for _ in range(min(_PARTNERS_TRIED, len(queue)))]
            products = [size({*self.open[smallest], *self.open[node]}) for _, node in tried]
            _, partner = tried.pop(products.index(min(products)))
            merged, _ = self.merge(smallest, partner)
            for entry in (*tried, (size(self.open[merged]), merged)):
                heapq.heappush(queue, entry)
        return queue[0][1]
