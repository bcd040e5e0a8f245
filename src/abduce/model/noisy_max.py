"""Tables in which each parent is a separate cause, stored by one small table a cause."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from abduce.errors import AbduceError, listing, mend
from abduce.model.matching import matcher_for
from abduce.model.tables import Family
from abduce.runtime.arrays import Floats, Ints, frozen


@dataclass(frozen=True, eq=False)
class NoisyMax:
    """Each cause brings about some degree of the effect by itself, and the gravest degree shows.

    With two degrees this is a noisy-OR, and one number, the chance of bringing the effect about,
    can stand for any row.

    Attributes:
        causes: For each parent, the degrees that it brings about when no other cause and no leak
            acts: a row for each of its states, in order or keyed by state. States that are left
            out have no effect. A yes/no parent may give just the row for yes.
        leak: The row for all the causes that the network leaves out. By default there are none.
        order: The effect's states from normal to gravest. By default no comes before yes, and
            other states stand as listed. Rows always follow the listed states, not this order.
        counts: The cases behind each row, as `fit` shared them out: a cause's under its name, and
            the leak's under the effect's own name.
        prior: The pseudo-counts that `fit` added to them: one number, or laid out likewise.
    """

    causes: Mapping[str, Any]
    leak: Any = None
    order: Sequence[str] = ()
    counts: Mapping[str, Any] | None = None
    prior: float | Mapping[str, Any] | None = None

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, NoisyMax)
            and tuple(self.order) == tuple(other.order)
            and np.array_equal(self.leak, other.leak)
            and _same_parts(self.causes, other.causes)
            and _same_parts(self.counts, other.counts)
            and _same_parts(self.prior, other.prior)
        )


def checked_parameters(noisy: NoisyMax, family: Family) -> NoisyMax:
    """The same parameters written out in full, as arrays."""
    for cause in noisy.causes:
        if cause not in family.parents:
            hint = mend(str(cause), family.parents)
            raise AbduceError(f"{family.name}: the cause {cause!r} is not a parent; {hint}")
    if missing := [parent for parent in family.parents if parent not in noisy.causes]:
        raise AbduceError(f"{family.name}: no parameters for the cause {listing(missing)}")
    effect = _Effect(family, noisy.order)
    causes = {parent: effect.rows(parent, noisy.causes[parent]) for parent in family.parents}
    leak = Family(f"{family.name}'s leak", family.states, {}).probabilities(effect.row(noisy.leak))
    prior = noisy.prior
    if isinstance(prior, Real) and 0 <= float(prior) < np.inf:
        prior = float(prior)
    else:
        prior = _checked_parts(prior, family, "prior")
    counts = _checked_parts(noisy.counts, family, "counts")
    return NoisyMax(causes, leak, effect.order, counts, prior)


def graver_codes(noisy: NoisyMax, states: Sequence[str]) -> Ints:
    """The code of the graver of each two states. Needs checked parameters."""
    rank = np.array([noisy.order.index(state) for state in states])
    return np.where(rank[:, None] >= rank, np.arange(len(rank))[:, None], range(len(rank)))


def links_of(noisy: NoisyMax, states: Sequence[str]) -> list[Floats]:
    """For each cause, P(gravest degree so far | gravest degree before, the cause's state).

    The leak, then these in turn, make a chain whose last link is the effect. It has no
    subtraction in it, so tiny probabilities keep their precision. Needs checked parameters.
    """
    graver, links = graver_codes(noisy, states), []
    before = np.arange(len(states))[:, None]
    for rows in noisy.causes.values():
        links.append(link := np.zeros((len(states), *rows.shape)))
        np.add.at(link.transpose(0, 2, 1), (before, graver), rows.T)
    return links


def full_table(noisy: NoisyMax, family: Family) -> Floats:
    """The table that these checked parameters stand for."""
    shape = family.shape
    table = noisy.leak
    for link in links_of(noisy, family.states):
        table = np.tensordot(table, link, axes=1)
    return frozen(np.reshape(table, shape))


def part_families(family: Family) -> dict[str, Family]:
    """The axes of the leak's row, under the effect's name, and of each cause's rows."""
    causes = {name: {name: states} for name, states in family.parents.items()}
    parts = {family.name: {}, **causes}
    return {key: Family(family.name, family.states, axes) for key, axes in parts.items()}


def _checked_parts(given: Any, family: Family, what: str) -> dict[str, Floats] | None:
    if given is None:
        return None
    families = part_families(family)
    if not isinstance(given, Mapping) or given.keys() != families.keys():
        raise AbduceError(f"{family.name}: its {what} must have rows for {listing(families)}")
    return {key: part.amounts(given[key]) for key, part in families.items()}


def _same_parts(left: Any, right: Any) -> bool:
    if not (isinstance(left, Mapping) and isinstance(right, Mapping)):
        return bool(left == right)
    return left.keys() == right.keys() and all(np.array_equal(left[k], right[k]) for k in left)


class _Effect:
    """Writes out the short forms of a noisy-MAX's rows."""

    def __init__(self, family: Family, order: Sequence[str]) -> None:
        self._family = family
        matcher = matcher_for(family.states)
        self._codes = [matcher.state_code(state, family.name) for state in order]
        if not order:
            self._codes = [1, 0] if matcher.yes == 0 else list(range(len(family.states)))
        if sorted(self._codes) != list(range(len(family.states))):
            raise AbduceError(f"{family.name}: the order must list each of its states once")
        self.order = tuple(family.states[code] for code in self._codes)

    def row(self, given: Any) -> Any:
        if given is not None and not isinstance(given, Real):
            return given
        row = np.zeros(len(self._codes))
        chance = 0.0 if given is None else float(given)
        if chance != 0 and len(row) != 2:
            raise AbduceError(
                f"{self._family.name}: a single number describes a cause only where the effect "
                f"has two states; give one for each of {listing(self._family.states)}"
            )
        row[self._codes[-1]] = chance
        row[self._codes[0]] = 1 - chance
        return row

    def rows(self, parent: str, given: Any) -> Floats:
        name, states = self._family.name, self._family.parents[parent]
        matcher = matcher_for(states)
        if isinstance(given, Real) or _is_one_row(given):
            if matcher.yes is None:
                raise AbduceError(
                    f"{name}: {parent} is not a yes/no variable, so key its parameters by the "
                    f"states that act as causes ({listing(states)})"
                )
            given = {states[matcher.yes]: given}
        if isinstance(given, Mapping):
            by_code = {matcher.state_code(state, parent): row for state, row in given.items()}
            given = [self.row(by_code.get(code)) for code in range(len(states))]
        return Family(name, self._family.states, {parent: states}).probabilities(given)


def _is_one_row(given: Any) -> bool:
    return isinstance(given, (list, tuple, np.ndarray)) and all(isinstance(x, Real) for x in given)
