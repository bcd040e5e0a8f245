"""A finding written as one word, as on a command line."""

from contextlib import suppress
from typing import Any

from abduce.errors import AbduceError
from abduce.model.matching import BLANK, matcher_for, number_in
from abduce.model.space import StateSpace
from abduce.model.text import split_at_equals


def parse_finding(text: str, space: StateSpace) -> tuple[str, Any]:
    """The variable and the finding in `variable=state`, `variable=a,b` or `variable=a:0.8,b:0.1`.

    Names and states may hold these signs themselves; a whole name or state wins.
    """
    if "=" not in text:
        raise AbduceError(f"a finding is written variable=state, with no spaces, not {text!r}")
    name, value = split_at_equals(text, space.variables)
    variable = space.variable(name)
    matcher = matcher_for(variable.states)
    if "," not in value and ":" not in value:
        code = matcher.code(value, variable.name)
        return variable.name, None if code == BLANK else variable.states[code]
    with suppress(AbduceError):
        return variable.name, variable.states[matcher.state_code(value, variable.name)]
    parts = value.split(",")
    if ":" not in value or all(part in variable.states for part in parts):
        return variable.name, frozenset(parts)
    likelihoods = {}
    for state, _, weight in (part.rpartition(":") for part in parts):
        if (number := number_in(weight)) is None or state in likelihoods:
            raise AbduceError(f"likelihoods are written state:number, once a state, not {text!r}")
        likelihoods[state] = float(number)
    return variable.name, likelihoods
