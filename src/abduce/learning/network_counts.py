"""The counts that a network's tables are learned from, and the step from them to the tables."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np

from abduce.learning.counting import DistinctCases, TableCounts
from abduce.learning.estimates import Estimator
from abduce.learning.noisy_max import NoisyMaxLearner
from abduce.learning.notes import LearnedRows, Notes
from abduce.model.network import Network
from abduce.model.noisy_max import NoisyMax
from abduce.model.tables import Family
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats, Ints


class NetworkCounts:
    """Counts cases for every variable of a network whose states are all known."""

    def __init__(self, network: Network, estimator: Estimator) -> None:
        self._variables = network.variables
        self._estimator = estimator
        self._families = {name: network.family(name) for name in self._variables}
        position = {name: index for index, name in enumerate(self._variables)}
        # Priors are worked out now, so that a bad one is refused before any case is read.
        self._pseudo_counts: dict[str, Floats] = {}
        self._noisy: dict[str, tuple[NoisyMaxLearner, DistinctCases]] = {}
        scopes = []
        for name, family in self._families.items():
            scope = [position[member] for member in (*family.parents, name)]
            if isinstance(table := self._variables[name].table, NoisyMax):
                self._noisy[name] = NoisyMaxLearner(family, table, estimator), DistinctCases(scope)
                scope = scope[-1:]
            else:
                prior = estimator.pseudo_counts(family)
                self._pseudo_counts[name] = np.broadcast_to(prior, family.shape)
            scopes.append(scope)
        self._tables = TableCounts([len(f.states) for f in self._families.values()], scopes)

    def add(self, codes: Ints, weights: Floats | None, threads: int) -> None:
        """Count complete cases, given as a row of codes for each of the network's variables."""
        self._tables.add(codes, weights, threads)
        for _, cases in self._noisy.values():
            cases.add(codes, weights)

    def learned_variables(self, notes: Notes) -> Iterator[Variable]:
        for (name, family), counts in zip(
            self._families.items(), self._tables.tables(), strict=True
        ):
            variable = self._variables[name]
            notes.states(family, counts.reshape(-1, len(family.states)).sum(axis=0))
            if name in self._noisy:
                yield _with_noisy_max(variable, *self._noisy[name], notes)
            else:
                table = self._estimator.table(counts, self._pseudo_counts[name])
                yield with_table(variable, family, table, counts, notes)


def with_table(
    variable: Variable, family: Family, table: Floats, counts: Floats, notes: Notes
) -> Variable:
    """The variable with a table learned from these counts, unless its own table is a rule."""
    old = cast(Floats | None, variable.table)
    if variable.deterministic:
        notes.contradictions(variable.name, float(counts[old == 0].sum()))
        return variable
    notes.rows(LearnedRows(variable.name, family, old, table, np.asarray(~counts.any(axis=-1))))
    return replace(variable, table=table, counts=counts)


def _with_noisy_max(
    variable: Variable, learner: NoisyMaxLearner, cases: DistinctCases, notes: Notes
) -> Variable:
    if variable.deterministic:
        notes.contradictions(variable.name, learner.contradictions(cases))
        return variable
    table, parts = learner.learn(cases)
    for part in parts:
        notes.rows(part)
    return replace(variable, table=table, counts=None)
