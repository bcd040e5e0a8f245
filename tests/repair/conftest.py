"""The rules of repair, played out on the whole joint distribution with none of the product."""

from functools import cache

import numpy as np
import pytest

from abduce import Network, Variable

from support.enumeration import joint_weights
from support.models import YES_NO


class Rules:
    """A history is a tuple of (variable, state) for what was seen and (fault, None) for repairs."""

    def __init__(self, network, symptom, service_cost):
        self.network, self.service_cost = network, service_cost
        self.symptom, self.complaint = symptom
        self.axis = {name: axis for axis, name in enumerate(network.variables)}
        self.faults = [name for name, v in network.variables.items() if v.role == "fault"]
        self.redrawn = {
            fault: [
                name
                for name in network.topological_order
                if name not in self.faults and fault in network.ancestors(name)
            ]
            for fault in self.faults
        }
        self.weights, self.afresh = cache(self._weights), cache(self._afresh)

    def spread(self, table, names):
        """A table with an axis for every variable."""
        axes = [self.axis[name] for name in names]
        rest = [axis for axis in self.axis.values() if axis not in axes]
        return np.expand_dims(np.transpose(table, np.argsort(axes)), rest)

    def only(self, name, states):
        return self.spread(np.isin(self.network.states(name), states), [name])

    def sound(self, fault):
        variable = self.network.variable(fault)
        return [state for state in variable.states if state not in variable.faulty]

    def _weights(self, history):
        """P(the present state of every variable, all that was seen)."""
        if not history:
            return joint_weights(self.network)
        weights, (name, state) = self.weights(history[:-1]), history[-1]
        return self.mended(weights, name) if state is None else weights * self.only(name, state)

    def mended(self, weights, name):
        gone = tuple(self.axis[n] for n in (name, *self.redrawn[name]))
        return weights.sum(axis=gone, keepdims=True) * self.afresh(name)

    def _afresh(self, fault):
        chances = self.only(fault, self.sound(fault)[0])
        for child in self.redrawn[fault]:
            family = [*self.network.parents(child), child]
            chances = chances * self.spread(self.network.table(child), family)
        return chances

    def known(self, history):
        """What was seen and has not been changed by a repair since."""
        known = {}
        for name, state in history:
            if state is None:
                known = {k: v for k, v in known.items() if k not in self.redrawn[name]}
            known[name] = state
        return known

    def is_over(self, history):
        return self.known(history).get(self.symptom, self.complaint) != self.complaint

    def prices(self, history):
        """Each allowed action, as (whether it is a repair, its variable), and what it costs."""
        prices, known = {}, self.known(history)
        for name, variable in self.network.variables.items():
            if variable.repair_cost is not None and (name, None) not in history:
                prices[True, name] = variable.repair_cost
            if name not in known and variable.observe_cost is not None:
                prices[False, name] = variable.observe_cost
            elif name not in known and variable.role == "test":
                prices[False, name] = 1
        return prices

    def sequels(self, history, is_repair, name):
        """The histories that an action can lead to, and their chances."""
        total = self.weights(history).sum()
        for state in [None] if is_repair else self.network.states(name):
            after = (*history, (name, state))
            if (chance := self.weights(after).sum() / total) > 0:
                yield after, chance

    def optimum(self, start):
        """The least expected cost, by dynamic programming over beliefs."""
        costs, states = self.prices(()), {name: self.network.states(name) for name in self.axis}
        masks = {name: [self.only(name, state) for state in states[name]] for name in states}
        solved = {}

        def solve(belief, actions):
            key = belief.round(12).tobytes(), actions
            if key in solved:
                return solved[key]
            best, can_repair = self.service_cost, any(is_repair for is_repair, _ in actions)
            for action in actions:
                (is_repair, name), cost, rest = action, costs[action], actions - {action}
                if is_repair:
                    rest = rest - {(False, name)} | {(False, n) for n in self.redrawn[name]}
                    cost += solve(self.mended(belief, name), rest.intersection(costs))
                elif can_repair or name == self.symptom:
                    for state, mask in zip(states[name], masks[name], strict=True):
                        if cost < best and (name != self.symptom or state == self.complaint):
                            chance = (seen := belief * mask).sum()
                            cost += chance and chance * solve(seen / chance, rest)
                else:
                    continue  # Nothing that it shows could be acted on.
                best = min(best, cost)
            solved[key] = best
            return best

        return solve(self.weights(start) / self.weights(start).sum(), frozenset(self.prices(start)))

    def simulate(self, start, policy, machines, seed):
        """What each of some machines costs. `policy(history)` is an action, or None for service."""
        rng, weights = np.random.default_rng(seed), self.weights(start)
        drawn = rng.choice(weights.size, machines, p=weights.ravel() / weights.sum())
        worlds = np.transpose(np.unravel_index(drawn, weights.shape))
        return np.array([self._play(list(world), start, policy, rng) for world in worlds])

    def _play(self, world, history, policy, rng):
        network, axis, spent = self.network, self.axis, 0
        while not self.is_over(history):
            if (action := policy(history)) is None:
                return spent + self.service_cost
            spent += self.prices(history)[action]  # An action against the rules has no price.
            is_repair, name = action
            history += ((name, None if is_repair else network.states(name)[world[axis[name]]]),)
            if is_repair:
                world[axis[name]] = network.states(name).index(self.sound(name)[0])
                for child in self.redrawn[name]:
                    row = network.table(child)[*(world[axis[p]] for p in network.parents(child))]
                    world[axis[child]] = np.searchsorted(row.cumsum(), rng.random(), "right")
        return spent


def random_job(seed, faults=3, tests=2):
    """A machine whose symptom is s=yes, with noisy insides, and the price of service."""
    rng = np.random.default_rng(seed)

    def effect(name, parents, **more):
        chances = rng.random((2,) * len(parents))
        if seed % 4:  # Most machines have causes that add up. The rest have any table at all.
            chances = np.full(chances.shape, 1 - rng.uniform(0, 0.1))
            for present in np.indices(chances.shape):
                chances *= 1 - present * rng.uniform(0.6, 1)
            chances = 1 - chances
        return Variable(name, YES_NO, parents, np.stack([1 - chances, chances], -1), **more)

    names = [f"f{number}" for number in range(faults)]
    variables = [
        Variable(
            name,
            YES_NO,
            table=[1 - chance, chance],
            role="fault",
            observe_cost=rng.uniform(1, 15) if rng.random() < 0.5 else None,
            repair_cost=rng.uniform(5, 60),
        )
        for name, chance in zip(names, rng.uniform(0.05, 0.4, faults), strict=True)
    ]
    variables.append(effect("x", names[:2], role="internal"))
    for number in range(tests):
        parents = rng.choice([*names, "x"], rng.integers(1, 3), replace=False)
        variables.append(effect(f"t{number}", parents, role="test", observe_cost=rng.uniform(0, 6)))
    variables.append(effect("s", ["x", *names[2:]], role="test", observe_cost=rng.uniform(0, 6)))
    return Rules(Network(variables), ("s", "yes"), rng.uniform(60, 250))


@pytest.fixture(name="Rules")
def rules_class():
    return Rules


@pytest.fixture(name="random_job")
def random_job_maker():
    return random_job
