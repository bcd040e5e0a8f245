"""A variable's table, a page of rows at a time."""

from typing import Any

import numpy as np

from abduce.model.network import Network, family_of
from abduce.model.noisy_max import NoisyMax
from abduce.model.tables import Family
from abduce.runtime.arrays import Floats

_PAGE_ROWS = 64


def table_page(network: Network, name: str, start: int) -> dict[str, Any]:
    """The rows from `start` on. A noisy-MAX gives its parameters, as its full table may be vast."""
    own, family = network.variable(name), family_of(network, name)
    if isinstance(own.table, NoisyMax):
        keys, table, counts = _parameters(own.table, family)
        given = keys[start : start + _PAGE_ROWS]
    else:
        table, counts = network.table(name).reshape(-1, len(own.states)), own.counts
        numbers = range(len(table))[start : start + _PAGE_ROWS]
        given = [list(family.row_states(row).values()) for row in numbers]
    cases = None if counts is None else np.reshape(counts, table.shape)
    rows = [
        {
            "given": key,
            "probabilities": table[row].tolist(),
            "cases": None if cases is None else cases[row].sum().item(),
        }
        for row, key in enumerate(given, start)
    ]
    about = {"parents": own.parents, "states": own.states, "total": len(table)}
    return about | {"noisy_max": isinstance(own.table, NoisyMax), "rows": rows}


def _parameters(noisy: NoisyMax, family: Family) -> tuple[list[list[str]], Floats, Any]:
    """Each row's cause and state, the rows, and their counts if any. The leak comes first."""
    keys = [[cause, state] for cause, states in family.parents.items() for state in states]
    table = np.vstack([noisy.leak, *(noisy.causes[cause] for cause in family.parents)])
    counts = noisy.counts and np.vstack([noisy.counts[n] for n in (family.name, *family.parents)])
    return [[], *keys], table, counts
