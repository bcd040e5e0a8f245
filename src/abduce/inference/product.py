"""A model as the engine sees it: a product of tensors over numbered variables."""

from collections.abc import Collection, Iterable
from copy import copy

import numpy as np

from abduce.execution.tensor import Tensor
from abduce.model import graph
from abduce.model.factor import entries_of
from abduce.model.factor_graph import as_model
from abduce.model.network import Network
from abduce.model.noisy_max import NoisyMax, links_of
from abduce.model.space import StateSpace
from abduce.model.variable import Variable
from abduce.runtime.caching import cached_property


class Product:
    """The model's variables keep their positions. After them come the links of noisy-MAX chains.

    All chains take their causes in the model's order, and their tensors are listed beside those
    causes. One sweep through them then costs as much as a joint over the effects, however many
    causes they share. Chains that crossed each other would be far wider.

    Attributes:
        names: What messages call each variable. A link goes by the name of its effect.
        is_directed: Whether tensor `i` is the conditional distribution of variable `i`, its last.
    """

    def __init__(self, model: StateSpace) -> None:
        self.model = model = as_model(model)
        self.names = list(model.variables)
        self.number = {name: position for position, name in enumerate(self.names)}
        self.sizes = [len(variable.states) for variable in model.variables.values()]
        self.is_directed = isinstance(model, Network)
        self.tensors: dict[int, Tensor] = {}
        self._places: dict[int, int] = {}  # The cause that each tensor of a chain stands beside.
        if isinstance(model, Network):
            for name in model.topological_order:
                self._add_conditional(model.variables[name])
        else:
            tensors = [Tensor(self.numbers(f.variables), entries_of(f)) for f in model.factors]
            loose = set(self.number.values()).difference(*(tensor.scope for tensor in tensors))
            tensors += [Tensor.of((v,), np.ones(self.sizes[v])) for v in sorted(loose)]
            self.tensors = dict(enumerate(tensors))

    @property
    def has_links(self) -> bool:
        return len(self.names) > len(self.number)

    def numbers(self, names: Iterable[str]) -> tuple[int, ...]:
        return tuple(map(self.number.__getitem__, names))

    def relevant(self, variables: Iterable[int]) -> list[int]:
        """The tensors that bear on these variables: in a network, the rest sum to one."""
        if not self.is_directed:
            return list(self.tensors)
        found = sorted(graph.reachable(self._parents, variables))
        return sorted(found, key=lambda at: self._places.get(at, at)) if self._places else found

    def cut(self, variables: Collection[int]) -> tuple["Product", dict[int, int]]:
        """A network in which each child of these variables has its own copy of them instead.

        It is the same product only where every copy is observed as its original is. Those come
        with it, by copy.
        """
        cut, originals = copy(self), dict[int, int]()
        vars(cut).pop("_parents", None)
        cut.names, cut.sizes, cut.tensors = [*self.names], [*self.sizes], {}

        def copied(original: int) -> int:
            originals[new := len(cut.sizes)] = original
            cut.names.append(self.names[original])
            cut.sizes.append(self.sizes[original])
            cut.tensors[new] = Tensor.of((new,), np.ones(self.sizes[original]))
            return new

        for child, (scope, entries) in self.tensors.items():
            parents = [copied(parent) if parent in variables else parent for parent in scope[:-1]]
            cut.tensors[child] = Tensor((*parents, child), entries)
        return cut, originals

    @cached_property
    def _parents(self) -> dict[int, tuple[int, ...]]:
        return {variable: tensor.scope[:-1] for variable, tensor in self.tensors.items()}

    def _add_conditional(self, variable: Variable) -> None:
        """Tensors are added parents first."""
        effect, parents = self.number[variable.name], self.numbers(variable.parents)
        if not isinstance(variable.table, NoisyMax):
            self.tensors[effect] = Tensor.of((*parents, effect), np.asarray(variable.table))
            return
        chain = [*range(len(self.names), len(self.names) + len(parents)), effect]
        self.names += [variable.name] * len(parents)
        self.sizes += [len(variable.states)] * len(parents)
        links = dict(zip(parents, links_of(variable.table, variable.states), strict=True))
        self.tensors[chain[0]] = Tensor.of((chain[0],), variable.table.leak)
        self._places[chain[0]] = min(parents, default=effect)
        for before, after, cause in zip(chain, chain[1:], sorted(parents), strict=False):
            self.tensors[after] = Tensor.of((before, cause, after), links[cause])
            self._places[after] = cause
