"""The one pass over a log: count the complete cases, and keep the others for EM."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from abduce.cases import CaseSource
from abduce.cases.log import Log
from abduce.learning.counting import TableCounts
from abduce.learning.kept import Store, merged_chunks
from abduce.learning.layout import Layout, Table
from abduce.model.matching import BLANK
from abduce.runtime.arrays import Floats, Ints


@dataclass
class Tally:
    """What some tables of cases hold. Tallies add up.

    Attributes:
        counts: Of the complete cases, for each entry of the layout.
        shown: For each variable, the weight of its blanks and then of each of its states.
        blank_rows, blank_weight: Of the rows with nothing in them, which are no cases.
        kept: How many different cases were kept for EM.
    """

    counts: Floats
    shown: list[Floats]
    ignored: list[str]
    cases: int = 0
    blank_rows: int = 0
    blank_weight: float = 0.0
    incomplete: int = 0
    kept: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.counts + other.counts,
            list(map(np.add, self.shown, other.shown)),
            [*dict.fromkeys([*self.ignored, *other.ignored])],
            self.cases + other.cases,
            self.blank_rows + other.blank_rows,
            self.blank_weight + other.blank_weight,
            self.incomplete + other.incomplete,
            self.kept + other.kept,
        )


class EntryCounts(TableCounts):
    """Counts some of a layout's tables."""

    def __init__(self, layout: Layout, tables: Sequence[Table]) -> None:
        super().__init__(layout.sizes, [table.scope for table in tables])
        self._spans, self._length = [table.span for table in tables], layout.entry_count

    def entries(self) -> Floats:
        counts = np.zeros(self._length)
        for span, table in zip(self._spans, self.tables(), strict=True):
            counts[span] = table.ravel()
        return counts


def survey(
    log: Log,
    layout: Layout,
    new_store: Callable[[], Store],
    threads: int,
    sources: list[CaseSource],
) -> tuple[Tally, Store]:
    variables = list(log.space.variables.values())
    recorded = [row for row, variable in enumerate(variables) if not variable.latent]
    # With a latent variable or a link, no case is complete.
    countable = layout.tables if len(recorded) == len(layout.sizes) else []
    complete = EntryCounts(layout, countable)
    ignored = [*dict.fromkeys(header for source in sources for header in log.ignored(source))]
    tally = Tally(np.empty(0), [np.zeros(1 + len(v.states)) for v in variables], ignored)

    def left_for_em() -> Iterator[tuple[Ints, Floats]]:
        for codes, weights in (batch for source in sources for batch in log.cases(source)):
            if countable and codes.min(initial=0) != BLANK:
                complete.add(codes, weights, threads)
                tally.cases += codes.shape[1]
                continue
            weights = np.ones(codes.shape[1]) if weights is None else weights
            is_case = codes.max(axis=0) != BLANK
            has_blank = codes[recorded].min(axis=0, initial=0) == BLANK
            tally.cases += int(is_case.sum())
            tally.blank_rows += int((~is_case).sum())
            tally.incomplete += int((is_case & has_blank).sum())
            tally.blank_weight += float(np.nansum(weights[~is_case]))
            if countable:
                complete.add(codes.compress(~has_blank, axis=1), weights[~has_blank], threads)
                is_case &= has_blank
            yield codes.compress(is_case, axis=1), weights[is_case]

    store = new_store()
    for codes, weights in merged_chunks(left_for_em()):
        store.append([codes, weights])
        tally.kept += len(weights)
        for shown, row in zip(tally.shown, codes, strict=True):
            shown += np.bincount(row.astype(np.intp) + 1, weights, len(shown))
    tally.counts = complete.entries()
    for shown, table in zip(tally.shown, countable, strict=False):
        shown[1:] += tally.counts[table.span].reshape(-1, len(shown) - 1).sum(axis=0)
    return tally, store
