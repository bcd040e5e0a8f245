"""The table entries that a fault's probability depends on most.

If an entry t changes and the rest of its row shares the change in proportion, the derivative of
log P(findings) by the log odds of t is P(entry | findings) - t P(row | findings). So two backward
passes, one with the fault and one without, give the sensitivity to every entry at once.
"""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from abduce.diagnosis.faults import Fault, hypotheses
from abduce.diagnosis.records import Ranking
from abduce.diagnosis.supposing import supposed
from abduce.errors import ImpossibleEvidence
from abduce.inference.direct import Direct
from abduce.inference.reduction import Reduced
from abduce.model.evidence import Evidence
from abduce.model.noisy_max import NoisyMax, links_of
from abduce.model.tables import Family
from abduce.model.text import printable, probability
from abduce.planning.fitting import fitted_schedule
from abduce.planning.schedule import Belief
from abduce.runtime.arrays import Floats

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Influence:
    """How a fault's probability moves with one entry, P(variable = state | given).

    The other entries of its row make up the difference in proportion. A noisy-MAX's entries are
    its parameters: `given` then holds one cause, or nothing for the leak.

    Attributes:
        value: The entry as it stands.
        derivative: Of the fault's probability by the entry.
        if_doubled: The fault's probability if the entry's odds were twice what they are.
    """

    variable: str
    state: str
    _given: dict[str, str]
    value: float
    derivative: float
    if_doubled: float

    @property
    def given(self) -> Mapping[str, str]:
        return MappingProxyType(self._given)

    def to_dict(self) -> dict[str, Any]:
        data = {name.lstrip("_"): value for name, value in vars(self).items()}
        return data | {"given": dict(self._given)}

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={state}" for name, state in self._given.items())
        entry = f"P({self.variable}={self.state}{given and ' | '}{given}) = {self.value:.4g}"
        effect = f"at twice the odds the fault has {probability(self.if_doubled)}"
        return printable(f"{entry}: derivative {self.derivative:+.3g}; {effect}")


class _Table(NamedTuple):
    """Rows of parameters, and the probability that the case made use of each entry."""

    family: Family
    entries: Floats
    used: Floats


def influences(direct: Direct, evidence: Evidence, fault: Fault, count: int) -> Ranking[Influence]:
    """The entries by how far a small change in their odds would move the fault's probability.

    Odds put rare and common events on one footing. Zeros and ones are rules, and never appear.
    """
    try:
        sides = [
            _family_posteriors(direct, supposed(evidence, side))
            for side in hypotheses(evidence.space, fault)
        ]
    except ImpossibleEvidence:  # The findings settle the matter, whatever the numbers.
        return Ranking()
    (log_with, with_fault), (log_without, without) = sides
    chances = np.exp([log_with, log_without] - np.logaddexp(log_with, log_without))
    candidates: list[tuple[float, Influence]] = []
    for pair in zip(_tables(direct, with_fault), _tables(direct, without), strict=True):
        candidates += _strongest(*pair, chances, count)
    return Ranking(entry for _, entry in heapq.nlargest(count, candidates, key=lambda c: c[0]))


def _family_posteriors(direct: Direct, evidence: Evidence) -> tuple[float, dict[int, Floats]]:
    """The log evidence, and the posterior over the axes of each tensor that bears on it."""
    product, limits = direct.product, direct.limits
    reduced = Reduced(product, evidence, ())
    scopes = {
        position: product.tensors[position].scope
        for position in product.relevant(product.numbers(evidence.variables))
    }
    leaves = [position for position, scope in scopes.items() if reduced.open(scope)]
    beliefs = [Belief(leaf, reduced.factors[leaf].scope) for leaf in range(len(leaves))]
    schedule = fitted_schedule(
        direct.plan(reduced.problem()), beliefs, limits.memory, limits.seconds
    )
    total, *weights = direct.run(schedule, reduced.factors)
    log_evidence = float(total.entries.log()) + reduced.log_scale
    if log_evidence == -np.inf:
        raise evidence.impossible()
    found, posteriors = dict(zip(leaves, weights, strict=True)), {}
    for position, scope in scopes.items():
        posteriors[position] = posterior = np.zeros([product.sizes[axis] for axis in scope])
        posterior[np.ix_(*map(reduced.states, scope))] = (
            found[position].spread_over(scope).normalised().floats() if position in found else 1
        )
    return log_evidence, posteriors


def _tables(direct: Direct, posteriors: Mapping[int, Floats]) -> Iterator[_Table]:
    product = direct.product
    space = product.model
    for position in posteriors.keys() & product.number.values():
        variable = space.variables[product.names[position]]
        parents = {parent: space.states(parent) for parent in variable.parents}
        family, table = Family(variable.name, variable.states, parents), variable.table
        if not isinstance(table, NoisyMax):
            yield _Table(family, np.asarray(table), posteriors[position])
            continue
        # A link is linear in its cause's rows, so one that is made from the identity shows how.
        noisy = replace(table, causes={"": np.eye(len(variable.states))})
        [shows] = links_of(noisy, variable.states)
        for _ in table.causes:  # From the last link back to the leak.
            link = product.tensors[position]
            cause = product.names[link.scope[1]]
            rows = table.causes[cause]
            chances = link.entries.floats()
            slopes = posteriors[position] / np.where(chances > 0, chances, 1)
            used = rows * np.einsum("bca,bda->cd", slopes, shows)
            yield _Table(replace(family, parents={cause: parents[cause]}), rows, used)
            position = link.scope[0]
        yield _Table(replace(family, parents={}), table.leak, posteriors[position])


def _strongest(
    with_fault: _Table, without: _Table, chances: Floats, count: int
) -> Iterator[tuple[float, Influence]]:
    """A table's `count` entries of most influence, each with the size of that."""
    family, size = with_fault.family, len(with_fault.family.states)
    entries = with_fault.entries.reshape(-1, size)
    used = np.stack([with_fault.used, without.used]).reshape(2, -1, size)
    rest = 1 - np.eye(size)  # Summing the others keeps the digits that subtracting would lose.
    others = entries @ rest
    slopes = used * others - (used @ rest) * entries
    slope = slopes[0] - slopes[1]
    counts = np.abs(slope) > _ROUNDING * (np.abs(used * others) + (used @ rest) * entries).sum(0)
    # Of a row's only two entries, each mirrors the other: the lesser stands for both.
    is_pair = np.count_nonzero(entries, axis=1, keepdims=True) == 2
    counts &= ~(is_pair & (np.arange(size) == size - 1 - entries[:, ::-1].argmax(axis=1)[:, None]))
    strength = np.where(counts, np.abs(slope), 0).ravel()
    for place in np.argsort(-strength, kind="stable")[: min(count, np.count_nonzero(counts))]:
        row, code = divmod(int(place), size)
        value = float(entries[row, code])
        derivative = float(chances.prod() * slope[row, code] / (value * others[row, code]))
        doubled = chances * (1 + slopes[:, row, code] / (1 + value))
        given, state = family.row_states(row), family.states[code]
        after = float(doubled[0] / doubled.sum())
        yield strength[place], Influence(family.name, state, given, value, derivative, after)
