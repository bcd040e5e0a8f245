"""One variable of a network, with all that is known about it."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, fields
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from abduce.errors import AbduceError, amount, mend
from abduce.model.matching import matcher_for
from abduce.model.noisy_max import NoisyMax
from abduce.model.tables import Rows
from abduce.runtime.display import Displayable

Role = Literal["fault", "test", "internal"]
ROLES: tuple[Role, ...] = get_args(Role)


@dataclass(frozen=True, eq=False)
class Variable(Displayable):
    """A discrete variable. A `Network` checks its table against its parents.

    Attributes:
        name: What findings and columns call it.
        states: Its values. A structure may leave them for the cases to supply.
        parents: The variables that it depends on directly.
        table: P(variable | parents): nested lists or an array with the parents' axes first, one
            row for each combination of their states, rows keyed by their states, or a `NoisyMax`.
        label: What it means, in words.
        role: "fault", "test", or "internal" for what cannot be checked in the field.
        faulty: A fault's faulty states. For a yes/no pair the default is yes.
        observe_cost: The price of finding out its state.
        repair_cost: The price of mending it.
        deterministic: The table is a rule of zeros and ones, which learning leaves alone.
        keep_zeros: The table's zeros are declared impossible, and learning leaves them alone.
        latent: No case records it, so `fit` expects no column for it.
        counts: The cases behind each entry of the table.
        expected_counts: Some of those cases had blanks, and were shared out among the entries.
        prior: The pseudo-counts that `fit` added: one number for every entry, or a table of them.
            With the counts, they make each row's Dirichlet posterior.
        position: Where a drawing puts it, as (x, y) with y growing downwards.
    """

    name: str
    states: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    table: Rows | NoisyMax | None = None
    _: KW_ONLY
    label: str | None = None
    role: Role | None = None
    faulty: tuple[str, ...] = ()
    observe_cost: float | None = None
    repair_cost: float | None = None
    deterministic: bool = False
    keep_zeros: bool = False
    latent: bool = False
    counts: Rows | None = None
    expected_counts: bool = False
    prior: float | Rows | None = None
    position: tuple[float, float] | None = None

    if TYPE_CHECKING:  # Callers may give any iterables; the attributes are always tuples.

        def __init__(
            self,
            name: str,
            states: Iterable[object] = (),
            parents: Iterable[str] = (),
            table: Rows | NoisyMax | None = None,
            *,
            label: str | None = None,
            role: Role | None = None,
            faulty: Iterable[object] = (),
            observe_cost: float | None = None,
            repair_cost: float | None = None,
            deterministic: bool = False,
            keep_zeros: bool = False,
            latent: bool = False,
            counts: Rows | None = None,
            expected_counts: bool = False,
            prior: float | Rows | None = None,
            position: tuple[float, float] | None = None,
        ) -> None: ...

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise AbduceError(f"a variable's name must be some text, not {self.name!r}")
        if isinstance(self.states, str):
            raise AbduceError(f"{self.name}: states must be a list, not the text {self.states!r}")
        # The class is frozen to everyone else.
        vars(self).update(
            states=distinct_names(self.states, f"{self.name}: state"),
            parents=distinct_names(self.parents, f"{self.name}: parent"),
            observe_cost=self._checked_amount(self.observe_cost, "a cost"),
            repair_cost=self._checked_amount(self.repair_cost, "a cost"),
        )
        if isinstance(self.prior, Real):
            vars(self).update(prior=self._checked_amount(self.prior, "a prior"))
        if self.role is not None and self.role not in ROLES:
            raise AbduceError(f"{self.name}: no role {self.role!r}; {mend(str(self.role), ROLES)}")
        vars(self).update(faulty=self._checked_faulty(), position=self._checked_position())

    @property
    def title(self) -> str:
        """The label, or the name where there is none."""
        return self.label or self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variable) and all(
            _same(getattr(self, field.name), getattr(other, field.name)) for field in fields(self)
        )

    def __hash__(self) -> int:
        return hash((self.name, self.states, self.parents))

    def __repr__(self) -> str:
        given = [f for f in fields(self)[1:] if not _same(getattr(self, f.name), f.default)]
        details = "".join(f", {field.name}={getattr(self, field.name)!r}" for field in given)
        return f"Variable({self.name!r}{details})"

    def _checked_amount(self, value: object, what: str) -> float | None:
        return None if value is None else amount(value, f"{self.name}: {what}")

    def _checked_position(self) -> tuple[float, float] | None:
        if self.position is None:
            return None
        if np.shape(self.position) != (2,) or not all(
            isinstance(value, Real) and math.isfinite(value) for value in self.position
        ):
            raise AbduceError(f"{self.name}: a position is two numbers, not {self.position!r}")
        return float(self.position[0]), float(self.position[1])

    def _checked_faulty(self) -> tuple[str, ...]:
        faulty = distinct_names(self.faulty, f"{self.name}: faulty state")
        if faulty and self.role != "fault":
            raise AbduceError(f"{self.name}: only a variable with the role 'fault' can be faulty")
        if self.role != "fault" or not self.states:
            return faulty
        matcher = matcher_for(self.states)
        codes = {matcher.state_code(state, self.name) for state in faulty}
        if not codes:
            if matcher.yes is None:
                raise AbduceError(
                    f"{self.name}: say which of its states are faulty, "
                    f'as in faulty = ["{self.states[-1]}"]'
                )
            codes = {matcher.yes}
        return tuple(self.states[code] for code in sorted(codes))


def with_role(original: Variable, role: Role | None, faulty: Iterable[object] = ()) -> Variable:
    """The same variable in another role. Unlike `replace`, it checks only what changes."""
    variable = object.__new__(Variable)
    vars(variable).update(vars(original), role=role, faulty=faulty)
    vars(variable).update(faulty=variable._checked_faulty())
    return variable


UNLEARNED: Mapping[str, Any] = {"counts": None, "expected_counts": False, "prior": None}
"""The attributes of a variable whose table did not come from cases."""


def distinct_names(values: Iterable[object], kind: str) -> tuple[str, ...]:
    """The values as strings, none of them twice. A lone string is one name."""
    if isinstance(values, (set, frozenset)) or not isinstance(values, Iterable):
        raise AbduceError(f"{kind}s must be given as a list, not {values!r}")
    names = (values,) if isinstance(values, str) else tuple(map(str, values))
    if len(set(names)) < len(names):
        [(repeated, _)] = Counter(names).most_common(1)
        raise AbduceError(f"{kind} {repeated!r} is listed twice")
    return names


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return np.array_equal(left, right)
    return bool(left == right)
