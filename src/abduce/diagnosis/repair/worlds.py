"""Worlds: complete states of a machine, many at a time, and what a repair does to them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from abduce.model.noisy_max import NoisyMax
from abduce.model.variable import Variable
from abduce.runtime.arrays import Bools, Floats, Ints

Worlds = Mapping[str, Ints]
"""For each variable, the code of its state in each world."""


def conditional(variable: Variable, worlds: Worlds) -> Floats:
    """P(each state | its parents), with a row for each world. The variable must have parents."""
    table = variable.table
    if not isinstance(table, NoisyMax):
        return np.asarray(np.asarray(table)[tuple(worlds[name] for name in variable.parents)])
    # The gravest degree is at most d when that of every cause is.
    order = list(map(variable.states.index, table.order))
    at_most = np.cumsum(table.leak[order])
    for parent, rows in table.causes.items():
        at_most = at_most * np.cumsum(rows[:, order], axis=1).take(worlds[parent], axis=0)
    return np.asarray(np.diff(at_most, axis=1, prepend=0)[:, np.argsort(order)])


def redrawn(worlds: Worlds, variables: Iterable[Variable], random: np.random.Generator) -> Worlds:
    """The worlds with these variables, which come parents first, drawn afresh."""
    worlds = dict(worlds)
    for variable in variables:
        cumulative = conditional(variable, worlds).cumsum(axis=1)
        threshold = random.random(len(cumulative)) * cumulative[:, -1]
        worlds[variable.name] = (threshold >= cumulative.T).sum(axis=0)
    return worlds


def faults_in(worlds: Worlds, faults: Sequence[Variable]) -> Bools:
    """Whether each fault (a row) is present in each world."""
    return np.array([np.array([s in f.faulty for s in f.states])[worlds[f.name]] for f in faults])
