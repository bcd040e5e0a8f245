"""Choosing states from the root of a plan downwards, after a forward pass.

Once the variables of a node have states, its two children say exactly how good each way to go on
is. Taking the best gives the most probable explanation, and drawing gives a posterior sample.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from abduce.execution.dense.contraction import Contractor
from abduce.execution.tensor import Tensor
from abduce.model.wide import Wide
from abduce.planning.plan import Plan, Scope, Step
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.threads import spans

_PATH = -1  # The axis along which several assignments are traced side by side.
_WEIGHTS_AT_A_TIME = 2**15

Choose = Callable[[Wide], Ints]
"""Picks a column in each row of weights."""


class _Decision(NamedTuple):
    """Some of the variables that a step eliminates, and those that have states by then."""

    plan: Plan
    step: Step
    chosen: Scope
    context: Scope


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
    for decision in _decisions(plan, variables):
        context = {variable: states[variable] for variable in decision.context}
        choices = choose(_weights(nodes, decision, context, paths))
        states.update(_states_of(choices, nodes, decision))
    return states


def heaviest(weights: Wide) -> Ints:
    """The best column of each row."""
    return np.asarray(np.argmax(weights.normalised(1).floats(), axis=1))


def best_paths(
    plan: Plan, nodes: Sequence[Tensor], variables: Sequence[int], count: int
) -> tuple[Floats, Ints]:
    """The log weights of the `count` best assignments, best first, and a row of states for each.

    A beam of that width loses nothing, because the forward pass tells each partial assignment
    exactly how good its best completion is.
    """
    scores = nodes[plan.root].entries.log().reshape(1)
    if scores[0] == -np.inf:
        return scores[:0], np.empty((0, len(variables)), dtype=np.int32)
    column = {variable: position for position, variable in enumerate(variables)}
    decisions = list(_decisions(plan, column))
    last_use = {variable: each for each in decisions for variable in each.context}
    # Only the states that a later step reads move with the beam; the rest are looked up at the end.
    live: dict[int, Ints] = {}
    history = []
    for decision in decisions:
        context = {variable: live[variable] for variable in decision.context}
        scores, origins, choices = _best_extensions(nodes, decision, context, scores, count)
        made = _states_of(choices, nodes, decision)
        live = {v: states[origins] for v, states in live.items() if last_use[v] is not decision}
        live |= {variable: states for variable, states in made.items() if variable in last_use}
        history.append((origins, made))
    found = np.zeros((len(variables), len(scores)), dtype=np.int32)
    paths: Ints = np.arange(len(scores))
    for origins, made in reversed(history):
        for variable, states in made.items():
            found[column[variable]] = states[paths]
        paths = origins[paths]
    return scores, found.T


def _best_extensions(
    nodes: Sequence[Tensor],
    decision: _Decision,
    context: Mapping[int, Ints],
    scores: Floats,
    count: int,
) -> tuple[Floats, Ints, Ints]:
    """The best ways to go on from paths sorted by score: their scores, paths and choices."""
    width = math.prod(_shape(nodes, decision))
    best, places = scores[:0], np.arange(0)
    for span in spans(len(scores), 1 + max(count, _WEIGHTS_AT_A_TIME) // width):
        floor = best[-1] if len(best) == count else -np.inf
        if scores[span.start] <= floor:
            break
        part = {variable: states[span] for variable, states in context.items()}
        logs = _weights(nodes, decision, part, span.stop - span.start).log()
        extended = (scores[span, None] + (logs - logs.max(axis=1, keepdims=True))).ravel()
        better = np.flatnonzero(extended > floor)
        best = np.concatenate([best, extended[better]])
        order = np.argsort(-best, kind="stable")[:count]
        best, places = best[order], np.concatenate([places, span.start * width + better])[order]
    return best, *np.divmod(places, width)


def _decisions(plan: Plan, variables: Collection[int]) -> Iterator[_Decision]:
    """From the root down. One operand's variables go first, so no choice outgrows an operand."""
    for step in reversed(plan.steps):
        chosen, in_left = [v for v in step.eliminated if v in variables], plan.scopes[step.left]
        first = tuple([variable for variable in chosen if variable in in_left])
        second = tuple([variable for variable in chosen if variable not in in_left])
        if first:
            yield _Decision(plan, step, first, plan.scopes[step.out])
        if second:
            yield _Decision(plan, step, second, plan.scopes[step.out] + first)


def _weights(
    nodes: Sequence[Tensor], decision: _Decision, context: Mapping[int, Ints], paths: int
) -> Wide:
    """A row for each path, with a weight for each combination of the chosen states."""
    plan, step, chosen, _ = decision
    left, right = (along_paths(nodes[node], context, paths) for node in (step.left, step.right))
    weights = Contractor(plan.problem.maximised)(left, right, (_PATH, *chosen)).entries
    return weights.rearranged(lambda array: array.reshape(paths, -1))


def _shape(nodes: Sequence[Tensor], decision: _Decision) -> list[int]:
    """The states that the chosen variables have in this slice."""
    sizes = nodes[decision.step.left].sizes | nodes[decision.step.right].sizes
    return [sizes[variable] for variable in decision.chosen]


def _states_of(choices: Ints, nodes: Sequence[Tensor], decision: _Decision) -> dict[int, Ints]:
    states = np.unravel_index(choices, _shape(nodes, decision))
    return dict(zip(decision.chosen, states, strict=True))


def along_paths(tensor: Tensor, context: Mapping[int, Ints], paths: int) -> Tensor:
    """The entries that agree with each path's states in `context`, the paths on the first axis."""
    fixed = tuple([variable for variable in tensor.scope if variable in context])
    free = tuple([variable for variable in tensor.scope if variable not in context])
    index = (np.zeros(paths, dtype=np.intp), *(context[variable] for variable in fixed))
    entries = tensor.spread_over((_PATH, *fixed, *free)).rearranged(lambda array: array[index])
    return Tensor((_PATH, *free), entries)
