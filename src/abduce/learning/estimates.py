"""The kinds of Dirichlet prior, and the kinds of estimate."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np

from abduce.errors import AbduceError, amount, located
from abduce.model.network import Network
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
        amount(self.equivalent_sample_size, "an equivalent sample size")


@dataclass(frozen=True)
class Expert:
    """The network's own tables as the prior, each row worth this many cases. Zeros stay zero."""

    cases: float

    def __post_init__(self) -> None:
        amount(self.cases, "the cases that an expert's row is worth", positive=True)


OnePrior = float | BDeu | Expert | Rows
Prior = float | BDeu | Expert | Mapping[Any, OnePrior]
"""The pseudo-counts of every table, or by name, with `...` for the rest."""


def priors_by_name(network: Network, prior: Prior | None) -> dict[str, OnePrior]:
    """The prior of each variable that was given one."""
    if prior is None:
        return {}
    if isinstance(prior, Mapping):
        named = dict(prior)
        rest = priors_by_name(network, named.pop(..., None))  # type: ignore[arg-type]
        with located("the prior"):
            priors = {network.variable(name).name: given for name, given in named.items()}
            if len(priors) < len(named):
                raise AbduceError("a variable is named twice")
        return rest | priors
    names = list(network.variables)
    if isinstance(prior, Expert):  # The expert may have written only some of the tables.
        names = [name for name in names if network.variables[name].table is not None] or names
    elif not isinstance(prior, BDeu):
        prior = amount(prior, "a prior")
    return dict.fromkeys(names, prior)


def pseudo_counts(prior: OnePrior, family: Family, table: Floats | None) -> Floats | float:
    """A prior, in a shape that broadcasts to the family's table."""
    if isinstance(prior, Expert):
        if table is None:
            raise AbduceError(f"{family.name} has no table to serve as the expert's prior")
        return prior.cases * table
    if isinstance(prior, BDeu):
        return prior.equivalent_sample_size / math.prod(family.shape)
    if isinstance(prior, Real):
        return amount(prior, f"the prior of {family.name}")
    if isinstance(prior, list | tuple | np.ndarray) and np.iterable(prior):
        is_one_row = all(isinstance(entry, Real) for entry in prior)
        family = Family(family.name, family.states, {}) if is_one_row else family
    with located("the prior"):
        return family.amounts(prior)
