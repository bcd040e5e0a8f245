"""What networks and factor graphs have in common: named variables with named states."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from abduce.errors import AbduceError
from abduce.model.matching import NameMatcher, matcher_for
from abduce.model.variable import Variable
from abduce.runtime.display import Displayable

Names = str | Iterable[str]
"""One variable's name, or several."""


class StateSpace(Displayable):
    """Some variables, in a fixed order."""

    def __init__(self, variables: Iterable[Variable]) -> None:
        self._variables: dict[str, Variable] = {}
        for variable in variables:
            if not isinstance(variable, Variable):
                raise AbduceError(f"expected a Variable, not {variable!r}")
            if variable.name in self._variables:
                raise AbduceError(f"the variable {variable.name!r} is defined twice")
            self._variables[variable.name] = variable
        self._names = NameMatcher(self._variables)

    @property
    def variables(self) -> Mapping[str, Variable]:
        """The variables by name, in the order that they were given."""
        return MappingProxyType(self._variables)

    def variable(self, name: object) -> Variable:
        """The variable that `name` means, whatever its case and surrounding space."""
        return self._variables[self._names.resolve(name)]

    def states(self, name: str) -> tuple[str, ...]:
        """A variable's states."""
        return self.variable(name).states

    def resolve(self, names: Names | None) -> tuple[str, ...]:
        """The variables' own names, each once. None stands for all of them."""
        if names is None:
            return tuple(self._variables)
        if isinstance(names, str) or not isinstance(names, Iterable):
            return (self._names.resolve(names),)
        return tuple(dict.fromkeys(map(self._names.resolve, names)))


def code_of(space: StateSpace, name: str, value: object) -> int:
    """The position among a variable's states of the one that `value` means."""
    variable = space.variable(name)
    return matcher_for(variable.states).state_code(value, variable.name)
