"""Pearl's belief propagation on a polytree: a network with no loop, even ignoring the arrows.

For a node X with parents U1, U2, ... and children Y1, Y2, ...:

    likelihood   lambda(x) = finding(x) * product of the children's messages
    prior        pi(x)     = sum over u of P(x | u) * product of the parents' messages
    belief                 = lambda(x) * pi(x)
    to child Yj            = pi(x) * finding(x) * product of the other children's messages
    to parent Ui           = sum over x and the other parents of
                             lambda(x) * P(x | u) * product of the other parents' messages

Factors do not underflow, so nothing is rescaled, and a belief is P(x, the findings in its tree).
"""

import math
from collections.abc import Collection, Mapping, Sequence

from abduce.errors import AbduceError, TooCostly
from abduce.inference.classic.factors import (
    finding_on,
    log_evidence_from,
    posterior_from,
    product,
    products_without_each,
    weighted_sum,
)
from abduce.inference.classic.schedule import Schedule
from abduce.inference.classic.trace import Message, PearlTrace
from abduce.inference.posterior import Posterior
from abduce.model.evidence import Evidence, Findings
from abduce.model.factor import Factor
from abduce.model.network import Network, require_tables
from abduce.model.space import Names
from abduce.runtime.memory import in_bytes, memory_limit

_BYTES_AN_ENTRY = 32  # Of a table, with the products that are made from it.


class Pearl:
    """Exact posteriors in a polytree, in time linear in the size of its tables."""

    def __init__(self, network: Network) -> None:
        if not isinstance(network, Network):
            raise AbduceError(
                "Pearl's propagation needs a Bayesian network; "
                "for a factor graph, use the method 'sum-product' (SumProduct)"
            )
        require_tables(network)
        neighbours = {n: network.parents(n) + network.children(n) for n in network.variables}
        self._schedule = Schedule(neighbours, "Pearl's propagation")
        _require_room(network)
        self._network = network
        self._tables = {name: network.factor(name) for name in network.variables}

    def marginals(
        self, evidence: Findings | None = None, targets: Names | None = None
    ) -> Posterior:
        """The distribution of each target (by default, every variable) given the findings."""
        return self._propagate(evidence, targets)[0]

    def trace(self, evidence: Findings | None = None, targets: Names | None = None) -> PearlTrace:
        """The same answer, with every message and each node's five quantities."""
        posterior, nodes = self._propagate(evidence, targets)
        messages = tuple(Message(*arrow, factor) for arrow, factor in nodes.sent.items())
        likelihoods = {name: nodes.likelihood(name) for name in self._tables}
        priors = {name: nodes.prior(name) for name in self._tables}
        return PearlTrace(posterior, messages, self._network, likelihoods, priors)

    def _propagate(
        self, findings: Findings | None, targets: Names | None
    ) -> tuple[Posterior, "_Nodes"]:
        evidence, targets = Evidence.of(self._network, findings), self._network.resolve(targets)
        nodes = _Nodes(self._network, self._tables, evidence)
        for sender, receivers in self._schedule.turns:
            parents = self._network.parents(sender)
            if upwards := [name for name in receivers if name in parents]:
                nodes.send_to_parents(sender, upwards)
            if downwards := [name for name in receivers if name not in parents]:
                nodes.send_to_children(sender, downwards)
        log_evidence = log_evidence_from(map(nodes.belief, self._schedule.roots), evidence)
        beliefs = {name: nodes.belief(name) for name in targets}
        return posterior_from(self._network, beliefs, log_evidence), nodes


class _Nodes:
    """The five quantities, for any node that has received the messages that they need."""

    def __init__(self, network: Network, tables: Mapping[str, Factor], evidence: Evidence) -> None:
        self._network = network
        self._tables = tables
        self._evidence = evidence
        self.sent: dict[tuple[str, str], Factor] = {}

    def likelihood(self, node: str, without: Collection[str] = ()) -> Factor:
        finding = finding_on(node, self._network.states(node), self._evidence)
        children = (child for child in self._network.children(node) if child not in without)
        return product([finding, *(self.sent[child, node] for child in children)])

    def prior(self, node: str) -> Factor:
        return weighted_sum(self._tables[node], self._from_parents(node))

    def belief(self, node: str) -> Factor:
        return self.likelihood(node) * self.prior(node)

    def send_to_parents(self, node: str, parents: Sequence[str]) -> None:
        over_parents = weighted_sum(self._tables[node], [self.likelihood(node)])
        for parent in parents:
            self.sent[node, parent] = weighted_sum(over_parents, self._from_parents(node, parent))

    def send_to_children(self, node: str, children: Sequence[str]) -> None:
        messages = [self.prior(node) * self.likelihood(node, without=set(children))]
        if len(children) > 1:  # Each of these children also hears what the others said.
            messages = products_without_each(messages[0], [self.sent[c, node] for c in children])
        for child, message in zip(children, messages, strict=True):
            self.sent[node, child] = message

    def _from_parents(self, node: str, but: str | None = None) -> list[Factor]:
        return [self.sent[parent, node] for parent in self._network.parents(node) if parent != but]


def _require_room(network: Network) -> None:
    """Refuse a noisy-MAX whose full table would not fit."""
    sizes = {name: len(variable.states) for name, variable in network.variables.items()}
    entries = {n: sizes[n] * math.prod(sizes[p] for p in network.parents(n)) for n in sizes}
    if _BYTES_AN_ENTRY * sum(entries.values()) > (limit := memory_limit()):
        raise TooCostly(
            f"Pearl's propagation needs full tables, and with that of "
            f"{max(entries, key=entries.__getitem__)} they pass the memory limit of "
            f"{in_bytes(limit)}; the method 'sum-product' (SumProduct) keeps a noisy-MAX compact"
        )
