"""From counts and a Dirichlet prior to probabilities."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

import numpy as np

from abduce.errors import AbduceError, located, mend
from abduce.model.space import StateSpace
from abduce.model.tables import Family, Rows
from abduce.runtime.arrays import Floats

Estimate = Literal["mean", "mode", "likelihood"]
ESTIMATES: tuple[Estimate, ...] = get_args(Estimate)

DEFAULT_PSEUDO_COUNT = 1.0


@dataclass(frozen=True)
class BDeu:
    """A prior worth this many cases for each table, spread evenly over its cells."""

    equivalent_sample_size: float = 1.0

    def __post_init__(self) -> None:
        _checked_amount(self.equivalent_sample_size, "an equivalent sample size")


Prior = float | BDeu | Mapping[str, float | BDeu | Rows]
"""The pseudo-counts of every table, or those of some variables by name."""


class Estimator:
    """A prior and a kind of estimate: all that stands between a variable's counts and its table."""

    def __init__(
        self, space: StateSpace, prior: Prior = DEFAULT_PSEUDO_COUNT, estimate: Estimate = "mean"
    ) -> None:
        if estimate not in ESTIMATES:
            raise AbduceError(f"no estimate {estimate!r}; {mend(str(estimate), ESTIMATES)}")
        self._estimate = estimate
        self._default: float | BDeu = DEFAULT_PSEUDO_COUNT
        self._priors: dict[str, float | BDeu | Rows] = {}
        if isinstance(prior, Mapping):
            with located("the prior"):
                self._priors = {space.variable(name).name: given for name, given in prior.items()}
                if len(self._priors) < len(prior):
                    raise AbduceError("a variable is named twice")
        else:
            self._default = prior if isinstance(prior, BDeu) else _checked_amount(prior, "a prior")

    def pseudo_counts(self, family: Family) -> Floats:
        """The prior of a table, in a shape that broadcasts to it and has its last axis."""
        given = self._priors.get(family.name, self._default)
        if isinstance(given, BDeu):
            given = given.equivalent_sample_size / math.prod(family.shape)
        if isinstance(given, Real):
            amount = _checked_amount(given, f"the prior of {family.name}")
            return np.full(len(family.states), amount)
        if isinstance(given, list | tuple | np.ndarray) and np.iterable(given):
            is_one_row = all(isinstance(amount, Real) for amount in given)
            family = Family(family.name, family.states, {}) if is_one_row else family
        with located("the prior"):
            return family.amounts(given)

    def table(self, counts: Floats, pseudo_counts: Floats) -> Floats:
        """Rows that sum to one. Where there is nothing to go on, a row is the prior's mean."""
        if self._estimate == "mean":
            amounts = counts + pseudo_counts
        elif self._estimate == "mode":
            # Below one, the density is highest where the entry is zero.
            amounts = np.maximum(counts + (pseudo_counts - 1), 0)
        else:
            amounts = counts
        totals = amounts.sum(axis=-1, keepdims=True)
        if not totals.all():
            for fallback in (counts + pseudo_counts, 1.0):
                amounts = np.where(totals > 0, amounts, fallback)
                totals = amounts.sum(axis=-1, keepdims=True)
        return np.asarray(amounts / totals)


def _checked_amount(amount: object, what: str) -> float:
    if not isinstance(amount, Real) or not 0 <= float(amount) < math.inf:
        raise AbduceError(f"{what} must be a number, 0 or more, not {amount!r}")
    return float(amount)
