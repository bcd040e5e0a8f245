"""Posteriors for many cases at once, by whichever path is quickest for them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from abduce.errors import ImpossibleEvidence
from abduce.inference.batch import Batch
from abduce.inference.direct import Direct
from abduce.inference.reduction import Reduced
from abduce.inference.tapes import Tapes
from abduce.model.evidence import Evidence
from abduce.model.matching import BLANK
from abduce.runtime import progress
from abduce.runtime.arrays import Floats, Ints

_SAVING_OF_OWN_TAPE = 0.15  # The share of the general tape's time that a table's own tape saves.


class Cut(NamedTuple):
    """Goes with a cut product: the row of codes for each copy, and the rows of the whole one."""

    copies: Mapping[int, int]
    whole: "Rows"


@dataclass(frozen=True)
class Rows:
    """Answers cases that differ in their findings on `given` and share `evidence` on the rest.

    A case is a column of codes, with a row for each of `given`. Its result is a column too: the
    targets' probabilities, then the log evidence. An impossible case has minus infinity there,
    and its probabilities mean nothing.
    """

    direct: Direct
    tapes: Tapes
    evidence: Evidence
    given: Sequence[int]
    targets: Sequence[int]
    cut: "Cut | None" = None

    @property
    def height(self) -> int:
        """The length of a result."""
        return 1 + sum(self.direct.product.sizes[target] for target in self.targets)

    def seconds_a_case(self) -> float:
        """About what a case takes on a tape that exists already; infinite if there is none."""
        tape = self.tapes.owned(self._observable, self.targets) or self.tapes.general
        return float("inf") if tape is None else tape.tape.seconds_a_row

    def solve(self, codes: Ints) -> Floats:
        cases, tapes = codes.shape[1], self.tapes
        if cases == 0:
            return np.empty((self.height, 0))
        if not self.given and tapes.general is None:
            return np.repeat(self._one_by_one(codes[:, :1]), cases, axis=1)
        tape, batch = tapes.owned(self._observable, self.targets), None
        if tape is None:
            rent = 0.0
            if tapes.general is not None:
                rent = cases * _SAVING_OF_OWN_TAPE * tapes.general.tape.seconds_a_row
            elif (batch := self._batch(cases)) is not None:
                rent = cases * batch.seconds_a_case + batch.planning_seconds
            tape = tapes.rent(self._observable, self.targets, rent, cases) or tapes.general
        if tape is None:
            return self._on_arrays(batch, codes)
        limits = self.direct.limits
        results, unsafe = tape.rows(self.evidence, self._row_of, codes, self.targets, limits)
        if len(unsafe):
            results[:, unsafe] = self._on_arrays(self._batch(len(unsafe)), codes[:, unsafe])
        return results

    @property
    def _row_of(self) -> dict[int, int]:
        own = {variable: row for row, variable in enumerate(self.given)}
        return own if self.cut is None else {**own, **self.cut.copies}

    @property
    def _observable(self) -> list[int]:
        return [*self._row_of, *self.direct.product.numbers(self.evidence.variables)]

    def _batch(self, cases: int) -> Batch | None:
        """The dense plan, unless the cases are all alike or plainly impossible."""
        if not self.given:
            return None
        try:
            reduced = Reduced(self.direct.product, self.evidence, [*self._row_of, *self.targets])
        except ImpossibleEvidence:
            return None
        schedule_of = partial(self.direct.schedule, targets=reduced.open(self.targets))
        return Batch(self.direct, reduced, [*self._row_of], cases, schedule_of)

    def _on_arrays(self, batch: Batch | None, codes: Ints) -> Floats:
        if batch is None or not batch.beats_single_queries:
            return self._one_by_one(codes)
        results = np.empty((self.height, codes.shape[1]))
        reduced = batch.reduced
        for span, (total, *beliefs) in batch.run(codes, [*self._row_of.values()]):
            by_target = dict(zip(reduced.open(self.targets), beliefs, strict=True))
            cases = span.stop - span.start
            results[:-1, span] = self.direct.laid_out(reduced, self.targets, by_target, cases)
            results[-1, span] = total.entries.log() + reduced.log_scale
        return results

    def _one_by_one(self, codes: Ints) -> Floats:
        if self.cut is not None:  # Findings go by name, and copies have none of their own.
            return self.cut.whole._one_by_one(codes)
        results = np.zeros((self.height, codes.shape[1]))
        results[-1] = -np.inf
        with progress.task("Computing", codes.shape[1]) as advance:
            for case, result in zip(codes.T, results.T, strict=True):
                evidence = with_case(self.evidence, self.direct.product.names, self.given, case)
                with suppress(ImpossibleEvidence):
                    result[:-1], result[-1], _ = self.direct.marginals(evidence, self.targets)
                advance(1)
        return results


def with_case(
    evidence: Evidence, names: Sequence[str], given: Sequence[int], case: Ints
) -> Evidence:
    """The shared findings together with those of one case."""
    own = {names[v]: code for v, code in zip(given, case.tolist(), strict=True) if code != BLANK}
    return replace(evidence, observed={**evidence.observed, **own})
