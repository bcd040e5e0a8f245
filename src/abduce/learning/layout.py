"""Where each of a network's parameters lies in one long array, and the tables that they make.

A plain table is its own parameters. A noisy-MAX is a chain of small tables through hidden links,
each entry of which is a sum of some of one cause's parameters, so its full table is never built.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from abduce.model.network import Network, family_of
from abduce.model.noisy_max import NoisyMax, graver_codes, part_families
from abduce.model.tables import Family
from abduce.model.variable import Variable
from abduce.planning.plan import Scope
from abduce.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class Block:
    """Some rows of parameters: a variable's table, or a noisy-MAX's leak or one of its causes.

    Attributes:
        key: The cause's name, or else the variable's.
        table, counts, prior: What the network holds for these rows.
    """

    title: str
    key: str
    family: Family
    span: slice
    table: Floats | None
    counts: Floats | None
    prior: Floats | float | None

    def of(self, parameters: Any) -> Any:
        """A view of this block's part of a long array, in its table's shape."""
        return parameters[self.span].reshape(self.family.shape)


class Table(NamedTuple):
    """A table's variables, and where its entries lie."""

    scope: Scope
    span: slice


class Layout:
    """The entries of the tables are the parameters, followed by those of the links.

    Attributes:
        blocks: Each variable's, by its name.
        sizes, names: Of the network's variables, and then of the links.
        size: The number of parameters.
        entry_count: The number of entries.
    """

    def __init__(self, network: Network) -> None:
        self.names = list(network.variables)
        self.sizes = [len(variable.states) for variable in network.variables.values()]
        self._number = {name: position for position, name in enumerate(self.names)}
        self.size = 0
        self.blocks = {
            name: self._blocks(variable, family_of(network, name))
            for name, variable in network.variables.items()
        }
        self.entry_count = self.size
        self.tables: list[Table] = []
        terms: list[Ints] = [np.empty((2, 0), np.int64)]
        for name, variable in network.variables.items():
            if isinstance(variable.table, NoisyMax):
                terms += self._add_chain(variable, graver_codes(variable.table, variable.states))
            else:
                scope = tuple(self._number[member] for member in (*variable.parents, name))
                self.tables.append(Table(scope, self.blocks[name][0].span))
        self._entry_of_term, self._parameter_of_term = np.hstack(terms)

    def entries(self, parameters: Floats) -> Floats:
        terms = parameters[self._parameter_of_term]
        entries = np.bincount(self._entry_of_term, terms, self.entry_count).astype(np.float64)
        entries[: self.size] = parameters
        return entries

    def parameter_counts(self, parameters: Floats, counts: Floats) -> Floats:
        """Share each entry's count among the parameters that it sums, all of them positive."""
        entry, parameter = self._entry_of_term, self._parameter_of_term
        shares = parameters[parameter] / self.entries(parameters)[entry]
        return counts[: self.size] + np.bincount(parameter, counts[entry] * shares, self.size)

    def _blocks(self, variable: Variable, family: Family) -> list[Block]:
        name, table = variable.name, variable.table
        if not isinstance(table, NoisyMax):
            return [self._block(name, name, family, table, variable.counts, variable.prior)]
        held = {name: table.leak, **table.causes}, table.counts, table.prior
        blocks = []
        for key, part in part_families(family).items():
            title = f"{name} (leak)" if key == name else f"{name} (cause {key})"
            own = (given[key] if isinstance(given, Mapping) else given for given in held)
            blocks.append(self._block(title, key, part, *own))
        return blocks

    def _block(self, title: str, key: str, family: Family, *held: Any) -> Block:
        span = slice(self.size, self.size + math.prod(family.shape))
        self.size = span.stop
        return Block(title, key, family, span, *held)

    def _add_chain(self, variable: Variable, graver: Ints) -> list[Ints]:
        """Returns, for each link, the entry and the parameter of each of its terms."""
        leak, *causes = self.blocks[variable.name]
        causes.sort(key=lambda cause: self._number[cause.key])  # Chains that cross are far wider.
        degrees, first = len(graver), len(self.sizes)
        chain = [*range(first, first + len(causes)), self._number[variable.name]]
        self.sizes += [degrees] * len(causes)
        self.names += [variable.name] * len(causes)
        self.tables.append(Table((chain[0],), leak.span))
        terms = []
        for link, after, cause in zip(chain, chain[1:], causes, strict=False):
            shape = degrees, *cause.family.shape
            span = slice(self.entry_count, self.entry_count + math.prod(shape))
            self.entry_count = span.stop
            self.tables.append(Table((link, self._number[cause.key], after), span))
            before, state, degree = np.indices(shape).reshape(3, -1)
            entry = np.ravel_multi_index((before, state, graver[before, degree]), shape)
            terms.append(
                np.array([span.start + entry, cause.span.start + state * degrees + degree])
            )
        return terms
