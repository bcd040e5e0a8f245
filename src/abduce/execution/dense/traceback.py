"""Choosing states from the root of a plan downwards, after a forward pass.

Once the variables of a node have states, its two children say exactly how good each way to go on
is. Taking the best gives the most probable explanation, and drawing gives a posterior sample.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np

from abduce.execution.dense.contraction import Contractor
from abduce.execution.tensor import Tensor
from abduce.model.wide import Wide
from abduce.planning.plan import Plan, Scope
from abduce.runtime.arrays import Floats, Ints

_PATH = -1  # The axis along which several assignments are traced side by side.

Choose = Callable[[Wide], Ints]
"""Picks a column in each row of weights."""


def traced(
    plan: Plan,
    nodes: Sequence[Tensor],
    variables: Collection[int],
    paths: int,
    choose: Choose,
    start: Mapping[int, Ints],
) -> dict[int, Ints]:
    """States of `variables` along each path. `start` has those of the plan's kept variables."""
    states = dict(start)
    for chosen, weights in _decisions(plan, nodes, variables, states.__getitem__, lambda: paths):
        choices = np.unravel_index(choose(_as_rows(weights)), weights.shape[1:])
        states.update(zip(chosen, choices, strict=True))
    return states


def heaviest(weights: Wide) -> Ints:
    """The best column of each row."""
    return np.asarray(np.argmax(weights.normalised(1).floats(), axis=1))


def best_paths(
    plan: Plan, nodes: Sequence[Tensor], variables: Collection[int], count: int
) -> tuple[Floats, Ints]:
    """The log weights of the `count` best assignments, best first, and a row of states for each.

    A beam of that width loses nothing, because the forward pass tells each partial assignment
    exactly how good its best completion is.
    """
    scores = nodes[plan.root].entries.log().reshape(1)
    states = np.zeros((1, len(plan.problem.sizes)), dtype=np.int32)
    if scores[0] == -np.inf:
        return scores[:0], states[:0]
    decisions = _decisions(plan, nodes, variables, lambda v: states[:, v], lambda: len(states))
    for chosen, weights in decisions:
        logs = _as_rows(weights).log()
        extended = (scores[:, None] + (logs - logs.max(axis=1, keepdims=True))).ravel()
        best = np.argsort(-extended, kind="stable")[:count]
        best = best[extended[best] > -np.inf]
        scores = extended[best]
        origins, choices = np.divmod(best, logs.shape[1])
        if not np.array_equal(origins, range(len(states))):
            states = states[origins]
        states[:, chosen] = np.transpose(np.unravel_index(choices, weights.shape[1:]))
    return scores, states


def _decisions(
    plan: Plan,
    nodes: Sequence[Tensor],
    variables: Collection[int],
    states_of: Callable[[int], Ints],
    paths: Callable[[], int],
) -> Iterator[tuple[Scope, Wide]]:
    """For each step from the root down: the variables to choose, and each path's weights."""
    contract = Contractor()
    for out, left, right, eliminated in reversed(plan.steps):
        chosen = tuple([variable for variable in eliminated if variable in variables])
        if chosen:
            context = {variable: states_of(variable) for variable in plan.scopes[out]}
            first, second = (along_paths(nodes[n], context, paths()) for n in (left, right))
            yield chosen, contract(first, second, (_PATH, *chosen)).entries


def along_paths(tensor: Tensor, context: Mapping[int, Ints], paths: int) -> Tensor:
    """The entries that agree with each path's states in `context`, the paths on the first axis."""
    fixed = tuple([variable for variable in tensor.scope if variable in context])
    free = tuple([variable for variable in tensor.scope if variable not in context])
    index = (np.zeros(paths, dtype=np.intp), *(context[variable] for variable in fixed))
    entries = tensor.spread_over((_PATH, *fixed, *free)).rearranged(lambda array: array[index])
    return Tensor((_PATH, *free), entries)


def _as_rows(weights: Wide) -> Wide:
    return weights.rearranged(lambda array: array.reshape(len(array), -1))
