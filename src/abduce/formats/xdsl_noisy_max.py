"""Noisy-MAX as XDSL lays it out.

The effect's states run from the gravest to the normal one. `strengths` orders each parent's states
so that one with no effect comes last, and `parameters` has their rows in that order, then the leak.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from abduce.errors import AbduceError, listing
from abduce.formats.numerals import exactly
from abduce.model.network import Network
from abduce.model.noisy_max import NoisyMax
from abduce.model.tables import Family
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats


def read(strengths: Floats, parameters: Floats, family: Family) -> NoisyMax:
    total, width = sum(map(len, family.parents.values())), len(family.states)
    if len(strengths) != total:
        raise AbduceError(f"<strengths> needs {total} numbers, one for each state of each parent")
    rows = exactly((total + 1) * width, parameters).reshape(-1, width)
    causes, start = {}, 0
    for parent, states in family.parents.items():
        span = slice(start, start + len(states))
        if sorted(strengths[span]) != list(range(len(states))):
            raise AbduceError(f"<strengths> must list each state of {parent} once, from 0")
        causes[parent] = rows[span][np.argsort(strengths[span])]
        start = span.stop
    return NoisyMax(causes, rows[-1], family.states[::-1])


def written(noisy: NoisyMax) -> tuple[list[int], Floats]:
    """The strengths and parameters of a noisy-MAX that `fitted` has left as one."""
    strengths, parameters = [], []
    for rows in noisy.causes.values():
        order = np.argsort(_harmless(rows, -1), kind="stable")
        strengths += order.tolist()
        parameters.append(rows[order])
    return strengths, np.vstack([*parameters, noisy.leak])


def fitted(network: Network) -> tuple[Network, list[str]]:
    """The same distribution with each noisy-MAX as XDSL needs it, and what that changed."""
    expanded, orders = {}, {}
    for name, variable in network.variables.items():
        if isinstance(noisy := variable.table, NoisyMax):
            order = [variable.states.index(state) for state in reversed(noisy.order)]
            if not all(_harmless(rows, order[-1]).any() for rows in noisy.causes.values()):
                expanded[name] = replace(variable, table=network.table(name))
            elif order != sorted(order):
                orders[name] = order
    causes: dict[str, dict[str, Any]] = {
        "needs a harmless state of each cause of a noisy-MAX; wrote the full table of": expanded,
        "lists a noisy-MAX's states from the gravest down; reordered the states of": orders,
    }
    notes = [f"XDSL {cause} {listing(names)}." for cause, names in causes.items() if names]
    if notes:
        variables = {**network.variables, **expanded}.values()
        network = Network((_reordered(variable, orders) for variable in variables), network.name)
    return network, notes


def _harmless(rows: Floats, normal: int) -> Any:
    """Which of a cause's states have no effect."""
    return (np.count_nonzero(rows, axis=1) == 1) & (rows[:, normal] > 0)


def _reordered(variable: Variable, orders: dict[str, list[int]]) -> Variable:
    """The variable after some variables, perhaps itself or its parents, reorder their states."""

    def along(table: Any, *axes: str) -> Any:
        for axis, name in enumerate(axes):
            table = np.take(table, orders[name], axis) if name in orders else table
        return table

    name, table = variable.name, variable.table
    if isinstance(table, NoisyMax):
        causes = {cause: along(rows, cause, name) for cause, rows in table.causes.items()}
        table = NoisyMax(causes, along(table.leak, name), table.order)
    else:
        table = along(table, *variable.parents, name)
    return replace(variable, states=along(variable.states, name), table=table)
