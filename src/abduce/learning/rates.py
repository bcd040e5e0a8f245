"""Correcting a network that was learned from a log in which faults are too common.

If cases were logged with a chance that depends on a fault's state, every row of its table has its
odds multiplied by one factor. So one factor, chosen to give the known rate, undoes it.
"""

from collections.abc import Mapping
from numbers import Real

import numpy as np

from abduce.errors import AbduceError, located
from abduce.inference.engine import Engine
from abduce.model.matching import matcher_for
from abduce.model.network import Network
from abduce.model.noisy_max import NoisyMax
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats

Rates = Mapping[str, float | Mapping[str, float]]
"""By variable, the chance that it is faulty, or the chances of some of its states."""

_TOLERANCE = 1e-12
_MOST_ITERATIONS = 10_000


class KnownRates:
    """Rates that have been checked against a network whose states are all known."""

    def __init__(self, network: Network, rates: Rates | None) -> None:
        if not isinstance(rates, Mapping | None):
            raise AbduceError(f"rates must map variables to their rates, not {rates!r}")
        with located("rates"):
            given = [(network.variable(name), rate) for name, rate in (rates or {}).items()]
            self.of = {variable.name: _Rate(variable, rate) for variable, rate in given}

    def corrected(
        self, variables: list[Variable]
    ) -> tuple[list[Variable], dict[str, tuple[float, float]]]:
        """A network's variables with these rates; and each rate as it was and as it is now."""
        if not self.of:
            return variables, {}
        network = Network(variables)
        changes: dict[str, tuple[float, float]] = {}
        for name in (name for name in network.topological_order if name in self.of):
            rate, table, parents = self.of[name], network.table(name), network.parents(name)
            chances = Engine(network).joint(parents).values.ravel() if parents else np.ones(1)
            rows = table.reshape(len(chances), -1)
            learned = rate.shares(chances @ rows).tolist()
            changes |= zip(
                rate.titles, zip(learned, rate.known.tolist(), strict=True), strict=False
            )
            network = network.edit(name, table=rate.applied(rows, chances))
        return [*network.variables.values()], changes


class _Rate:
    """Some sets of one variable's states with their chances. The last set has the other states."""

    def __init__(self, variable: Variable, given: float | Mapping[str, float]) -> None:
        self._name = name = variable.name
        if variable.deterministic or isinstance(variable.table, NoisyMax):
            raise AbduceError(f"{name} is deterministic or a noisy-MAX; give its causes' rates")
        matcher = matcher_for(variable.states)
        if isinstance(given, Mapping):
            sets = [[matcher.state_code(state, name)] for state in given]
            self.titles = [f"{name}={variable.states[code]}" for [code] in sets]
            known = list(given.values())
        elif variable.faulty:
            sets, self.titles, known = (
                [[*map(variable.states.index, variable.faulty)]],
                [name],
                [given],
            )
        elif matcher.yes is not None:
            sets, self.titles, known = [[matcher.yes]], [name], [given]
        else:
            raise AbduceError(f"{name} has no faulty states, so give its rates by state")
        if (
            not all(isinstance(x, Real) and 0 <= x <= 1 for x in known)
            or sum(known) > 1 + _TOLERANCE
        ):
            raise AbduceError(
                f"{name}: rates lie between 0 and 1, as does their sum; not {given!r}"
            )
        self.known = np.array([*known, max(1 - sum(known), 0)], np.float64)
        self._set_of = np.full(len(variable.states), len(sets))
        for position, codes in enumerate(sets):
            self._set_of[codes] = position

    def shares(self, probabilities: Floats) -> Floats:
        return np.bincount(self._set_of, probabilities, len(self.known)).astype(np.float64)

    def applied(self, rows: Floats, chances: Floats) -> Floats:
        """Iterative proportional fitting of rows whose parents' states have these chances."""
        for _ in range(_MOST_ITERATIONS):
            shares = self.shares(chances @ rows)
            if np.allclose(shares, self.known, rtol=_TOLERANCE, atol=_TOLERANCE**2):
                return rows
            factors = np.divide(self.known, shares, out=np.ones(len(shares)), where=shares > 0)
            scaled = rows * factors[self._set_of]
            totals = scaled.sum(axis=1, keepdims=True)
            rows = np.divide(scaled, totals, out=rows.copy(), where=totals > 0)
        raise AbduceError(f"rates: no table for {self._name} gives its rates and keeps its zeros")
