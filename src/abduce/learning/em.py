"""Expectation-maximisation: where to start, and when to stop."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import NamedTuple

import numpy as np

from abduce.errors import AbduceError, counted, warn, whole_number
from abduce.learning.e_step import EStep
from abduce.learning.parameters import Parameters
from abduce.model.fit_report import Convergence
from abduce.runtime import progress
from abduce.runtime.arrays import Floats

_RANDOM_STARTS = 5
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
            whole_number(self.restarts, "restarts", 1)
        whole_number(self.seed, "the seed", 0)
        whole_number(self.max_iterations, "max_iterations", 1)
        if not isinstance(self.tolerance, Real) or not 0 <= self.tolerance < math.inf:
            raise AbduceError(f"the tolerance must be a number, 0 or more, not {self.tolerance!r}")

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

    def _climb(self, parameters: Parameters, expect: EStep, values: Floats) -> Outcome:
        log_likelihoods, objectives = [], []
        with progress.task("Running EM") as advance:
            for _ in range(self.max_iterations):
                counts, log_likelihood = expect(values)
                log_likelihoods.append(log_likelihood)
                objectives.append(log_likelihood + parameters.log_prior(values))
                before, values = values, parameters.estimate(counts)
                advance(1)
                if converged := bool(np.abs(values - before).max() < self.tolerance):
                    break
        course = Convergence(tuple(log_likelihoods), tuple(objectives), converged, ())
        return Outcome(values, counts, course)
