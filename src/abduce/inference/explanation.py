"""The most probable states of some variables taken together."""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from types import MappingProxyType
from typing import Any

import numpy as np

from abduce.execution.dense.runner import run_slices
from abduce.execution.dense.traceback import best_paths
from abduce.inference.best_first import BestFirst, Found, is_worth_a_search
from abduce.inference.direct import Direct, planning_seconds
from abduce.inference.reduction import Reduced
from abduce.inference.tapes import Tapes
from abduce.model.evidence import Evidence
from abduce.model.matching import BLANK
from abduce.model.text import printable, probability
from abduce.planning.fitting import sliced_to_fit
from abduce.planning.plan import Problem
from abduce.planning.schedule import Schedule, forward_schedule
from abduce.planning.search import quick_plan
from abduce.runtime.arrays import Ints

_SECONDS_BEFORE_PLANNING = 2.0
_BYTES_A_STATE = 48  # In an explanation's mapping, and in the arrays that it is read from.


@dataclass(frozen=True)
class Explanation:
    """A state for each of some variables, and the posterior probability of them all at once."""

    _assignment: dict[str, str]
    log_probability: float

    @property
    def assignment(self) -> Mapping[str, str]:
        return MappingProxyType(self._assignment)

    @property
    def probability(self) -> float:
        return math.exp(self.log_probability)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, ready for JSON."""
        return {
            "assignment": dict(self._assignment),
            "probability": self.probability,
            "log_probability": self.log_probability,
        }

    def __repr__(self) -> str:
        states = " ".join(f"{name}={state}" for name, state in self._assignment.items())
        shown = (
            probability(self.probability)
            if self.probability
            else f"exp({self.log_probability:.6g})"
        )
        return printable(f"{shown}  {states}")


def explanations(
    direct: Direct, tapes: Tapes, evidence: Evidence, over: Sequence[str] | None, count: int
) -> list[Explanation]:
    """The best assignments of `over`, or else of all the unobserved variables."""
    product = direct.product
    variables = product.model.variables
    names = [name for name in variables if name not in evidence.observed] if over is None else over
    numbers, found = product.numbers(names), None
    # A tape cannot sum some variables and maximise others, and follows only the best path.
    if over is None and count == 1 and not product.has_links:
        found = _on_tape(tapes, evidence, numbers)
    return [
        Explanation({n: variables[n].states[c] for n, c in zip(names, codes, strict=True)}, log)
        for log, codes in found or best_assignments(direct, evidence, numbers, count)
    ]


def _on_tape(
    tapes: Tapes, evidence: Evidence, variables: Sequence[int]
) -> list[tuple[float, list[int]]] | None:
    if tapes.general is None:
        tapes.rent_general(3 * planning_seconds(len(variables)))
        return None
    compiled = tapes.general.source
    codes = [BLANK] * len(compiled.sizes)
    for name, code in evidence.observed.items():
        codes[compiled.product.number[name]] = code
    column = np.array(codes, dtype=np.int32).reshape(-1, 1)
    [log_probability], [unsafe] = compiled.most_probable(evidence, column)
    codes = column.ravel().tolist()
    return None if unsafe else [(float(log_probability), [codes[v] for v in variables])]


def best_assignments(
    direct: Direct, evidence: Evidence, variables: Sequence[int], count: int
) -> list[tuple[float, list[int]]]:
    """The `count` likeliest assignments that are possible: log posterior probability and codes."""
    log_evidence = direct.marginals(evidence, ()).log_evidence
    reduced = Reduced(direct.product, evidence, variables)
    unknown = reduced.open(variables)
    problem = reduced.problem(maximised=unknown)
    held = min(count, problem.size(unknown)) * _BYTES_A_STATE * (len(variables) + 8)
    direct.limits.check_result(held, "ask for fewer explanations")
    direct = direct.beside(held)
    assignments = []
    for log_weight, codes in _best(direct, reduced, problem, unknown, count):
        code_of = dict(zip(unknown, codes.tolist(), strict=True))
        every = [code_of[v] if v in code_of else reduced.states(v).item() for v in variables]
        assignments.append((min(0.0, log_weight + reduced.log_scale - log_evidence), every))
    return assignments


def _best(
    direct: Direct, reduced: Reduced, problem: Problem, unknown: Sequence[int], count: int
) -> Found:
    """By elimination or by search. Neither's cost bounds the other's, so they take turns."""
    limits = direct.limits

    @cache
    def search() -> BestFirst:
        return BestFirst(direct, reduced, unknown, np.full((len(unknown), 1), BLANK), count)

    def searched(rival: float, most: float) -> Found | None:
        return search().run(min(rival / 2, most))[0] if is_worth_a_search(problem, rival) else None

    if problem.has_mixed_order:
        unplanned = forward_schedule(quick_plan(problem)).seconds
        if found := searched(unplanned, min(_SECONDS_BEFORE_PLANNING, limits.seconds)):
            return found
    whole = forward_schedule(direct.plan(problem))
    schedule = sliced_to_fit(whole, limits.memory, limits.seconds, among=problem.maximised)
    if found := searched(schedule.seconds if limits.allow(schedule) else math.inf, limits.seconds):
        return found
    limits.check(schedule, direct.product.names)
    everything = _by_elimination(direct, schedule, reduced, unknown, count)
    return heapq.nlargest(count, everything, key=lambda entry: entry[0])


def _by_elimination(
    direct: Direct, schedule: Schedule, reduced: Reduced, unknown: Sequence[int], count: int
) -> Iterator[tuple[float, Ints]]:
    """The best assignments within each slice."""
    for fixed, nodes in run_slices(schedule, reduced.factors, direct.limits.threads):
        scores, states = best_paths(schedule.plan, nodes, unknown, count)
        del nodes[:]  # The next slice needs the room.
        for variable, state in fixed.items():
            states[:, unknown.index(variable)] = state
        for variable, column in zip(unknown, states.T, strict=True):
            column[:] = reduced.states(variable)[column]
        yield from zip(scores.tolist(), states, strict=True)
