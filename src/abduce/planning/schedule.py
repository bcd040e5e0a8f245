"""A plan's forward and backward passes as one list of contractions, with their time and memory.

The forward pass computes the root. In the backward pass, the derivative of the root with respect
to one child of a node is that node's derivative times the other child, so it is made of the same
contractions. A node times its derivative is the joint weight of that node's variables: a belief.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from abduce.planning.plan import Plan, Problem, Scope, as_float
from abduce.runtime.caching import cached_property

# Measured on one machine; they only need to rank the options and give a fair estimate.
SECONDS_A_TERM = 0.25e-9
ENTRY_COST = 4.0
SECONDS_AN_INSTRUCTION = 10e-6
_SLOWNESS_OF_MAXIMA = 4

_BYTES_AN_ENTRY = 12  # A float, and an exponent should it come to need one.


class Instruction(NamedTuple):
    """Contract two registers into a third. Those in `frees` are not read again."""

    out: int
    left: int
    right: int
    scope: Scope
    frees: tuple[int, ...]


class Belief(NamedTuple):
    """A request for the joint weight of some of a node's variables, and of the kept ones."""

    node: int
    scope: Scope


@dataclass(frozen=True)
class Schedule:
    """Contractions on registers, of which the first hold the factors, and the next holds 1.

    Attributes:
        results: The registers that end up with the root and then each belief.
        sliced: The variables to fix at each combination of their states in turn.
        adds_up: Whether the slices' results are summed, or else used one by one.
    """

    plan: Plan
    instructions: Sequence[Instruction]
    results: Sequence[int]
    sliced: Scope = ()
    adds_up: bool = True

    @cached_property
    def one_slice(self) -> Problem:
        """The problem as a single slice sees it."""
        sizes = list(self.plan.problem.sizes)
        for variable in self.sliced:
            sizes[variable] = 1
        return replace(self.plan.problem, sizes=sizes)

    @property
    def slices(self) -> int:
        return self.plan.problem.size(self.sliced)

    @cached_property
    def shapes(self) -> list[tuple[Scope, set[int]]]:
        """For each instruction, the variables of its result and those that it runs over."""
        scopes = dict(enumerate([*self.plan.problem.scopes, ()]))
        shapes = []
        for out, left, right, scope, _ in self.instructions:
            scopes[out] = scope
            shapes.append((scope, {*scopes[left], *scopes[right]}))
        return shapes

    @cached_property
    def work(self) -> list[float]:
        """The seconds of arithmetic and memory traffic in each instruction, for one slice."""
        size = self.one_slice.size
        costs = (as_float(size(over)) + ENTRY_COST * as_float(size(to)) for to, over in self.shapes)
        seconds = SECONDS_A_TERM * (_SLOWNESS_OF_MAXIMA if self.plan.problem.maximised else 1)
        return [seconds * cost for cost in costs]

    @property
    def seconds(self) -> float:
        overhead = SECONDS_AN_INSTRUCTION * len(self.instructions)
        return as_float(self.slices) * (overhead + sum(self.work))

    @cached_property
    def peak_bytes(self) -> int:
        """The most memory in use at once, counting the copies that a contraction may make."""
        size = self.one_slice.size
        factors = {leaf: size(scope) for leaf, scope in enumerate(self.plan.problem.scopes)}
        held: dict[int, int] = {}
        live = peak = 0
        for out, left, right, scope, frees in self.instructions:
            held[out] = size(scope)
            live += held[out]
            copies = sum(held.get(operand) or factors.get(operand, 1) for operand in (left, right))
            peak = max(peak, live + max(copies, held[out]))
            live -= sum(held.pop(register, 0) for register in frees)
        totals = 3 * live if self.sliced and self.adds_up else 0
        return _BYTES_AN_ENTRY * (peak + totals)


def marginal_beliefs(plan: Plan, variables: Iterable[int]) -> list[Belief]:
    """Read each variable's marginal off the smallest node that mentions it."""
    size = plan.problem.size
    home: dict[int, tuple[int, int]] = {}
    for node, scope in enumerate(plan.scopes):
        entry = size(scope), -node  # Among equals, one nearer the root needs fewer derivatives.
        for variable in scope:
            if variable not in home or entry < home[variable]:
                home[variable] = entry
    return [Belief(-home[variable][1], (variable,)) for variable in variables]


