"""From a model and its findings to factors, and from factors back to a posterior."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from itertools import accumulate

import numpy as np

from abduce.inference.clash import clash_in
from abduce.inference.posterior import Layout, Posterior
from abduce.model.evidence import Evidence
from abduce.model.factor import Factor, entries_of, unchecked_factor
from abduce.model.factor_graph import FactorGraph, Model
from abduce.model.network import Network, family_of
from abduce.model.noisy_max import NoisyMax, links_of
from abduce.model.wide import Wide
from abduce.runtime.arrays import Floats, frozen

_LARGEST_WRITTEN_OUT = 256  # Rows of a noisy-MAX's full table; past this it becomes a chain.


def family_factors(network: Network, name: str) -> list[Factor]:
    """Factors that stand for a variable's table: the table itself, or a large noisy-MAX's links.

    The links are joined by extra variables, each the effect's gravest degree before some cause.
    """
    family, table = family_of(network, name), network.variable(name).table
    rows = math.prod(map(len, family.parents.values()))
    if not isinstance(table, NoisyMax) or rows <= _LARGEST_WRITTEN_OUT:
        return [
            unchecked_factor({**family.parents, name: family.states}, Wide.of(network.table(name)))
        ]
    links = dict(zip(family.parents, links_of(table, family.states), strict=True))
    causes = sorted(links)  # In one order for all chains, or they would cross and be far wider.
    degrees = [*(_unused(f"{name} before {cause}", network) for cause in causes), name]
    factors = [Factor({degrees[0]: family.states}, table.leak)]
    for before, cause, after in zip(degrees, causes, degrees[1:], strict=False):
        axes = {before: family.states, cause: family.parents[cause], after: family.states}
        factors.append(Factor(axes, links[cause]))
    return factors


def as_factor_graph(model: Model) -> FactorGraph:
    """The model as factors. Unlike `FactorGraph(network)`, this keeps a noisy-MAX compact."""
    if isinstance(model, FactorGraph):
        return model
    factors = (factor for name in model.variables for factor in family_factors(model, name))
    return FactorGraph(factors, {name: v.states for name, v in model.variables.items()})


def finding_on(name: str, states: tuple[str, ...], evidence: Evidence | None) -> Factor:
    """The likelihood of each of a variable's states: all ones if it has no finding."""
    if evidence and (name in evidence.observed or name in evidence.likelihoods):
        return unchecked_factor({name: states}, Wide.of(evidence.weights(name)))
    return unchecked_factor({name: states}, _ones(len(states)))


def product(factors: Iterable[Factor]) -> Factor:
    """The product of one factor or more."""
    return reduce(Factor.multiply, factors)


def products_without_each(common: Factor, factors: Sequence[Factor]) -> list[Factor]:
    """For each of `factors`, `common` times all the others.

    Running products from both ends take linear time, and unlike dividing each factor out of the
    whole product they are not troubled by zeros.
    """
    before = list(accumulate(factors[:-1], Factor.multiply, initial=common))
    after = list(accumulate(factors[:0:-1], Factor.multiply))
    return [*map(Factor.multiply, before, reversed(after)), before[-1]]


def weighted_sum(table: Factor, messages: Iterable[Factor]) -> Factor:
    """The table times each message, with each message's variable summed out."""
    for message in messages:
        table = table.contract(message, *message.variables)
    return table


def is_certain(evidence: Evidence) -> bool:
    """Whether the log evidence is exactly zero, which a sum would give only up to rounding."""
    return isinstance(evidence.space, Network) and not evidence.variables


def log_evidence_from(parts: Iterable[Factor], evidence: Evidence) -> float:
    """log P(findings), given for each unconnected part a factor that sums to its share."""
    if is_certain(evidence):
        return 0.0
    log_evidence = math.fsum(part.log_total for part in parts)
    if log_evidence == -math.inf:
        raise clash_in(evidence)
    return log_evidence


def shares(factor: Factor) -> Floats:
    """A factor's entries scaled to sum to one."""
    return frozen(entries_of(factor).normalised().floats())


def posterior_from(model: Model, beliefs: Mapping[str, Factor], log_evidence: float) -> Posterior:
    """The posterior in which each variable's distribution is proportional to its belief."""
    probabilities = np.concatenate([np.empty(0), *map(shares, beliefs.values())])
    return Posterior(Layout(model, beliefs), frozen(probabilities), log_evidence)


@lru_cache(maxsize=64)
def _ones(size: int) -> Wide:
    return Wide.of(frozen(np.ones(size)))


def _unused(name: str, network: Network) -> str:
    while name in network.variables:
        name += "'"
    return name
