"""pgmpy."""

from typing import Any

import numpy as np
import pandas as pd
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

from benchmarks.peers import Findings, Tables
from benchmarks.timing import time_a_case, timed


def _structure(tables: Tables) -> Any:
    network = DiscreteBayesianNetwork()
    network.add_nodes_from(tables)
    network.add_edges_from((p, name) for name, (_, parents, _) in tables.items() for p in parents)
    return network


def elimination(tables: Tables, queries: list[tuple[Findings, str]]) -> tuple[float, Any]:
    network = _structure(tables)
    for name, (states, parents, table) in tables.items():
        names = {variable: list(tables[variable][0]) for variable in (name, *parents)}
        columns = table.reshape(-1, len(states)).T
        network.add_cpds(TabularCPD(name, len(states), columns, parents, table.shape[:-1], names))
    engine = VariableElimination(network)

    def answer(query: tuple[Findings, str]) -> Any:
        return engine.query([query[1]], query[0], show_progress=False).values

    return time_a_case(answer, queries), np.concatenate(list(map(answer, queries[:20])))


def fit_file(tables: Tables, path: str, variable: str) -> tuple[float, Any]:
    """Maximum likelihood. The answer is the sorted entries of one table."""

    def fit() -> Any:
        cases = pd.read_csv(path, dtype="category")
        return _structure(tables).fit(cases).get_cpds(variable).values

    seconds, table = timed(fit)
    return seconds, np.sort(table, axis=None)
