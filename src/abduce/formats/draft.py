"""A network while it is being read: the one way in which every format builds and checks tables."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from abduce.errors import AbduceError, counted, listing, located, mend
from abduce.formats import limits
from abduce.formats.numerals import exactly
from abduce.model.network import Network
from abduce.model.noisy_max import NoisyMax
from abduce.model.tables import Family
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats

UNNAMED = "unknown"
"""What files call a network that has no name."""

TableReader = Callable[[Family], Floats | NoisyMax]
"""Reads a table once its axes are known, as a file may declare a parent after its child."""


@dataclass
class Node:
    """A variable as its file declares it. `details` are keyword arguments of `Variable`."""

    name: str
    line: int
    states: tuple[str, ...]
    details: dict[str, Any] = field(default_factory=dict)


@dataclass
class Dependence:
    """What a file says about a variable's parents and table."""

    line: int
    parents: Sequence[str]
    table: TableReader | None = None
    by_parameters: bool = False
    """The table will never be written out in full, so no limit applies to its size."""
    experience: Floats | None = None
    """The cases behind each row, or one number for all of them."""


class Draft:
    """Collects a file's variables and tables, in any order."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.dependences: dict[str, Dependence] = {}
        self._refused: dict[str, list[str]] = {}

    def declare(self, node: Node) -> None:
        if node.name in self.nodes:
            raise AbduceError(f"the variable {node.name!r} is declared twice")
        if not node.states:
            raise AbduceError(f"{node.name}: it has no states")
        self.nodes[node.name] = node

    def define(self, name: str, dependence: Dependence) -> None:
        if name in self.dependences:
            first = self.dependences[name].line
            raise AbduceError(f"{name} has two tables, at lines {first} and {dependence.line}")
        self.dependences[name] = dependence

    def refuse(self, kind: str, name: str) -> None:
        """Note a node of a kind that a Bayesian network lacks. All are reported together."""
        self._refused.setdefault(kind, []).append(name)

    def require_chance_nodes(self) -> None:
        if self._refused:
            kinds = (
                f"{counted(len(names), f'{kind} node')} ({listing(names)})"
                for kind, names in self._refused.items()
            )
            raise AbduceError(
                f"the model has {' and '.join(kinds)}; abduce reads only discrete chance nodes"
            )

    def network(self, name: str | None) -> Network:
        """The network, or its structure if the file has no table at all."""
        self.require_chance_nodes()
        families = {key: self._family(key, given) for key, given in self.dependences.items()}
        self._require_tables()
        self._require_room(families)
        variables = [self._variable(node, families[key]) for key, node in self.nodes.items()]
        try:
            return Network(variables, None if name in ("", UNNAMED) else name)
        except AbduceError:
            # Tables are checked once, by the network. Only a failure pays to find its line.
            for variable in variables:
                if isinstance(variable.table, np.ndarray):
                    with located(f"line {self.dependences[variable.name].line}"):
                        families[variable.name].probabilities(variable.table)
            raise

    def _family(self, name: str, dependence: Dependence) -> Family:
        try:
            parents = {parent: self.nodes[parent].states for parent in dependence.parents}
            family = Family(name, self.nodes[name].states, parents)
        except KeyError as error:
            [unknown] = error.args
            raise AbduceError(
                f"line {dependence.line}: the table of {name} names {unknown!r}, "
                f"which is not declared; {mend(unknown, self.nodes)}"
            ) from None
        if len(parents) < len(dependence.parents):
            raise AbduceError(f"line {dependence.line}: {name}: a parent is listed twice")
        return family

    def _require_tables(self) -> None:
        tabled = {name for name, given in self.dependences.items() if given.table}
        if missing := [name for name in self.nodes if name not in (tabled or self.dependences)]:
            line = self.nodes[missing[0]].line
            raise AbduceError(f"line {line}: there is no probability table for {listing(missing)}")

    def _require_room(self, families: dict[str, Family]) -> None:
        entries = 0
        for name, given in self.dependences.items():
            if given.table and not given.by_parameters:
                entries += row_count(families[name]) * len(families[name].states)
                if entries > limits.MAX_ENTRIES:
                    with located(f"line {given.line}: {name}"):
                        limits.require_within(limits.MAX_ENTRIES, entries, "table entries")

    def _variable(self, node: Node, family: Family) -> Variable:
        given, details = self.dependences[node.name], node.details
        try:
            table = given.table(family) if given.table else None
            if given.experience is not None and isinstance(table, np.ndarray):
                details["counts"] = _counts(given.experience, table)
        except AbduceError as error:
            cause = str(error).removeprefix(f"{node.name}: ")
            raise AbduceError(f"line {given.line}: {node.name}: {cause}") from None
        if details.get("label") in ("", node.name):
            del details["label"]
        if details.get("deterministic"):
            details["deterministic"] = isinstance(table, np.ndarray) and _is_rule(table)
        with located(f"line {node.line}"):
            return Variable(node.name, node.states, given.parents, table, **details)


def row_count(family: Family) -> int:
    return math.prod(map(len, family.parents.values()))


def child_fastest(numbers: Floats, family: Family) -> Floats:
    """The table that lists one row after another, with the last parent changing fastest."""
    shape = family.shape
    return exactly(math.prod(shape), numbers).reshape(shape)


def child_slowest(numbers: Floats, family: Family) -> Floats:
    """The table that lists one column after another, with the last parent changing fastest."""
    shape = family.shape
    return exactly(math.prod(shape), numbers).reshape(shape[-1], -1).T.reshape(shape)


def from_outcomes(outcomes: Iterable[str], codes: dict[str, int], family: Family) -> Floats:
    """The table of a deterministic variable, from the state that it takes in each row."""
    try:
        taken = [codes[outcome] for outcome in outcomes]
    except KeyError as error:
        [unknown] = error.args
        raise AbduceError(f"no state {unknown!r}; {mend(unknown, family.states)}") from None
    if len(taken) != row_count(family):
        needed = counted(row_count(family), "resulting state")
        raise AbduceError(f"expected {needed}, but found {len(taken):,}")
    table = np.zeros((len(taken), len(family.states)))
    table[np.arange(len(taken)), taken] = 1
    return table.reshape(family.shape)


def outcomes_of(table: Floats, states: Sequence[str]) -> list[str]:
    """The state that a deterministic variable takes in each row."""
    return [states[code] for code in np.ravel(table.argmax(axis=-1))]


def experience_of(variable: Variable) -> Floats:
    """The cases behind each row of a table, as a table of one column."""
    totals: Floats = np.sum(np.asarray(variable.counts), axis=-1, keepdims=True)
    return totals


def codes_of(states: Iterable[str]) -> dict[str, int]:
    return {state: code for code, state in enumerate(states)}


def _counts(experience: Floats, table: Floats) -> Floats:
    """Each row's cases, shared out as its probabilities are. Less than none means none."""
    if len(experience) != 1:
        with located("its experience counts"):
            experience = exactly(math.prod(table.shape[:-1]), experience)
        experience = experience.reshape(*table.shape[:-1], 1)
    with np.errstate(all="ignore"):  # The network refuses what is not finite.
        return np.maximum(experience, 0) * table


def _is_rule(table: Floats) -> bool:
    return bool((np.count_nonzero(table, axis=-1) == 1).all())
