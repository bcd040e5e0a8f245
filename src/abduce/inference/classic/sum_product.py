"""The sum-product algorithm on a factor graph without loops.

One message goes each way along each edge, and is a function of that edge's variable x:

    variable to factor:  finding(x) * product of the messages from x's other factors
    factor to variable:  sum over its other variables of (factor * their messages)

A variable's finding times all the messages into it is then P(x, the findings in its tree).
Factors do not underflow, so the messages need no rescaling on the way.
"""

from collections.abc import Sequence

from abduce.inference.classic.factors import (
    as_factor_graph,
    finding_on,
    log_evidence_from,
    posterior_from,
    product,
    products_without_each,
    weighted_sum,
)
from abduce.inference.classic.schedule import Schedule
from abduce.inference.classic.trace import Message, Node, SumProductTrace
from abduce.inference.posterior import Posterior
from abduce.model.evidence import Evidence, Findings
from abduce.model.factor import Factor
from abduce.model.factor_graph import FactorGraph, Model, as_model
from abduce.model.space import Names


class SumProduct:
    """Exact posteriors in a model whose factor graph is a forest, in linear time.

    >>> graph = FactorGraph([Factor({"a": [0, 1], "b": [0, 1]}, [[0, 3], [2, 3]])])
    >>> SumProduct(graph).marginals({"b": 1})["a"]
    {'0': 0.5, '1': 0.5}
    """

    def __init__(self, model: Model) -> None:
        self._model = as_model(model)
        self._graph = as_factor_graph(model)
        self._neighbours: dict[Node, list[Node]] = {name: [] for name in self._graph.variables}
        for position, factor in enumerate(self._graph.factors):
            self._neighbours[position] = list(factor.variables)
            for name in factor.variables:
                self._neighbours[name].append(position)
        self._schedule = Schedule(self._neighbours, "sum-product")

    @property
    def graph(self) -> FactorGraph:
        """The variables, factors and edges that the messages pass between."""
        return self._graph

    @property
    def schedule(self) -> tuple[tuple[Node, Node], ...]:
        """Each message's sender and receiver, in order. A factor goes by its position."""
        return tuple((sender, to) for sender, receivers in self._schedule.turns for to in receivers)

    def marginals(
        self, evidence: Findings | None = None, targets: Names | None = None
    ) -> Posterior:
        """The distribution of each target (by default, every variable) given the findings."""
        return self._propagate(evidence, targets)[0]

    def trace(
        self, evidence: Findings | None = None, targets: Names | None = None
    ) -> SumProductTrace:
        """The same answer, with every message."""
        posterior, sent = self._propagate(evidence, targets)
        messages = tuple(Message(*edge, factor) for edge, factor in sent.items())
        return SumProductTrace(posterior, messages, tuple(f.variables for f in self._graph.factors))

    def _propagate(
        self, findings: Findings | None, targets: Names | None
    ) -> tuple[Posterior, dict[tuple[Node, Node], Factor]]:
        evidence, targets = Evidence.of(self._model, findings), self._model.resolve(targets)
        sent: dict[tuple[Node, Node], Factor] = {}

        def own(node: Node) -> Factor:
            if isinstance(node, int):
                return self._graph.factors[node]
            return finding_on(node, self._graph.states(node), evidence)

        def received(node: Node, but: Sequence[Node] = ()) -> list[Factor]:
            left_out = set(but)
            return [sent[other, node] for other in self._neighbours[node] if other not in left_out]

        def belief(node: Node) -> Factor:
            return product([own(node), *received(node)])

        for sender, receivers in self._schedule.turns:
            if isinstance(sender, int):
                messages = [weighted_sum(own(sender), received(sender, [to])) for to in receivers]
            else:
                messages = [product([own(sender), *received(sender, receivers)])]
                if len(receivers) > 1:  # Each receiver also hears what the others said.
                    said = [sent[to, sender] for to in receivers]
                    messages = products_without_each(messages[0], said)
            for receiver, message in zip(receivers, messages, strict=True):
                sent[sender, receiver] = message

        log_evidence = log_evidence_from(map(belief, self._schedule.roots), evidence)
        beliefs = {name: belief(name) for name in targets}
        return posterior_from(self._model, beliefs, log_evidence), sent
