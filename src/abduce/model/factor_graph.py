"""A model that is a product of factors: a Markov network, or a Bayesian one without its arrows."""

import os
from collections.abc import Iterable, Mapping

from abduce.errors import AbduceError, counted
from abduce.model.factor import Factor
from abduce.model.network import Network, require_tables
from abduce.model.space import StateSpace
from abduce.model.variable import Variable


class FactorGraph(StateSpace):
    """Variables and factors, with an edge wherever a factor mentions a variable.

    The joint distribution is the product of the factors, divided by its sum.

    >>> FactorGraph([Factor({"a": [0, 1], "b": [0, 1]}, [[0, 3], [2, 2]])]).edges
    ((0, 'a'), (0, 'b'))
    """

    def __init__(
        self,
        factors: Iterable[Factor] | Network,
        states: Mapping[str, Iterable[object]] | None = None,
    ) -> None:
        """`states` may list the variables first: to order them, or to add some in no factor."""
        if isinstance(factors, Network):
            states = {name: variable.states for name, variable in factors.variables.items()}
            factors = [factors.factor(name) for name in factors.variables]
        self._factors = tuple(factors)
        variables = {name: Variable(name, given) for name, given in (states or {}).items()}
        for factor in self._factors:
            if not isinstance(factor, Factor):
                raise AbduceError(f"expected a Factor, not {factor!r}")
            for name in factor.variables:
                if name not in variables:
                    variables[name] = Variable(name, factor.states(name))
                elif variables[name].states != factor.states(name):
                    raise AbduceError(f"the factors give {name} different states")
        if not variables or not all(variable.states for variable in variables.values()):
            raise AbduceError("a factor graph needs at least one variable, and states for each")
        super().__init__(variables.values())

    @property
    def factors(self) -> tuple[Factor, ...]:
        return self._factors

    @property
    def edges(self) -> tuple[tuple[int, str], ...]:
        """Each pair of a factor's position in `factors` and a variable that it mentions."""
        return tuple((i, name) for i, f in enumerate(self._factors) for name in f.variables)

    def __repr__(self) -> str:
        sizes = {"variable": self._variables, "factor": self._factors, "edge": self.edges}
        return "FactorGraph: " + ", ".join(counted(len(v), noun) for noun, v in sizes.items())


Model = Network | FactorGraph


def as_model(model: object) -> Model:
    """The argument, checked to be a model with all the numbers that inference needs."""
    if not isinstance(model, Network | FactorGraph):
        raise _no_model(model, "inference needs a Network or a FactorGraph")
    if isinstance(model, Network):
        require_tables(model)
    return model


def as_network(model: object, purpose: str) -> Network:
    """The argument, checked to have the arrows that `purpose` needs."""
    if isinstance(model, FactorGraph):
        raise AbduceError(f"{purpose} needs a Bayesian network, and this is a Markov network")
    if not isinstance(model, Network):
        raise _no_model(model, f"{purpose} needs a Network")
    return model


def _no_model(given: object, need: str) -> AbduceError:
    is_name = isinstance(given, str | os.PathLike)
    advice = "; get one with load or example" if is_name else ""
    advice += "; give its model" if hasattr(given, "model") else ""
    return AbduceError(f"{need}, not the {type(given).__name__} that was given{advice}")
