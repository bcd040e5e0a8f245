"""A Bayesian network, or the structure of one."""

from collections.abc import Collection, Iterable, Mapping
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from abduce.errors import AbduceError, counted, listing, mend
from abduce.model import graph
from abduce.model.factor import Factor
from abduce.model.fit_report import FitReport
from abduce.model.noisy_max import NoisyMax, checked_parameters, full_table
from abduce.model.space import Names, StateSpace, code_of
from abduce.model.tables import Family
from abduce.model.text import aligned
from abduce.model.variable import UNLEARNED, Variable
from abduce.runtime.arrays import Floats
from abduce.runtime.caching import cached_property


class Network(StateSpace):
    """Variables, the arrows between them, and their tables. It never changes once built.

    >>> net = Network([
    ...     Variable("rain", ["no", "yes"], table=[0.8, 0.2]),
    ...     Variable("wet", ["no", "yes"], ["rain"], {"no": [0.9, 0.1], "yes": [0, 1]}),
    ... ])
    >>> net.table("wet")
    array([[0.9, 0.1],
           [0. , 1. ]])

    A network whose variables lack tables is a structure, ready for `fit`.
    """

    def __init__(
        self,
        variables: Iterable[Variable],
        name: str | None = None,
        *,
        fit_report: FitReport | None = None,
    ) -> None:
        super().__init__(variables)
        if not self._variables:
            raise AbduceError("a network needs at least one variable")
        self._name = name
        self._fit_report = fit_report
        self._parents = {key: variable.parents for key, variable in self._variables.items()}
        self._check_parents()
        self._order = graph.topological_order(self._parents)
        for key, variable in self._variables.items():
            self._variables[key] = self._with_checked_tables(variable)

    @property
    def name(self) -> str | None:
        return self._name

    @property
    def fit_report(self) -> FitReport | None:
        """What `fit` noticed, on the network that it returns."""
        return self._fit_report

    @property
    def topological_order(self) -> tuple[str, ...]:
        """The variables' names, each after its parents."""
        return self._order

    def parents(self, name: str) -> tuple[str, ...]:
        return self.variable(name).parents

    def children(self, name: str) -> tuple[str, ...]:
        return self._children[self.variable(name).name]

    def table(self, name: str) -> Floats:
        """P(variable | parents), read-only: the parents' axes in order, the variable's last."""
        table = self.variable(name).table
        if table is None:
            raise _no_tables([name])
        if isinstance(table, NoisyMax):
            return full_table(table, family_of(self, name))
        return cast(Floats, table)

    def factor(self, name: str) -> Factor:
        """A variable's table with its axes named."""
        family = family_of(self, name)
        return Factor({**family.parents, family.name: family.states}, self.table(name))

    def ancestors(self, names: Names) -> set[str]:
        """The variables that have a path of arrows to one of those named."""
        return self._reached(self._parents, names)

    def descendants(self, names: Names) -> set[str]:
        """The variables that have a path of arrows from one of those named."""
        return self._reached(self._children, names)

    def markov_blanket(self, name: str) -> tuple[str, ...]:
        """The parents, children and children's parents: given these, nothing else matters."""
        variable = self.variable(name)
        children = self._children[variable.name]
        blanket = {*variable.parents, *children}.union(*(self._parents[c] for c in children))
        return tuple(key for key in self._variables if key in blanket and key != variable.name)

    def d_separated(self, first: Names, second: Names, given: Names = ()) -> bool:
        """Whether the arrows alone make two sets of variables independent given a third."""
        connected = graph.d_connected(
            self._parents, self._children, self.resolve(first), set(self.resolve(given))
        )
        return connected.isdisjoint(self.resolve(second))

    def with_variables(self, *variables: Variable) -> "Network":
        """A new network with these variables added, or in place of their namesakes."""
        changed = self._variables | {variable.name: variable for variable in variables}
        return Network(changed.values(), self._name)

    def edit(self, name: str, /, **changes: Any) -> "Network":
        """A new network in which some attributes of one variable differ."""
        if "table" in changes:
            changes = {**UNLEARNED, **changes}  # The counts were the old table's.
        if "role" in changes:
            changes.setdefault("faulty", ())
        return self.with_variables(replace(self.variable(name), **changes))

    def do(self, settings: Mapping[str, object]) -> "Network":
        """The network after an intervention: each variable is cut from its parents and set."""
        forced = []
        for name, value in settings.items():
            variable = self.variable(name)
            table = np.arange(len(variable.states)) == code_of(self, name, value)
            forced.append(replace(variable, parents=(), table=table, **UNLEARNED))
        return self.with_variables(*forced)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Network)
            and self._name == other._name
            and list(self._variables.values()) == list(other._variables.values())
        )

    def __hash__(self) -> int:
        return hash(tuple(self._variables.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        rebuild = partial(Network, fit_report=self._fit_report)
        return rebuild, (list(self._variables.values()), self._name)

    def __repr__(self) -> str:
        arrows = sum(map(len, self._parents.values()))
        size = f"{counted(len(self._variables), 'variable')}, {counted(arrows, 'edge')}"
        rows = [
            (v.name, listing(v.states, 6), listing(v.parents, 6), v.role or "", v.label or "")
            for v in self._variables.values()
        ]
        body = aligned(rows, header=("variable", "states", "parents", "role", "label"))
        return f"Network{f' {self._name!r}' if self._name else ''}: {size}\n{body}"

    @cached_property
    def _children(self) -> dict[str, tuple[str, ...]]:
        return graph.children_of(self._parents)

    def _reached(self, edges: Mapping[str, tuple[str, ...]], names: Names) -> set[str]:
        return graph.reachable(edges, [end for name in self.resolve(names) for end in edges[name]])

    def _check_parents(self) -> None:
        for name, parents in self._parents.items():
            for parent in parents:
                if parent not in self._variables:
                    hint = mend(parent, self._variables)
                    raise AbduceError(f"{name}: its parent {parent!r} is not a variable; {hint}")

    def _with_checked_tables(self, variable: Variable) -> Variable:
        table, counts, prior = variable.table, variable.counts, variable.prior
        if table is None and counts is None and prior is None and not variable.deterministic:
            return variable
        if table is None:
            raise AbduceError(
                f"{variable.name}: with counts or a prior, or if deterministic, it needs a table"
            )
        family = family_of(self, variable.name)
        for name, states in (*family.parents.items(), (family.name, family.states)):
            if not states:
                raise AbduceError(f"{variable.name}: it has a table, so {name} needs its states")
        if isinstance(table, NoisyMax):
            table = checked_parameters(table, family)
        else:
            table = family.rule(table) if variable.deterministic else family.probabilities(table)
        checked = copy(variable)  # Not `replace`, which would check the other attributes again.
        vars(checked).update(
            table=table,
            counts=None if counts is None else family.amounts(counts),
            prior=prior if prior is None or isinstance(prior, float) else family.amounts(prior),
        )
        return checked


def family_of(network: Network, name: str) -> Family:
    """The axes of a variable's table."""
    variable = network.variable(name)
    parents = {parent: network.variables[parent].states for parent in variable.parents}
    return Family(variable.name, variable.states, parents)


def with_ancestors(network: Network, names: Collection[str]) -> set[str]:
    """The named variables and their ancestors: no other table bears on them."""
    return {*names, *network.ancestors(names)}


def require_tables(network: Network) -> None:
    """Refuse a structure where probabilities are needed."""
    if missing := [key for key, variable in network.variables.items() if variable.table is None]:
        raise _no_tables(missing)


def _no_tables(names: list[str]) -> AbduceError:
    return AbduceError(
        f"the model has no table for {listing(names)}; write one, or learn it from cases with fit"
    )