def forward_schedule(plan: Plan) -> Schedule:
    """The forward pass, with every node as a result: what a traceback needs."""
    writer = _Writer(plan)
    nodes = [writer.register_of[node] for node in range(plan.root + 1)]
    return replace(writer.finished(nodes), adds_up=False)


def schedule(plan: Plan, beliefs: Sequence[Belief], recompute: float | None = None) -> Schedule:
    """Both passes. With `recompute`, the forward pass keeps few nodes and the rest are made again.

    A node is kept if those that it would take to remake it are `recompute` times its own size.
    """
    writer = _Writer(plan)
    root = writer.register_of[plan.root]
    if not beliefs:
        return writer.finished([root])
    requests: dict[int, list[int]] = {}
    for position, belief in enumerate(beliefs):
        requests.setdefault(belief.node, []).append(position)
    results = [0] * len(beliefs)
    checkpoints = set() if recompute is None else _checkpoints(plan, recompute)
    leaves = len(plan.problem.scopes)
    needed = _with_ancestors(plan, requests)
    stack = [(plan.root, writer.one)]
    while stack:
        node, derivative = stack.pop()
        for position in requests.get(node, ()):
            value = writer.register_of[node]
            results[position] = writer.restricted(value, derivative, beliefs[position].scope)
        if node < leaves:
            continue
        if node in checkpoints:
            writer.recompute_below(node, checkpoints)
        left, right = plan.pairs[node - leaves]
        for child, sibling in ((left, right), (right, left)):
            if child in needed:
                other = writer.register_of[sibling]
                stack.append((child, writer.restricted(derivative, other, plan.scopes[child])))
    return writer.finished([root, *results])


def _with_ancestors(plan: Plan, nodes: Iterable[int]) -> set[int]:
    found = set(nodes)
    for out, left, right, _ in plan.steps:
        if left in found or right in found:
            found.add(out)
    return found


def _checkpoints(plan: Plan, ratio: float) -> set[int]:
    beneath: dict[int, int] = {}
    checkpoints = set()
    for (out, left, right, _), entries in zip(plan.steps, plan.entries, strict=True):
        between = beneath.pop(left, 0) + beneath.pop(right, 0)
        if between > ratio * entries:
            checkpoints.add(out)
        else:
            beneath[out] = between + entries
    return checkpoints


class _Writer:
    """Collects instructions, starting with the forward pass."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.one = len(plan.problem.scopes)
        self._scopes = [*plan.problem.scopes, ()]
        self._operands: list[tuple[int, int]] = []
        self.register_of = dict(enumerate(range(self.one)))
        for step in plan.steps:
            self._compute(step.out)

    def restricted(self, left: int, right: int, variables: Scope) -> int:
        """The register of a product, summed down to `variables` and the kept ones."""
        present = {*self._scopes[left], *self._scopes[right]}
        present &= self._plan.problem.keep.union(variables)
        return self._emit(left, right, tuple(sorted(present, key=self._plan.rank.__getitem__)))

    def recompute_below(self, checkpoint: int, checkpoints: set[int]) -> None:
        between, stack = [], list(self._plan.pairs[checkpoint - self.one])
        while stack:
            node = stack.pop()
            if node >= self.one and node not in checkpoints:
                between.append(node)
                stack += self._plan.pairs[node - self.one]
        for node in sorted(between):
            self._compute(node)

    def finished(self, results: list[int]) -> Schedule:
        """Drop what no result depends on, and free each register after its last use."""
        live = set(results)
        instructions = []
        for out in reversed(range(self.one + 1, len(self._scopes))):
            if out in live:
                left, right = operands = self._operands[out - self.one - 1]
                frees = tuple([register for register in operands if register not in live])
                live.update(frees)
                instructions.append(Instruction(out, left, right, self._scopes[out], frees))
        return Schedule(self._plan, instructions[::-1], results)

    def _compute(self, node: int) -> None:
        left, right = self._plan.pairs[node - self.one]
        operands = self.register_of[left], self.register_of[right]
        self.register_of[node] = self._emit(*operands, self._plan.scopes[node])

    def _emit(self, left: int, right: int, scope: Scope) -> int:
        self._operands.append((left, right))
        self._scopes.append(scope)
        return len(self._scopes) - 1
