"""Made-up troubleshooters, each extreme in one way, at any size. All have the test "symptom"."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from abduce import Network, NoisyMax, Variable

_NO_YES = ("no", "yes")


class _Builder:
    def __init__(self) -> None:
        self._random, self._variables = np.random.default_rng(0), dict[str, Variable]()

    def add(self, name: str, parents: Sequence[str] = (), states: int = 2, **details: Any) -> str:
        """By default the table is random."""
        names = _NO_YES if states == 2 else [f"s{code}" for code in range(states)]
        rows = [len(self._variables[parent].states) for parent in parents]
        if "table" not in details:
            details["table"] = self._random.dirichlet([0.5] * states, rows)
        self._variables[name] = Variable(name, names, parents, **details)
        return name

    def fault(self, name: str, rate: float, states: int = 2) -> str:
        table = [1 - rate, *rate * self._random.dirichlet([5] * (states - 1))]
        faulty = () if states == 2 else [f"s{code}" for code in range(1, states)]
        price = float(self._random.integers(5, 50))
        return self.add(
            name, (), states, table=table, role="fault", faulty=faulty, repair_cost=price
        )

    def test(self, name: str, parents: Sequence[str], states: int = 2, **details: Any) -> str:
        return self.add(name, parents, states, role="test", **details)

    def noisy_or(self, causes: Sequence[str], leak: float) -> NoisyMax:
        return NoisyMax({cause: self._random.uniform(0.7, 1) for cause in causes}, leak)

    def network(self) -> Network:
        return Network(self._variables.values())


def deep(stages: int) -> Network:
    """A chain that passes trouble on. Every tenth stage has a fault and a test."""
    parts = _Builder()
    stage = parts.fault("fault", 0.05)
    for number in range(stages):
        causes = [stage, *([] if number % 10 else [parts.fault(f"fault{number}", 5 / stages)])]
        table = np.where(np.indices([2] * len(causes)).any(axis=0), 0.999, 0.001)
        rows = np.stack([1 - table, table], axis=-1)
        stage = parts.add(f"stage{number}", causes, table=rows, role="internal")
        if number % 10 == 5:
            parts.test(f"test{number}", [stage])
    parts.test("symptom", [stage], table=[[0.99, 0.01], [0.05, 0.95]])
    return parts.network()


def wide(tests: int) -> Network:
    """One fault with five states, which every test reads."""
    parts = _Builder()
    fault = parts.fault("fault", 0.5, states=5)
    for number in range(tests):
        parts.test(f"test{number}", [fault], states=3)
    parts.test("symptom", [fault], table=[[0.99, 0.01], *[[0.1, 0.9]] * 4])
    return parts.network()


def many_states(states: int) -> Network:
    """A fault, five stages after it and a test of each, all with this many states."""
    parts = _Builder()
    stage = fault = parts.fault("fault", 0.5, states)
    for number in range(5):
        stage = parts.add(f"stage{number}", [stage], states, role="internal")
        parts.test(f"test{number}", [stage], states)
    parts.test("symptom", [fault], table=[[0.99, 0.01], *[[0.1, 0.9]] * (states - 1)])
    return parts.network()


def _causes(count: int, is_noisy_or: bool) -> Network:
    parts = _Builder()
    faults = [parts.fault(f"fault{number}", 0.5 / count) for number in range(count)]
    for number, fault in enumerate(faults):
        parts.test(f"test{number}", [fault], table=[[0.95, 0.05], [0.2, 0.8]])
    parts.test("symptom", faults, table=parts.noisy_or(faults, 0.01))
    network = parts.network()
    return network if is_noisy_or else network.edit("symptom", table=network.table("symptom"))


class Shape(NamedTuple):
    """The two sizes differ about tenfold in the numbers that the model holds."""

    build: Callable[[int], Network]
    sizes: tuple[int, int]


SHAPES = {
    "deep": Shape(deep, (100, 1000)),
    "wide": Shape(wide, (100, 1000)),
    "states": Shape(many_states, (32, 100)),
    "parents": Shape(lambda count: _causes(count, is_noisy_or=False), (12, 15)),
    "noisy-or": Shape(lambda count: _causes(count, is_noisy_or=True), (50, 500)),
}
