"""Variable elimination.

1. Drop the barren variables: with no target or finding at or below them, they sum to one.
2. Restrict the factors to the findings.
3. Order the variables that are not asked about, and sum each out in turn (see `buckets`).
4. Normalise the product of what is left.

A part that the findings cut off from the targets ends as a plain number, which counts in the log
evidence and never meets the targets' factors. Several targets share one elimination: as in solving
linear equations, a pass backwards recovers the variables that went.
"""

from collections.abc import Collection, Iterable, Sequence

from abduce.errors import AbduceError, mend
from abduce.inference.classic.buckets import Buckets
from abduce.inference.classic.factors import (
    family_factors,
    finding_on,
    log_evidence_from,
    posterior_from,
    product,
)
from abduce.inference.classic.trace import EliminationTrace, Node
from abduce.inference.posterior import Posterior
from abduce.model.evidence import Evidence, Findings, joint_arguments
from abduce.model.factor import Factor, restricted_to_codes
from abduce.model.factor_graph import Model, as_model
from abduce.model.graph import reachable
from abduce.model.network import Network, with_ancestors
from abduce.model.space import Names
from abduce.planning.order import HEURISTICS, Heuristic, elimination_order
from abduce.runtime.memory import memory_limit

_ONE = Factor({}, 1.0)


class VariableElimination:
    """Exact posteriors in any model, at a cost set by the largest factor that the order makes.

    Args:
        model: A network or a factor graph.
        order: "min-size", "min-fill" or "weighted-min-fill", or a list of the variables to
            eliminate, first to last. Those that a query keeps, observes or prunes are passed
            over, and any that the list leaves out follow in min-fill order.
        memory: The most that a query may allocate, such as "2GB".
    """

    def __init__(
        self,
        model: Model,
        order: Heuristic | Iterable[str] = "min-fill",
        *,
        memory: float | str | None = None,
    ) -> None:
        self._model = as_model(model)
        self._heuristic = _heuristic_named(order) if isinstance(order, str) else "min-fill"
        self._listed = () if isinstance(order, str) else model.resolve(order)
        self._limit = memory_limit(memory)
        self._tables = _tables_of(model)
        every_factor = (factor for factors in self._tables.values() for factor in factors)
        self._sizes = {name: len(f.states(name)) for f in every_factor for name in f.variables}
        self._constants = {name: 0 for name, size in self._sizes.items() if size == 1}

    def marginals(
        self, evidence: Findings | None = None, targets: Names | None = None
    ) -> Posterior:
        """The distribution of each target (by default, every variable) given the findings."""
        return self._marginals(Evidence.of(self._model, evidence), self._model.resolve(targets))[0]

    def joint(self, variables: Names, evidence: Findings | None = None) -> Factor:
        """The distribution of some variables together, given the findings."""
        checked, kept = joint_arguments(self._model, variables, evidence)
        weights, _ = _multiplied_out(self._plan(checked, kept).eliminate(), checked)
        return weights.normalise().transpose(*kept)

    def trace(
        self, evidence: Findings | None = None, targets: Names | None = None
    ) -> EliminationTrace:
        """The answer of `marginals`, with what was pruned and each elimination."""
        checked, targets = Evidence.of(self._model, evidence), self._model.resolve(targets)
        posterior, buckets = self._marginals(checked, targets)
        needed, steps = set(self._needed(checked, targets)), buckets.steps()
        barren = tuple(name for name in self._model.variables if name not in needed)
        linked = _linked(targets, [step.scope for step in steps])
        separated = tuple(step.variable for step in steps if step.variable not in linked)
        return EliminationTrace(posterior, barren, separated, steps)

    def _marginals(self, evidence: Evidence, targets: Sequence[str]) -> tuple[Posterior, Buckets]:
        known = self._constants | dict(evidence.observed)
        unknown = [name for name in targets if name not in known]
        kept, recovered = (unknown, []) if len(unknown) == 1 else ([], unknown)
        buckets = self._plan(evidence, kept, recovered)
        weights, log_evidence = _multiplied_out(buckets.eliminate(), evidence)
        found = dict.fromkeys(kept, weights) | buckets.recover(recovered)
        beliefs = {name: found.get(name) or self._finding(name, evidence) for name in targets}
        return posterior_from(self._model, beliefs, log_evidence), buckets

    def _plan(
        self, evidence: Evidence, kept: Sequence[str], recovered: Sequence[str] = ()
    ) -> Buckets:
        known = self._constants | dict(evidence.observed)
        needed = self._needed(evidence, [*kept, *recovered])
        factors = [
            restricted_to_codes(factor, known) for owner in needed for factor in self._tables[owner]
        ]
        factors += [
            restricted_to_codes(self._finding(name, evidence), known)
            for name in evidence.likelihoods
        ]
        factors += [self._finding(name, evidence) for name in kept if name in evidence.observed]
        factors += [self._finding(name, None) for name in kept if name in self._constants]
        buckets = Buckets(factors, self._order(factors, kept), self._sizes)
        buckets.require_room(self._limit, recovered)
        return buckets

    def _needed(self, evidence: Evidence, targets: Iterable[str]) -> list[Node]:
        """The owners of the tables that are left once barren leaves have gone, over and over."""
        if not isinstance(self._model, Network):
            return list(self._tables)
        needed = with_ancestors(self._model, {*targets, *evidence.variables})
        return [name for name in self._tables if name in needed]

    def _order(self, factors: Iterable[Factor], kept: Collection[str]) -> list[str]:
        number: dict[str, int] = {}
        scopes = [[number.setdefault(name, len(number)) for name in f.variables] for f in factors]
        names, sizes = list(number), [self._sizes[name] for name in number]
        listed = [name for name in self._listed if name in number and name not in kept]
        placed = [number[name] for name in (*kept, *listed)]
        rest = elimination_order(scopes, sizes, placed, self._heuristic)
        return listed + [names[position] for position in rest]

    def _finding(self, name: str, evidence: Evidence | None) -> Factor:
        return finding_on(name, self._model.states(name), evidence)


def _multiplied_out(left: Sequence[Factor], evidence: Evidence) -> tuple[Factor, float]:
    """The product of the factors over the kept variables, and the log evidence."""
    weights = product([factor for factor in left if factor.variables] or [_ONE])
    numbers = [factor for factor in left if not factor.variables]
    return weights, log_evidence_from([weights, *numbers], evidence)


def _tables_of(model: Model) -> dict[Node, list[Factor]]:
    """The factors by the variable that owns them, or in a factor graph by their position."""
    if isinstance(model, Network):
        return {name: family_factors(model, name) for name in model.variables}
    # A variable that no factor mentions still has to be summed over.
    tables: dict[Node, list[Factor]] = {
        name: [finding_on(name, model.states(name), None)] for name in model.variables
    }
    return tables | {position: [factor] for position, factor in enumerate(model.factors)}


def _heuristic_named(name: str) -> Heuristic:
    for heuristic in HEURISTICS:
        if heuristic == name:
            return heuristic
    raise AbduceError(f"no ordering heuristic {name!r}; {mend(name, HEURISTICS)}")


def _linked(targets: Iterable[str], scopes: Iterable[Sequence[str]]) -> set[str]:
    """The variables that a run of overlapping scopes joins to a target."""
    neighbours: dict[str, list[str]] = {name: [] for name in targets}
    start = list(neighbours)
    for first, *others in scopes:
        neighbours.setdefault(first, []).extend(others)
        for name in others:
            neighbours.setdefault(name, []).append(first)
    return reachable(neighbours, start)
