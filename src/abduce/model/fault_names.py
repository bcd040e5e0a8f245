"""Faults as an option names them, in place of the roles that a model declares."""

from collections.abc import Iterable, Mapping
from typing import Any

from abduce.errors import AbduceError, listing
from abduce.model.matching import matcher_for
from abduce.model.space import Names, StateSpace
from abduce.model.variable import Variable, with_role

FaultNames = Names | Mapping[str, Any]
"""Variables, or for each its faulty state or states: None for the default, "all" for every one."""

_ALL = "all"


def as_faults(space: StateSpace, faults: FaultNames) -> dict[str, Variable]:
    """The variables that are named, with the role "fault"."""
    given = faults if isinstance(faults, Mapping) else dict.fromkeys(space.resolve(faults))
    marked = (_as_fault(space.variable(key), states) for key, states in given.items())
    return {variable.name: variable for variable in marked}


def _as_fault(variable: Variable, faulty: object) -> Variable:
    name, states = variable.name, variable.states
    if faulty is None:
        if not variable.faulty and matcher_for(states).yes is None:
            raise AbduceError(
                f"say which states of {name} are faulty ({listing(states)}): --fault "
                f'{name}=STATE,STATE or {name}={_ALL} (in Python, faults={{"{name}": [...]}})'
            )
        faulty = variable.faulty
    listed = [*faulty] if isinstance(faulty, Iterable) and not isinstance(faulty, str) else [faulty]
    is_all = listed == [_ALL] and _ALL not in states
    return with_role(variable, "fault", states if is_all else listed)
