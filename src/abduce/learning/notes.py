"""Noting where a learned network deserves less trust."""

from collections.abc import Collection, Mapping

import numpy as np

from abduce.learning.layout import Block
from abduce.learning.parameters import Parameters
from abduce.learning.survey import Tally
from abduce.model.fit_report import Convergence, FitReport, TableRows
from abduce.model.network import Network
from abduce.runtime.arrays import Bools, Floats, frozen

_DIGITS = 9  # Expected counts carry rounding errors.


def fit_report(
    network: Network,
    parameters: Parameters,
    tally: Tally,
    values: Floats,
    counts: Floats,
    uncertain: Collection[str],
    corrected_rates: Mapping[str, tuple[float, float]],
    em: Convergence | None,
) -> FitReport:
    """The report on `values`, estimated from `counts`, of which some variables' are expected."""
    blocks_of = parameters.layout.blocks
    blocks = [block for own in blocks_of.values() for block in own]
    free = ~parameters.held
    # EM gives a sliver of a case to nearly every row, so there a row needs half of one.
    half_a_case = tally.shown[0].sum() / tally.cases / 2
    is_expected = parameters.cells(block for name in uncertain for block in blocks_of[name])
    least = is_expected * min(half_a_case, 0.5)
    without_data = free & (parameters.row_totals((counts + parameters.earlier) * free) <= least)
    had_table = parameters.cells(block for block in blocks if block.table is not None)
    ruled_out = np.where(parameters.held & (parameters.given == 0), counts, 0)

    unseen, contradictions = {}, {}
    for (name, variable), shown in zip(network.variables.items(), tally.shown, strict=True):
        span = slice(blocks_of[name][0].span.start, blocks_of[name][-1].span.stop)
        if cases := round(float(ruled_out[span].sum()), _DIGITS):
            contradictions[name] = cases
        if not variable.latent and not shown[1:].all():
            seen = shown[1:] + parameters.earlier[span].reshape(-1, len(variable.states)).sum(0)
            if states := tuple(variable.states[code] for code in np.flatnonzero(seen == 0)):
                unseen[name] = states
    return FitReport(
        cases=tally.cases,
        blank_rows=tally.blank_rows,
        ignored_columns=tuple(tally.ignored),
        rows_without_data=_rows(blocks, without_data),
        unseen_states=unseen,
        overwritten_zeros=_rows(blocks, had_table & (parameters.given == 0) & (values > 0)),
        contradictions=contradictions,
        corrected_rates=corrected_rates,
        incomplete_cases=tally.incomplete,
        em=em,
    )


def _rows(blocks: list[Block], where: Bools) -> dict[str, TableRows]:
    """By block, the rows in which some parameter is marked."""
    marked = (block for block in blocks if where[block.span].any()) if where.any() else ()
    return {
        block.title: TableRows(block.family, frozen(np.flatnonzero(block.of(where).any(axis=-1))))
        for block in marked
    }
