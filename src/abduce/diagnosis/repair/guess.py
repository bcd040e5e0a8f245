"""A quick guess at the cost of finishing a job, which steers the search.

It prices the sequence of Heckerman, Breese and Rommelse (1995): take the parts by falling chance
of being the cause over cost, inspect a part first where that pays, and call for service once
that is cheaper than going on. Their single cause is stretched to fit: the faults of a world
share its blame, and some blame goes to bad luck, which any repair may undo. Some is stuck on
conditions that no repair changes.
"""

import numpy as np
from numpy.random import Generator

from abduce.diagnosis.repair.job import Job, is_mendable, members
from abduce.diagnosis.repair.worlds import Worlds, conditional, faults_in, redrawn
from abduce.diagnosis.roles import cost_of
from abduce.runtime.arrays import Floats, Ints

_TRIALS = 128
_LEAST_TRIALS, _TRIALS_IN_ALL = 4, 2**14
_RARE, _TINY = 1e-6, 1e-100

# The rows of traits. After them come each part's share of the blame, and then its presence.
MASS, ANY_FAULT, STUCK, LUCK, _PARTS = range(5)


class Guess:
    """Prices many beliefs at once, from the expectations of some traits of their worlds.

    Attributes:
        stuck: For each of the first worlds, the chance that its conditions keep up the symptom.
    """

    def __init__(self, job: Job, worlds: Worlds, weights: Floats, random: Generator) -> None:
        self._job = job
        self._count = len(job.parts)
        row_of = {fault.name: row for row, fault in enumerate(job.faults)}
        self._rows = [row_of[part.name] for part in job.parts]
        self._strengths = _strengths(job, worlds, weights, random)
        self._leak, self.stuck = _leaks(job, worlds, weights, random)
        self._repair = np.array([part.repair_cost for part in job.parts]) + cost_of(job.symptom)
        prices = {check.name: cost_of(check) for check in job.checks}
        self._inspect = np.array([prices.get(part.name, job.service_cost) for part in job.parts])
        self._left: dict[int, tuple[Ints, float]] = {}

    def traits(self, worlds: Worlds, stuck: Floats) -> Floats:
        present = faults_in(worlds, self._job.faults)
        effects = present * self._strengths[:, None]
        luck = (1 - stuck) * np.prod(1 - effects, axis=0)
        # No part gets the blame where a fault that cannot be repaired would keep up the symptom.
        curable = (1 - stuck) * np.prod(1 - np.delete(effects, self._rows, axis=0), axis=0) - luck
        blame = effects[self._rows] * (
            np.maximum(curable, 0) / (effects[self._rows].sum(axis=0) + _TINY)
        )
        return np.vstack(
            [np.ones(len(luck)), present.any(axis=0), stuck, luck, blame, present[self._rows]]
        )

    def after_each_repair(self, traits: Floats) -> Floats:
        """The traits of the worlds in which the symptom outlasts a repair, a row for each part."""
        each = np.arange(self._count)
        after = np.tile(traits, (self._count, 1))
        blame = traits[_PARTS : _PARTS + self._count]
        cured = (traits[LUCK] + blame) * (1 - self._leak)
        after[:, MASS] -= cured
        after[:, LUCK] += blame - cured
        after[each, _PARTS + each] = after[each, _PARTS + self._count + each] = 0
        return after

    def costs(self, traits: Floats, unrepaired: int) -> Floats:
        """For each row of traits, its mass times the cost of curing a symptom that it shows."""
        left, retry = self._parts_left(unrepaired)
        mass, luck = traits[:, MASS, None], traits[:, LUCK, None]
        blame, present = traits[:, _PARTS + left], traits[:, _PARTS + self._count + left]
        repair, inspect, service = self._repair[left], self._inspect[left], self._job.service_cost
        present = present * repair
        is_blind = mass * inspect + present >= mass * repair
        # What a step costs each world that reaches it, and what it costs however late it comes.
        toll, fixed = np.where(is_blind, repair, inspect), np.where(is_blind, 0, present)
        order = np.argsort((toll * mass + fixed) / (blame + luck * is_blind + _TINY), axis=1)
        order += len(left) * np.arange(len(order))[:, None]
        blame, toll, fixed, is_blind = (a.take(order) for a in (blame, toll, fixed, is_blind))
        found = blame.cumsum(axis=1)
        unfound = np.maximum(mass - luck - found, 0)
        stays = np.where(is_blind, self._leak, 1)
        unlucky = luck * stays.cumprod(axis=1)
        spent = (toll * (unfound + blame + unlucky / stays) + fixed).cumsum(axis=1)
        stopping = spent + unfound * service + (unlucky + self._leak * found) * retry
        at_once = ((mass - luck) * service + luck * retry)[:, 0]
        return np.asarray(np.minimum(at_once, stopping.min(axis=1, initial=np.inf)))

    def _parts_left(self, unrepaired: int) -> tuple[Ints, float]:
        """The parts, and the cost of curing bad luck by repairing the cheapest until it goes."""
        if unrepaired not in self._left:
            left = np.flatnonzero(members(unrepaired, self._count))
            retry = self._job.service_cost
            for price in sorted(self._repair[left].tolist(), reverse=True):
                retry = min(self._job.service_cost, price + self._leak * retry)
            self._left[unrepaired] = left, retry
        return self._left[unrepaired]


