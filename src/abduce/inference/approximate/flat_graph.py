"""A model laid out in flat arrays for the kernel of loopy propagation."""

import math

import numpy as np

from abduce.inference.classic.factors import as_factor_graph
from abduce.inference.posterior import Layout
from abduce.model.factor import Factor, entries_of
from abduce.model.factor_graph import Model
from abduce.model.network import Network


class FlatGraph:
    """A model's factors, each scaled to sum to one, and the edges to their variables.

    Attributes:
        layout: Where each variable's states lie in an array of beliefs.
        factors: For each factor, where its `edges` start and stop, and where its table does.
        edges: For each edge, its number of states, and where its belief and its message start.
        tables, log_tables: The factors' entries, and their logarithms.
        log_ranges: The logarithm of each factor's least entry that is not zero.
        log_constant: The logarithm of all that was scaled away.
        starts, sizes, degrees: Each variable's first belief, number of states and of edges.
        message_size, work_size: The lengths of the kernel's arrays.
    """

    def __init__(self, model: Model) -> None:
        graph = as_factor_graph(model)
        self.layout = Layout(graph, graph.variables)
        self.log_constant = math.fsum(factor.log_total for factor in graph.factors)
        self.message_size = self.work_size = 0
        edges: list[tuple[int, int, int]] = []
        factors, tables, log_tables = [], [np.empty(0)], [np.empty(0)]
        degrees, offset = dict.fromkeys(graph.variables, 0), 0
        for factor in _in_sweep_order(model, [f for f in graph.factors if f.variables]):
            first_edge = len(edges)
            for name in factor.variables:
                place, states = self.layout.places[name]
                edges.append((len(states), place.start, self.message_size))
                self.message_size += len(states)
                degrees[name] += 1
            factors.append((first_edge, len(edges), offset, offset + factor.size))
            offset += factor.size
            scaled = entries_of(factor).normalised()
            tables.append(scaled.floats().ravel())
            log_tables.append(scaled.log().ravel())
            products = np.cumprod(scaled.shape[:-1]).sum()
            self.work_size = max(self.work_size, factor.size + 1 + int(products))
        self.factors = np.array(factors, np.uint64).reshape(-1, 4)
        self.edges = np.array(edges, np.uint64).reshape(-1, 3)
        self.tables, self.log_tables = np.concatenate(tables), np.concatenate(log_tables)
        self.log_ranges = np.array([t.min(where=t > -math.inf, initial=0) for t in log_tables[1:]])
        self.starts = np.array([place.start for place, _ in self.layout.places.values()])
        self.sizes = np.diff(self.starts, append=self.layout.size)
        self.degrees = np.array(list(degrees.values()))


def _in_sweep_order(model: Model, factors: list[Factor]) -> list[Factor]:
    """A network's factors with parents' before children's, so that one sweep carries news far."""
    if not isinstance(model, Network):
        return factors
    rank = {name: position for position, name in enumerate(model.topological_order)}
    return sorted(factors, key=lambda factor: max(rank.get(n, 0) for n in factor.variables))
