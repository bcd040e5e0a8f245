"""Which variables are faults and tests, and what they cost."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from abduce.errors import AbduceError, listing, mend
from abduce.model.factor_graph import Model, as_network
from abduce.model.fault_names import FaultNames, as_faults
from abduce.model.network import Network
from abduce.model.space import Names
from abduce.model.variable import Variable, with_role
from abduce.runtime.caching import cached_property

_DEFAULT_COST = 1.0


@dataclass(frozen=True)
class Roles:
    """A network's variables as a diagnosis sees them, with any options laid over the model's own.

    The tables are untouched, so an engine for the model stays good whatever the options.
    """

    model: Network
    variables: Mapping[str, Variable]

    @classmethod
    def of(
        cls,
        model: Model,
        faults: FaultNames | None = None,
        tests: Names | None = None,
        observe_costs: Mapping[str, float] | None = None,
        repair_costs: Mapping[str, float] | None = None,
    ) -> "Roles":
        """`faults` and `tests` each replace the model's list. Costs replace only those named."""
        model = as_network(model, "a diagnosis")
        variables = {**model.variables, **_recast(model, faults, tests)}
        for field, costs in (("observe_cost", observe_costs), ("repair_cost", repair_costs)):
            if not isinstance(costs, Mapping | None):
                raise AbduceError(f"{field}s map variables to prices; {costs!r} does not")
            for key, cost in (costs or {}).items():
                name = model.variable(key).name
                change: dict[str, Any] = {field: cost}
                variables[name] = replace(variables[name], **change)
        roles = cls(model, variables)
        if not roles.faults:
            raise AbduceError(
                'no variable is marked as a fault; write role = "fault" and role = "test" in the '
                "model file, or name them with --fault and --test (in Python, faults= and tests=)"
            )
        return roles

    @cached_property
    def faults(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables.values() if variable.role == "fault")

    @cached_property
    def tests(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables.values() if variable.role == "test")

    @cached_property
    def network(self) -> Network:
        """The model with these roles and costs written into it."""
        own = self.model.variables
        edited = [
            variable for name, variable in self.variables.items() if variable is not own[name]
        ]
        return self.model.with_variables(*edited) if edited else self.model

    def fault(self, name: object) -> Variable:
        """The fault variable that `name` means."""
        variable = self.variables[self.model.variable(name).name]
        if variable.role != "fault":
            hint = mend(variable.name, (fault.name for fault in self.faults))
            raise AbduceError(f"{variable.name} is not a fault; {hint}")
        return variable


def cost_of(test: Variable) -> float:
    """What a test is charged when it is ranked."""
    return _DEFAULT_COST if test.observe_cost is None else test.observe_cost


def _recast(model: Network, faults: FaultNames | None, tests: Names | None) -> dict[str, Variable]:
    """The variables whose roles change. If nothing names a test, all that could be one are."""
    own = model.variables
    named_faults = {} if faults is None else as_faults(model, faults)
    named_tests = () if tests is None else model.resolve(tests)
    if both := [name for name in named_tests if name in named_faults]:
        raise AbduceError(f"{listing(both)} cannot be both a fault and a test")
    if tests is None and not any(variable.role == "test" for variable in own.values()):
        named_tests = tuple(name for name, v in own.items() if v.role is None and not v.latent)
    replaced = [role for role, given in (("fault", faults), ("test", tests)) if given is not None]
    return {
        **{name: with_role(own[name], None) for name in own if own[name].role in replaced},
        **{name: with_role(own[name], "test") for name in named_tests},
        **named_faults,
    }