def _strengths(job: Job, worlds: Worlds, weights: Floats, random: Generator) -> Floats:
    """The strength of each fault in the noisy-OR that best mimics the symptom."""
    count = len(job.faults)
    picked = np.tile(random.choice(len(weights), _TRIALS, p=weights), count + 1)
    shown = _shown(job, worlds, picked, np.arange(count + 1).repeat(_TRIALS), random)
    *alone, leak = np.clip(shown.reshape(-1, _TRIALS).mean(axis=1), _RARE, 1 - _RARE).tolist()
    matters = [fault.name in job.causes for fault in job.faults]
    return np.asarray(np.maximum(np.array(alone) - leak, 0) / (1 - leak) * matters)


def _leaks(job: Job, worlds: Worlds, weights: Floats, random: Generator) -> tuple[float, Floats]:
    """The symptom's chance with no fault: what is luck, and what each world's conditions add."""
    faults = {fault.name for fault in job.faults if is_mendable(fault)}
    kinds = np.zeros(len(weights), np.intp)
    for name, codes in worlds.items():
        if name in job.causes and name not in faults and name not in job.changeable:
            _, kinds = np.unique(kinds * len(job.network.states(name)) + codes, return_inverse=True)
    _, examples = np.unique(kinds, return_index=True)
    trials = min(max(_TRIALS_IN_ALL // len(examples), _LEAST_TRIALS), _TRIALS)
    picked = examples.repeat(trials)
    shown = _shown(job, worlds, picked, np.full(len(picked), -1), random)
    chances = np.clip(shown.reshape(-1, trials).mean(axis=1), _RARE, 1 - _RARE)[kinds]
    leak = float(np.average(chances, weights=weights * (1 - chances)))
    return leak, np.maximum(chances - leak, 0) / (1 - leak)


def _shown(job: Job, worlds: Worlds, picked: Ints, culprits: Ints, random: Generator) -> Floats:
    """The symptom's chance in some worlds, each drawn afresh with its culprit as the only fault."""
    trials = {name: codes[picked] for name, codes in worlds.items()}
    for place, fault in enumerate(job.faults):
        if is_mendable(fault):
            faulty = list(map(fault.states.index, fault.faulty))
            codes = np.resize(faulty, len(picked)) if len(faulty) > 1 else faulty[0]
            trials[fault.name] = np.where(culprits == place, codes, job.sound_code(fault))
    stale = job.changeable & job.causes & (trials.keys() - {job.symptom.name})
    order = [job.network.variables[name] for name in job.network.topological_order if name in stale]
    outcomes = conditional(job.symptom, redrawn(trials, order, random))
    return np.asarray(outcomes[:, job.complaint].sum(axis=1))
