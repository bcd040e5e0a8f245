"""How large a model is, and what its variables are for."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from abduce.errors import counted, listing
from abduce.model.factor_graph import Model
from abduce.model.network import Network
from abduce.model.noisy_max import NoisyMax
from abduce.model.text import aligned, printable
from abduce.model.variable import ROLES, Variable


@dataclass(frozen=True)
class Summary:
    """`edges` are a network's arrows or a factor graph's edges, and `numbers` those stored."""

    name: str | None
    kind: str
    variables: int
    edges: int
    numbers: int
    most_states: int
    roles: Mapping[str, tuple[str, ...]]
    without_tables: tuple[str, ...]

    @classmethod
    def of(cls, model: Model) -> "Summary":
        variables = model.variables.values()
        if isinstance(model, Network):
            name, kind = model.name, "Bayesian network"
            edges, numbers = sum(len(v.parents) for v in variables), sum(map(_numbers, variables))
            without_tables = tuple(v.name for v in variables if v.table is None)
        else:
            name, kind, without_tables = None, "Markov network", ()
            edges, numbers = len(model.edges), sum(factor.size for factor in model.factors)
        roles = {str(role): tuple(v.name for v in variables if v.role == role) for role in ROLES}
        most_states = max(len(variable.states) for variable in variables)
        return cls(name, kind, len(variables), edges, numbers, most_states, roles, without_tables)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        sizes = {"variable": self.variables, "edge": self.edges, "number": self.numbers}
        rows = [("size", ", ".join(counted(count, noun) for noun, count in sizes.items()))]
        rows.append(("most states", str(self.most_states)))
        groups = {**self.roles, "no table yet": self.without_tables}
        rows += [(title, listing(names, 12)) for title, names in groups.items() if names]
        if not any(self.roles.values()):
            rows.append(("roles", "none"))
        return f"{printable(self.kind + (f' {self.name!r}' if self.name else ''))}\n{aligned(rows)}"


def _numbers(variable: Variable) -> int:
    table = variable.table
    if isinstance(table, NoisyMax):
        return sum(map(np.size, (table.leak, *table.causes.values())))
    return 0 if table is None else np.asarray(table).size
