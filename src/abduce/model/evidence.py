"""Findings, checked against a model."""

import sys
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from abduce.errors import AbduceError, Finding, ImpossibleEvidence, listing, spelled
from abduce.model.matching import BLANK, matcher_for
from abduce.model.space import Names, StateSpace
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats, frozen

Findings = Mapping[str, Any]
"""By variable: its state, a set of states that it is one of, or a likelihood for each state."""


@dataclass(frozen=True)
class Evidence:
    """What is known, sorted by name so that the order of the findings changes nothing.

    Attributes:
        observed: The position of the state of each variable that was seen.
        likelihoods: For each variable that was only glimpsed, P(the glimpse | each state).
    """

    space: StateSpace
    observed: Mapping[str, int]
    likelihoods: Mapping[str, Floats]

    @classmethod
    def of(cls, space: StateSpace, findings: Findings | None) -> "Evidence":
        """Match `findings` to the variables and states of a model. Blank ones are left out."""
        if findings is not None and not hasattr(findings, "items"):
            raise AbduceError(f"findings map variables to states; {findings!r} does not")
        seen: dict[str, int | Floats] = {}
        for name, value in () if findings is None else findings.items():
            variable = space.variable(name)
            if variable.name in seen:
                raise AbduceError(f"there are two findings on {variable.name}")
            if isinstance(value, str) or not isinstance(value, _SEVERAL):
                seen[variable.name] = matcher_for(variable.states).code(value, variable.name)
            else:
                seen[variable.name] = _likelihoods(variable, value)
        ordered = sorted(seen.items())
        observed = {k: v for k, v in ordered if isinstance(v, int) and v != BLANK}
        return cls(space, observed, {k: v for k, v in ordered if not isinstance(v, int)})

    @property
    def variables(self) -> tuple[str, ...]:
        """The variables that have a finding."""
        return (*self.observed, *self.likelihoods)

    def only(self, names: Iterable[str]) -> "Evidence":
        """The findings on these variables."""
        kept = set(names)
        observed = {name: code for name, code in self.observed.items() if name in kept}
        return Evidence(
            self.space, observed, {k: v for k, v in self.likelihoods.items() if k in kept}
        )

    def weights(self, name: str) -> Floats:
        """The finding on a variable as a likelihood for each state: all ones if there is none."""
        if name in self.likelihoods:
            return self.likelihoods[name]
        size = len(self.space.states(name))
        if name in self.observed:
            return np.eye(1, size, self.observed[name]).ravel()
        return np.ones(size)

    @property
    def findings(self) -> dict[str, Finding]:
        """Each finding in the form that `of` takes, with its states spelled as in the model."""
        states = self.space.states
        findings: dict[str, Finding] = {k: states(k)[code] for k, code in self.observed.items()}
        for name, weights in self.likelihoods.items():
            by_state = dict(zip(states(name), weights.tolist(), strict=True))
            is_set = weights.any() and set(by_state.values()) <= {0, 1}
            findings[name] = frozenset(filter(by_state.get, by_state)) if is_set else by_state
        return findings

    def described(self) -> dict[str, str]:
        """Each finding as the command would take it."""
        return {name: spelled(finding) for name, finding in self.findings.items()}

    def impossible(self) -> ImpossibleEvidence:
        """The error to raise when these findings turn out to have probability zero."""
        return ImpossibleEvidence(self.findings)


def joint_arguments(
    space: StateSpace, variables: Names, findings: Findings | None
) -> tuple[Evidence, tuple[str, ...]]:
    """Other queries take the findings first, and a mapping's keys would pass for names."""
    if isinstance(variables, dict):
        raise AbduceError("a joint takes a list of its variables first, and then the findings")
    return Evidence.of(space, findings), space.resolve(variables)


def plain_findings(findings: Mapping[str, Finding]) -> dict[str, Any]:
    """Findings as JSON has them: a set is a list."""
    return {k: sorted(v) if isinstance(v, frozenset) else v for k, v in findings.items()}


_SEVERAL = (Mapping, Set, list, tuple, np.ndarray)


def _likelihoods(variable: Variable, given: Any) -> Floats:
    name, states = variable.name, variable.states
    matcher = matcher_for(states)
    if isinstance(given, Set):
        allowed = {matcher.state_code(state, name) for state in given}
        given = [float(code in allowed) for code in range(len(states))]
    elif isinstance(given, Mapping):
        by_code = {matcher.state_code(state, name): weight for state, weight in given.items()}
        if len(by_code) < len(given):
            raise AbduceError(f"the likelihoods of {name} name a state twice")
        if missing := [state for code, state in enumerate(states) if code not in by_code]:
            raise AbduceError(f"the likelihoods of {name} leave out {listing(map(repr, missing))}")
        given = [by_code[code] for code in range(len(states))]
    elif isinstance(given, np.ndarray):
        given = np.atleast_1d(given).tolist()
    if len(given) != len(states) or not all(isinstance(weight, Real) for weight in given):
        raise AbduceError(
            f"the likelihoods of {name} need a number for each of {listing(states)}; "
            "for 'one of these states', give a set"
        )
    if not all(0 <= weight <= sys.float_info.max for weight in given):
        raise AbduceError(f"the likelihoods of {name} must be finite and not negative")
    return frozen(np.array(given, dtype=np.float64))
