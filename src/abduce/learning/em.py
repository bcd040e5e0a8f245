"""Expectation-maximisation: where to start, and when to stop."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from abduce.errors import amount, counted, warn, whole_number
from abduce.learning.e_step import EStep
from abduce.learning.parameters import Parameters
from abduce.model.fit_report import Convergence
from abduce.runtime import progress
from abduce.runtime.arrays import Floats

_RANDOM_STARTS = 5
_PLAIN_ITERATIONS = 100
_GROWTH = 2.0
_LONGEST_LEAP = 2.0**12
_JITTER = 0.05  # Tables that are written as uniform are a saddle, which EM would never leave.


class Outcome(NamedTuple):
    """Some parameters, the counts that they were estimated from, and the way there."""

    values: Floats
    counts: Floats
    convergence: Convergence


@dataclass(frozen=True)
class EM:
    """See `fit` for the attributes."""

    restarts: int | None
    seed: int
    max_iterations: int
    tolerance: float

    def __post_init__(self) -> None:
        if self.restarts is not None:
            whole_number(self.restarts, "the number of restarts", 1)
        whole_number(self.seed, "the seed", 0)
        whole_number(self.max_iterations, "the number of iterations", 1)
        amount(self.tolerance, "the tolerance")

    def run(self, parameters: Parameters, expect: EStep, unrecorded: Collection[str]) -> Outcome:
        """The best that any start reaches. No case shows the `unrecorded` variables."""
        starts = self._starts(parameters, expect, unrecorded)
        outcomes = [self._climb(parameters, expect, start) for start in starts]
        reached = tuple(outcome.convergence.objectives[-1] for outcome in outcomes)
        best = outcomes[int(np.argmax(reached))]
        if not best.convergence.converged:
            warn(
                f"EM had not converged after {counted(self.max_iterations, 'iteration')}; "
                "allow more of them, or raise the tolerance"
            )
        return best._replace(convergence=replace(best.convergence, restarts=reached))

    def _starts(
        self, parameters: Parameters, expect: EStep, unrecorded: Collection[str]
    ) -> Iterator[Floats]:
        """What the cases say directly. Around a latent variable, its own tables or random ones."""
        layout = parameters.layout
        plain = parameters.smoothed(expect.certain[: layout.size])
        unanchored = [
            block
            for name, blocks in layout.blocks.items()
            for block in blocks
            if name in unrecorded or any(parent in unrecorded for parent in block.family.parents)
        ]
        is_open = parameters.cells(unanchored) & ~parameters.held
        if not is_open.any():
            yield plain
            return
        # Tables that are given say what a latent variable's states mean, so they come first.
        is_given = parameters.cells(block for block in unanchored if block.table is not None)
        random = np.random.default_rng(self.seed)
        for attempt in range(self.restarts or (1 if is_given[is_open].all() else _RANDOM_STARTS)):
            drawn = parameters.normalised(random.exponential(size=layout.size))
            if attempt == 0:
                drawn = np.where(
                    is_given, (1 - _JITTER) * parameters.given + _JITTER * drawn, drawn
                )
            yield np.where(is_open, drawn, plain)

    def _climb(self, parameters: Parameters, expect: EStep, start: Floats) -> Outcome:
        log_likelihoods, objectives = [], []
        with progress.task("Running EM") as advance:
            for step in islice(_steps(parameters, expect, start), self.max_iterations):
                log_likelihoods.append(step.log_likelihood)
                objectives.append(step.objective)
                advance(1)
                if converged := bool(np.abs(step.after - step.before).max() < self.tolerance):
                    break
        course = Convergence(tuple(log_likelihoods), tuple(objectives), converged, ())
        return Outcome(step.after, step.counts, course)


class _Step(NamedTuple):
    """One iteration. The likelihood and the objective are those of `before`."""

    before: Floats
    after: Floats
    counts: Floats
    log_likelihood: float
    objective: float


def _steps(parameters: Parameters, expect: EStep, start: Floats) -> Iterator[_Step]:
    """Plain EM at first. If that crawls, every third step tries a leap, as in SQUAREM."""

    def step_from(values: Floats) -> _Step:
        counts, log_likelihood = expect(values)
        objective = log_likelihood + parameters.log_prior(values)
        return _Step(values, parameters.estimate(counts), counts, log_likelihood, objective)

    yield (step := step_from(start))
    longest = _GROWTH
    for iteration in count(1):
        earlier, step = step, step_from(step.after)
        yield step
        if iteration >= _PLAIN_ITERATIONS and iteration % 2:
            leap = step_from(parameters.normalised(_extrapolated(earlier.before, step, longest)))
            if leap.objective >= step.objective:
                yield (step := leap)
                longest = min(longest * _GROWTH, _LONGEST_LEAP)
            else:
                longest = max(longest / _GROWTH**2, _GROWTH)


def _extrapolated(first: Floats, step: _Step, longest: float) -> Floats:
    """Where three successive values are heading, kept well clear of zero."""
    pace, bend = step.before - first, step.after - 2 * step.before + first
    ratio = math.sqrt(np.sum(pace**2) / (np.sum(bend**2) or 1))
    # A power of two, so that a cluster's different rounding does not change the length.
    length = 2 ** math.floor(math.log2(min(max(ratio, 1), longest)))
    return np.asarray(np.maximum(first + 2 * length * pace + length**2 * bend, step.after / 8))
