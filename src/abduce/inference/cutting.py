"""Cutting the arrows out of the variables that every case of a table has seen.

Such a variable ties no tables together, so each child can read its own copy of the column. A table
that is complete but for its targets is then cheap to answer, however tangled the network.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from abduce.inference.direct import planning_seconds
from abduce.inference.rows import Cut, Rows
from abduce.inference.tapes import Tapes
from abduce.model.matching import BLANK
from abduce.planning.schedule import SECONDS_A_TERM
from abduce.runtime.arrays import Ints

_FEWEST_CASES = 16
_LEAST_SAVING = 4
_PLANS_A_CUT = 10  # What preparing a cut product takes, as a multiple of planning a query.


class Cutter:
    """Finds the quickest `Rows` for each batch of one table."""

    def __init__(self, whole: Rows) -> None:
        self._whole = whole
        self._complete: list[int] = []
        self._chosen = whole

    def __call__(self, codes: Ints) -> Rows:
        whole, cases = self._whole, codes.shape[1]
        if cases < _FEWEST_CASES or not whole.direct.product.is_directed:
            return whole
        complete = np.flatnonzero(codes.min(axis=1) != BLANK).tolist()
        if complete != self._complete:
            self._complete, self._chosen = complete, self._choice(complete, cases)
        return self._chosen

    def _choice(self, complete: Sequence[int], cases: int) -> Rows:
        whole = self._whole
        least = _PLANS_A_CUT * planning_seconds(len(whole.given)) / cases
        if not complete or whole.seconds_a_case() < least:
            return whole
        variables = frozenset([*whole.given, *whole.targets])
        seconds = min(whole.seconds_a_case(), SECONDS_A_TERM * whole.tapes.terms(variables))
        if seconds < least:
            return whole
        row_of = {whole.given[row]: row for row in complete}
        product, originals = whole.direct.product.cut(row_of.keys())
        tapes = Tapes(product, whole.direct.limits)
        if _LEAST_SAVING * SECONDS_A_TERM * tapes.terms(variables.union(originals)) > seconds:
            return whole
        cut = Cut({copy: row_of[original] for copy, original in originals.items()}, whole)
        return replace(whole, direct=replace(whole.direct, product=product), tapes=tapes, cut=cut)
