"""Random and awkward models."""

import numpy as np

from abduce import Factor, FactorGraph, Network, Variable

YES_NO = ("no", "yes")


def random_rows(rng, shape, zeros=0.3):
    """Rows that sum to one, with some zeros."""
    rows = rng.random(shape) + 0.01
    rows *= (rng.random(shape) >= zeros) | (rows == rows.max(axis=-1, keepdims=True))
    return rows / rows.sum(axis=-1, keepdims=True)


def random_network(seed, most_variables=8, polytree=False):
    """A small network with zeros, one-state variables and unconnected parts, in a random order."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 2, 2, 3, 3, 4], size=rng.integers(1, most_variables + 1))
    part = np.arange(len(sizes))
    variables = []
    for child, size in enumerate(sizes):
        parents = []
        for parent in rng.permutation(child)[: rng.integers(0, 5)]:
            if not polytree or part[parent] != part[child]:
                parents.append(parent)
                part[part == part[parent]] = part[child]
        table = random_rows(rng, (*sizes[parents], size), zeros=rng.choice([0, 0.3, 0.9]))
        states = [f"s{code}" for code in range(size)]
        variables.append(Variable(f"v{child}", states, [f"v{p}" for p in parents], table))
    return Network(variables[position] for position in rng.permutation(len(variables)))


def random_factor_graph(seed):
    """A small Markov network with zeros, weights far from one, and variables in no factor."""
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 8)
    states = {f"v{i}": [f"s{code}" for code in range(rng.integers(1, 4))] for i in range(count)}
    factors = []
    for _ in range(rng.integers(0, 9)):
        axes = {
            str(name): states[name] for name in rng.permutation(list(states))[: rng.integers(4)]
        }
        shape = tuple(map(len, axes.values()))
        weights = rng.random(shape) * (rng.random(shape) > 0.1) * 10.0 ** rng.integers(-9, 10)
        factors.append(Factor(axes, weights))
    return FactorGraph(factors, states)


def random_findings(model, seed, soft=True):
    """Findings of every kind on some of the variables. They may be impossible."""
    rng = np.random.default_rng([seed, 1])
    findings = {}
    for name in model.variables:
        states = model.states(name)
        kind = rng.random()
        if kind < 0.25:
            findings[name] = states[rng.integers(len(states))]
        elif soft and kind < 0.35:
            findings[name] = {state: 3 * rng.random() for state in states}
        elif soft and kind < 0.45:
            findings[name] = {states[code] for code in rng.integers(len(states), size=2)}
    return findings


def chain(length):
    """A Markov chain x0 -> x1 -> ... whose links keep their state nine times in ten."""
    link = [[0.9, 0.1], [0.1, 0.9]]
    rest = (Variable(f"x{i}", YES_NO, [f"x{i - 1}"], link) for i in range(1, length))
    return Network([Variable("x0", YES_NO, table=[0.5, 0.5]), *rest])


def star(tests, accuracy=0.99):
    """A fair `cause` with tests t0, t1, ... that each show it with this accuracy."""
    rows = [[accuracy, 1 - accuracy], [1 - accuracy, accuracy]]
    children = (Variable(f"t{i}", YES_NO, ["cause"], rows) for i in range(tests))
    return Network([Variable("cause", YES_NO, table=[0.5, 0.5]), *children])
