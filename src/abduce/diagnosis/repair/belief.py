"""What is believed about a machine, as weights on worlds: all of them, or else a sample.

The present state of every variable says all that the past does about the future, so a belief
needs no record of how it came about.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import Generator

from abduce.diagnosis.repair.guess import STUCK, Guess
from abduce.diagnosis.repair.job import Job
from abduce.diagnosis.repair.worlds import Worlds, conditional, redrawn
from abduce.inference.engine import direct_of
from abduce.model import graph
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats, Ints

MOST_WORLDS = 2**14
SAMPLE_SIZE = 4096
_LEAST_SAMPLE = 24  # Among fewer worlds than this, chance makes some test look decisive.


class Belief(Protocol):
    @property
    def least_chance(self) -> float:
        """An outcome that is rarer than this leaves too little to plan on."""

    def arrays(self) -> tuple[Floats, Floats, Floats]:
        """Each world's probability, P(each outcome | world), and the guess's traits by world."""

    def seeing(self, outcome: int) -> "Belief": ...

    def repairing(self, part: int) -> "Belief": ...


def belief_for(job: Job) -> tuple[Belief, Guess]:
    """The belief that a job starts from, and the guess that suits it."""
    random = np.random.default_rng(0)  # The same case always gets the same plan.
    names = _tracked(job)
    shape = [len(job.network.variables[name].states) for name in names]
    is_small = math.prod(shape) <= MOST_WORLDS
    rows = job.outcomes[-1].stop + 4 * len(job.parts) + len(names)
    direct_of(job.now).limits.check_result(
        16 * rows * (math.prod(shape) if is_small else SAMPLE_SIZE), "use fewer tests"
    )
    if is_small:
        weights = job.now.joint(names, job.findings).values.ravel()
        worlds = dict(zip(names, np.indices(shape).reshape(len(shape), -1), strict=True))
        guess = Guess(job, worlds, weights, random)
        return Enumerated(_Grid(job, worlds, guess), weights), guess
    sample = job.now.sample(SAMPLE_SIZE, job.findings)
    names = list(dict.fromkeys([*names, *(check.name for check in job.checks)]))
    worlds = {name: sample[name].to_physical().to_numpy() for name in names}
    guess = Guess(job, worlds, np.full(SAMPLE_SIZE, 1 / SAMPLE_SIZE), random)
    return _Pool(job, names, guess, random).belief(worlds, guess.stuck), guess


def _tracked(job: Job) -> list[str]:
    """The variables that make up a world. A childless test is left to its table."""
    network = job.network
    implied = {
        check.name
        for check in job.checks
        if check.role != "fault" and check.parents and not network.children(check.name)
    }
    drawn = {job.symptom.name, *implied, *job.changeable}
    inputs = {
        name: variable.parents if name in drawn else ()
        for name, variable in network.variables.items()
    }
    needed = graph.reachable(inputs, [variable.name for variable in (*job.faults, *job.checks)])
    return [name for name in network.variables if name in needed and name not in implied]


class _Grid:
    """Every world, and the tables that all beliefs over them share."""

    def __init__(self, job: Job, worlds: Worlds, guess: Guess) -> None:
        self._job, self._worlds = job, worlds
        self.likelihoods = np.vstack([self._likelihoods(check) for check in job.checks])
        self.traits = guess.traits(worlds, guess.stuck)
        self.repairs = [self._repair(*pair) for pair in zip(job.parts, job.redrawn, strict=True)]

    def _likelihoods(self, check: Variable) -> Floats:
        if check.name not in self._worlds:
            return conditional(check, self._worlds).T
        return np.eye(len(check.states)).take(self._worlds[check.name], axis=1)

    def _repair(self, part: Variable, downstream: list[str]) -> tuple[Ints, Floats]:
        """A label for what the repair leaves alone, and P(the rest of the world | that)."""
        worlds, variables = self._worlds, self._job.network.variables
        chances = (worlds[part.name] == self._job.sound_code(part)).astype(np.float64)
        labels, each = np.zeros(len(chances), np.intp), np.arange(len(chances))
        for name, codes in worlds.items():
            if name in downstream:
                chances *= conditional(variables[name], worlds)[each, codes]
            elif name != part.name:
                labels = labels * len(variables[name].states) + codes
        return labels, chances


@dataclass(frozen=True)
class Enumerated:
    """An exact belief."""

    grid: _Grid
    weights: Floats
    least_chance = 0.0

    def arrays(self) -> tuple[Floats, Floats, Floats]:
        return self.weights, self.grid.likelihoods, self.grid.traits

    def seeing(self, outcome: int) -> "Enumerated":
        weights = self.weights * self.grid.likelihoods[outcome]
        return Enumerated(self.grid, weights / weights.sum())

    def repairing(self, part: int) -> "Enumerated":
        labels, chances = self.grid.repairs[part]
        return Enumerated(self.grid, np.bincount(labels, self.weights)[labels] * chances)


class _Pool:
    """What all beliefs that stem from one sample share. Its worlds are columns of codes."""

    def __init__(self, job: Job, names: list[str], guess: Guess, random: Generator) -> None:
        self._job, self._names, self._guess, self._random = job, names, guess, random
        outcomes = [(names.index(c.name), s) for c in job.checks for s in range(len(c.states))]
        self.rows, self.states = np.array(outcomes).T
        self._code_type = np.min_scalar_type(max(len(job.network.states(n)) for n in names))

    def belief(self, worlds: Worlds, stuck: Floats) -> "Sampled":
        codes = np.array([worlds[name] for name in self._names], self._code_type)
        return Sampled(self, codes, self._guess.traits(worlds, stuck))

    def after_repair(self, codes: Ints, stuck: Floats, part: int) -> "Sampled":
        job, fault = self._job, self._job.parts[part]
        worlds = dict(zip(self._names, codes, strict=True))
        worlds[fault.name] = np.full(codes.shape[1], job.sound_code(fault))
        stale = [job.network.variables[name] for name in job.redrawn[part] if name in worlds]
        return self.belief(redrawn(worlds, stale, self._random), stuck)


@dataclass(frozen=True)
class Sampled:
    """Worlds drawn from the belief. An outcome keeps those that show it."""

    pool: _Pool
    codes: Ints
    traits: Floats

    @property
    def least_chance(self) -> float:
        return _LEAST_SAMPLE / int(self.codes.shape[1])

    def arrays(self) -> tuple[Floats, Floats, Floats]:
        size = self.codes.shape[1]
        shown = self.codes[self.pool.rows] == self.pool.states[:, None]
        return np.full(size, 1 / size), shown.astype(np.float64), self.traits

    def seeing(self, outcome: int) -> "Sampled":
        kept = self.codes[self.pool.rows[outcome]] == self.pool.states[outcome]
        return Sampled(self.pool, self.codes[:, kept], self.traits[:, kept])

    def repairing(self, part: int) -> "Sampled":
        return self.pool.after_repair(self.codes, self.traits[STUCK], part)
