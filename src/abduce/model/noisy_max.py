"""Tables in which each parent is a separate cause, stored by one small table a cause."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from abduce.errors import AbduceError, listing, mend
from abduce.model.matching import matcher_for
from abduce.model.tables import Family
from abduce.runtime.arrays import Floats, frozen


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
    """

    causes: Mapping[str, Any]
    leak: Any = None
    order: Sequence[str] = ()

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, NoisyMax)
            and tuple(self.order) == tuple(other.order)
            and np.array_equal(self.leak, other.leak)
            and self.causes.keys() == other.causes.keys()
            and all(np.array_equal(rows, other.causes[name]) for name, rows in self.causes.items())
        )

    def checked(self, family: Family) -> "NoisyMax":
        """The same parameters written out in full, as arrays."""
        for cause in self.causes:
            if cause not in family.parents:
                hint = mend(str(cause), family.parents)
                raise AbduceError(f"{family.name}: the cause {cause!r} is not a parent; {hint}")
        if missing := [parent for parent in family.parents if parent not in self.causes]:
            raise AbduceError(f"{family.name}: no parameters for the cause {listing(missing)}")
        effect = _Effect(family, self.order)
        causes = {parent: effect.rows(parent, self.causes[parent]) for parent in family.parents}
        leak = Family(f"{family.name}'s leak", family.states, {}).probabilities(
            effect.row(self.leak)
        )
        return NoisyMax(causes, leak, effect.order)

    def links(self, states: Sequence[str]) -> list[Floats]:
        """For each cause, P(gravest degree so far | gravest degree before, the cause's state).

        The leak, then these in turn, make a chain whose last link is the effect. It has no
        subtraction in it, so tiny probabilities keep their precision. Needs checked parameters.
        """
        rank = np.array([self.order.index(state) for state in states])
        graver = np.where(rank[:, None] >= rank, np.arange(len(rank))[:, None], range(len(rank)))
        shows = np.eye(len(rank))[graver]
        return [np.einsum("cd,bda->bca", rows, shows) for rows in self.causes.values()]

    def full_table(self, family: Family) -> Floats:
        """The table that these checked parameters stand for."""
        shape = family.shape
        table = self.leak
        for link in self.links(family.states):
            table = np.tensordot(table, link, axes=1)
        return frozen(np.reshape(table, shape))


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
