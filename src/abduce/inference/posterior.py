"""The answer to a query: a distribution for each variable, whichever method found it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from abduce.errors import AbduceError, mend
from abduce.model.matching import NameMatcher, matcher_for
from abduce.model.space import StateSpace
from abduce.model.text import MOST_ROWS, aligned, probability
from abduce.runtime.arrays import Floats, frozen
from abduce.runtime.display import Displayable


class NotInResult(AbduceError, KeyError):
    """A variable or a state that a result does not have."""

    __str__ = AbduceError.__str__  # KeyError would quote the message.


class Layout:
    """Where each variable's probabilities lie in one flat array."""

    def __init__(self, space: StateSpace, names: Iterable[str]) -> None:
        self.places: dict[str, tuple[slice, tuple[str, ...]]] = {}
        self.size = 0
        for name in names:
            states = space.states(name)
            self.places[name] = slice(self.size, self.size + len(states)), states
            self.size += len(states)
        self.names = NameMatcher(self.places)


class Distribution(Mapping[str, float]):
    """One variable's probabilities by state. `numpy.asarray` gives them in the states' order."""

    __slots__ = ("_name", "_probabilities", "_states")

    def __init__(self, name: str, states: tuple[str, ...], probabilities: Floats) -> None:
        self._name = name
        self._states = states
        self._probabilities = probabilities

    def __getitem__(self, state: object) -> float:
        try:
            code = matcher_for(self._states).state_code(state, self._name)
        except AbduceError as error:
            raise NotInResult(str(error)) from None
        return self._probabilities.item(code)

    def __iter__(self) -> Iterator[str]:
        return iter(self._states)

    def __len__(self) -> int:
        return len(self._states)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(frozen(self._probabilities.view()), dtype=dtype, copy=copy)

    def to_dict(self) -> dict[str, float]:
        return dict(zip(self._states, self._probabilities.tolist(), strict=True))

    def __repr__(self) -> str:
        return repr(self.to_dict())


class Posterior(Mapping[str, Distribution], Displayable):
    """Each variable's distribution given the findings: `posterior["dp"]["yes"]`."""

    __slots__ = ("_layout", "_log_evidence", "_probabilities")

    exact: ClassVar[bool] = True

    def __init__(self, layout: Layout, probabilities: Floats, log_evidence: float) -> None:
        self._layout = layout
        self._probabilities = probabilities
        self._log_evidence = log_evidence

    @property
    def log_evidence(self) -> float:
        """The natural logarithm of the probability of all the findings.

        For a factor graph it is that of the partition function, restricted to the findings.
        """
        return self._log_evidence

    def __getitem__(self, variable: object) -> Distribution:
        name = self._layout.names.find(variable)
        if name is None:
            hint = mend(str(variable), self._layout.places)
            raise NotInResult(f"no variable {variable!r} in this result; {hint}")
        place, states = self._layout.places[name]
        return Distribution(name, states, self._probabilities[place])

    def __iter__(self) -> Iterator[str]:
        return iter(self._layout.places)

    def __len__(self) -> int:
        return len(self._layout.places)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, ready for JSON."""
        marginals = {name: distribution.to_dict() for name, distribution in self.items()}
        return {"marginals": marginals, "log_evidence": self.log_evidence, "exact": self.exact}

    def __repr__(self) -> str:
        return self.text(MOST_ROWS)

    def text(self, most: int | None = None) -> str:
        """A line for each variable, or for the first `most`."""
        rows = [
            (name, "  ".join(f"{state} {probability(p)}" for state, p in marginal.items()))
            for name, marginal in self.items()
        ]
        return f"{self._heading()}\n{aligned(rows, most=most)}"

    def _heading(self) -> str:
        return f"Exact posterior, log evidence {self.log_evidence:.6g}"
