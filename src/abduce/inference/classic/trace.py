"""The work behind an answer, as data that prints readably."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from abduce.errors import AbduceError, counted, listing
from abduce.inference.classic.factors import shares
from abduce.inference.posterior import Distribution, Posterior
from abduce.model.factor import Factor
from abduce.model.network import Network
from abduce.model.text import aligned, printable, probability
from abduce.runtime.caching import cached_property

Node = str | int
"""A variable's name, or a factor's position in its graph."""


@dataclass(frozen=True, repr=False)
class Trace(ABC):
    """An algorithm's steps. The answer that they led to is `posterior`."""

    posterior: Posterior

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The steps as plain data, ready for JSON."""


class Elimination(NamedTuple):
    """One variable summed out of the product of the factors that mention it.

    Attributes:
        variable: The one that goes.
        scope: The variables of the product: that one, then those of the factor that is left.
        size: The entries of the product.
    """

    variable: str
    scope: tuple[str, ...]
    size: int


@dataclass(frozen=True, repr=False)
class EliminationTrace(Trace):
    """What variable elimination did.

    Attributes:
        barren: The variables dropped for having no target or finding at or below them.
        separated: The unobserved variables that the findings cut off from the targets. They
            count towards the log evidence only.
        steps: The eliminations, in order.
    """

    barren: tuple[str, ...]
    separated: tuple[str, ...]
    steps: tuple[Elimination, ...]

    def to_dict(self) -> dict[str, Any]:
        steps = [{**step._asdict(), "scope": list(step.scope)} for step in self.steps]
        return {"barren": list(self.barren), "separated": list(self.separated), "steps": steps}

    def __repr__(self) -> str:
        lines = [f"Variable elimination: {counted(len(self.steps), 'step')}"]
        pruned = {"Barren": self.barren, "Only in the log evidence": self.separated}
        lines += [printable(f"{why}: {listing(n, 60)}") for why, n in pruned.items() if n]
        rows = [(step.variable, ", ".join(step.scope), f"{step.size:,}") for step in self.steps]
        return "\n".join(lines + _table(rows, "sum out", "of a factor over", "size"))


class Message(NamedTuple):
    """What one node tells a neighbour: a factor over one variable."""

    sender: Node
    receiver: Node
    factor: Factor

    @property
    def variable(self) -> str:
        return self.factor.variables[0]

    @property
    def values(self) -> Distribution:
        """The factor scaled to sum to one."""
        return _distribution_of(self.factor)

    def to_dict(self) -> dict[str, Any]:
        ends = {"from": self.sender, "to": self.receiver}
        return {**ends, "variable": self.variable, "values": self.values.to_dict()}


@dataclass(frozen=True, repr=False)
class MessageTrace(Trace):
    """The messages of a propagation, in the order that they were sent."""

    messages: tuple[Message, ...]

    def message(self, sender: Node, receiver: Node) -> Message:
        """The message that went one way along an edge."""
        if (sender, receiver) not in self._by_edge:
            raise AbduceError(f"no message went from {sender!r} to {receiver!r}")
        return self._by_edge[sender, receiver]

    def to_dict(self) -> dict[str, Any]:
        return {"messages": [message.to_dict() for message in self.messages]}

    @cached_property
    def _by_edge(self) -> dict[tuple[Node, Node], Message]:
        return {(message.sender, message.receiver): message for message in self.messages}


@dataclass(frozen=True, repr=False)
class SumProductTrace(MessageTrace):
    """What sum-product did. `scopes` has each factor's variables."""

    scopes: tuple[tuple[str, ...], ...]

    def to_dict(self) -> dict[str, Any]:
        return {"factors": [list(scope) for scope in self.scopes], **super().to_dict()}

    def __repr__(self) -> str:
        rows = [
            (self._title(m.sender), self._title(m.receiver), _shown(m.values))
            for m in self.messages
        ]
        heading = f"Sum-product: {counted(len(rows), 'message')}"
        return "\n".join([heading, *_table(rows, "from", "to", "message")])

    def _title(self, node: Node) -> str:
        return node if isinstance(node, str) else f"f{node}({listing(self.scopes[node])})"


class PearlNode(NamedTuple):
    """The five quantities at one node, each scaled to sum to one.

    Attributes:
        likelihood: Lambda: how well each state explains the findings at and below the node.
        prior: Pi: the node's distribution given the findings that reach it through its parents.
        belief: Their product, which is its distribution given all the findings.
        to_parents: Its lambda message to each parent, over that parent's states.
        to_children: Its pi message to each child, over its own states.
    """

    likelihood: Distribution
    prior: Distribution
    belief: Distribution
    to_parents: dict[str, Distribution]
    to_children: dict[str, Distribution]


@dataclass(frozen=True, repr=False)
class PearlTrace(MessageTrace):
    """What Pearl's propagation did."""

    _network: Network
    _likelihoods: dict[str, Factor]
    _priors: dict[str, Factor]

    def node(self, name: str) -> PearlNode:
        """The five quantities at a node."""
        name = self._network.variable(name).name
        likelihood, prior = self._likelihoods[name], self._priors[name]
        return PearlNode(
            _distribution_of(likelihood),
            _distribution_of(prior),
            _distribution_of(likelihood * prior),
            {other: self.message(name, other).values for other in self._network.parents(name)},
            {other: self.message(name, other).values for other in self._network.children(name)},
        )

    def to_dict(self) -> dict[str, Any]:
        messages = [{"kind": _kind(message), **message.to_dict()} for message in self.messages]
        nodes = {
            name: {field: values.to_dict() for field, values in self._own(name).items()}
            for name in self._network.variables
        }
        return {"messages": messages, "nodes": nodes}

    def __repr__(self) -> str:
        messages = [
            (_kind(m), str(m.sender), str(m.receiver), _shown(m.values)) for m in self.messages
        ]
        nodes = [(n, *map(_shown, self._own(n).values())) for n in self._network.variables]
        lines = [f"Pearl's propagation: {counted(len(messages), 'message')}"]
        lines += _table(messages, "kind", "from", "to", "message")
        return "\n".join(lines + _table(nodes, "node", "likelihood", "prior", "belief"))

    def _own(self, name: str) -> dict[str, Distribution]:
        node = self.node(name)
        return {"likelihood": node.likelihood, "prior": node.prior, "belief": node.belief}


def _distribution_of(factor: Factor) -> Distribution:
    [name] = factor.variables
    return Distribution(name, factor.states(name), shares(factor))


def _kind(message: Message) -> str:
    return "pi" if message.variable == message.sender else "lambda"


def _shown(values: Distribution) -> str:
    return ", ".join(f"{state} {probability(p)}" for state, p in values.to_dict().items())


def _table(rows: Sequence[Sequence[str]], *header: str) -> list[str]:
    return [aligned(rows, header, most=None)] if rows else []
