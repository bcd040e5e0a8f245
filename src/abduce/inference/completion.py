"""Filling the blanks of each row of a table with their likeliest states, taken together."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import Any

import numpy as np
import polars as pl

from abduce.cases import Cases, open_cases, write_table
from abduce.cases.columns import state_column
from abduce.cases.distinct import distinct_cases
from abduce.errors import ImpossibleEvidence, counted, warn
from abduce.execution.dense.traceback import heaviest, traced
from abduce.inference.batch import Batch
from abduce.inference.best_first import BestFirst, is_worth_a_search
from abduce.inference.direct import Direct
from abduce.inference.explanation import best_assignments
from abduce.inference.reduction import Reduced
from abduce.inference.rows import with_case
from abduce.inference.tapes import Tapes
from abduce.model.evidence import Evidence
from abduce.model.matching import BLANK
from abduce.planning.schedule import forward_schedule
from abduce.planning.search import quick_plan
from abduce.runtime import progress
from abduce.runtime.arrays import Bools, Ints
from abduce.runtime.files import PathLike
from abduce.runtime.threads import spans

_CASES_A_SEARCH = 2048
_FEWEST_ROUNDS, _MOST_ROUNDS = 4, 200


class Completion:
    """One pass through a table. A row that cannot happen keeps its blanks."""

    def __init__(self, direct: Direct, tapes: Tapes, cases: Cases) -> None:
        self._direct, self._tapes = direct, tapes
        variables = direct.product.model.variables
        self._source = open_cases(cases, direct.product.model)
        self._names = [name for name in variables if name in self._source.column_of]
        self._source.check_near_misses(variables)
        self._source.require_columns(self._names or variables)
        self._filled_cells = 0

    def as_frame(self) -> Any:
        """The table as the kind of frame that it came in."""
        return self._source.like_input(reduce(pl.DataFrame.vstack, self._frames()))

    def write(self, path: PathLike) -> int:
        """Write the table to a file, and return how many cells were filled."""
        write_table(path, self._frames())
        return self._filled_cells

    def _frames(self) -> Iterator[pl.DataFrame]:
        source, product = self._source, self._direct.product
        unfilled_rows = 0
        with progress.task("Filling blanks", source.estimated_rows()) as advance:
            for batch in source.batches(self._names, source.other_columns):
                distinct, which = distinct_cases(batch.codes)
                blanks = np.count_nonzero(distinct == BLANK, axis=0)
                if len(gaps := np.flatnonzero(blanks)):
                    given, codes = product.numbers(self._names), distinct[:, gaps]
                    distinct[:, gaps] = _completions(self._direct, self._tapes, given, codes)
                is_unfilled = (distinct == BLANK).any(axis=0)
                unfilled_rows += int(is_unfilled[which].sum())
                self._filled_cells += int((blanks * ~is_unfilled)[which].sum())
                columns = batch.carried.to_dict()
                for name, row in zip(self._names, distinct, strict=True):
                    header = source.column_of[name]
                    columns[header] = state_column(header, product.model.states(name), row[which])
                yield pl.DataFrame([columns[header] for header in source.columns])
                advance(len(which))
        if unfilled_rows:
            warn(f"blanks remain in {counted(unfilled_rows, 'row')} that the model rules out")


def _completions(direct: Direct, tapes: Tapes, given: Sequence[int], codes: Ints) -> Ints:
    evidence = Evidence.of(direct.product.model, None)
    try:
        reduced = Reduced(direct.product, evidence, given)
    except ImpossibleEvidence:  # A Markov network may be zero everywhere.
        return codes
    filled, left = codes.copy(), np.arange(codes.shape[1])
    for method in (_by_search, partial(_by_elimination, tapes)):
        if len(left):
            part = codes[:, left]
            undone = method(direct, reduced, given, part)
            filled[:, left], left = part, left[undone]
    for case in left:
        with suppress(ImpossibleEvidence):
            findings = with_case(evidence, direct.product.names, given, codes[:, case])
            [(_, filled[:, case])] = best_assignments(direct, findings, given, 1)
    return filled


def _by_search(direct: Direct, reduced: Reduced, given: Sequence[int], codes: Ints) -> Bools:
    """Fill the blanks of `codes`, and say which cases would take too long this way."""
    problem, undone = reduced.problem(maximised=given), np.ones(codes.shape[1], bool)
    if not problem.has_mixed_order:
        return undone
    eliminating = sum(forward_schedule(quick_plan(problem)).work)
    for span in spans(codes.shape[1], _CASES_A_SEARCH):
        cases = span.stop - span.start
        if not is_worth_a_search(problem, cases * eliminating):
            break
        search = BestFirst(direct, reduced, given, codes[:, span], 1)
        rounds = cases * eliminating / 2 / search.seconds_for(cases)
        if rounds < _FEWEST_ROUNDS:
            break
        seconds = min(rounds, _MOST_ROUNDS) * search.seconds_for(cases)
        for case, found in enumerate(search.run(seconds), span.start):
            undone[case] = found is None
            if found:
                [(_, codes[:, case])] = found
    return undone


def _by_elimination(
    tapes: Tapes, direct: Direct, reduced: Reduced, given: Sequence[int], codes: Ints
) -> Bools:
    """Like `_by_search`."""
    batch = Batch(direct, reduced, given, codes.shape[1], forward_schedule, maximised=given)
    undone, originals = np.ones(codes.shape[1], bool), codes.copy()
    if len(given) == len(direct.product.names):  # A tape cannot sum some and maximise others.
        tapes.rent_general(batch.seconds_a_case * codes.shape[1])
        if tapes.general is not None:
            nothing = Evidence.of(direct.product.model, None)
            _, undone = tapes.general.source.most_probable(nothing, codes)
    remaining = originals[:, undone]
    if is_batched := batch.beats_single_queries:
        _by_batch(batch, given, remaining)
    codes[:, undone] = remaining
    return undone & (not is_batched)


def _by_batch(batch: Batch, given: Sequence[int], codes: Ints) -> None:
    plan = batch.schedule.plan
    for span, nodes in batch.run(codes):
        cases = np.arange(span.stop - span.start)
        found = traced(
            plan, nodes, plan.problem.maximised, len(cases), heaviest, {batch.case: cases}
        )
        possible = nodes[plan.root].entries.mantissa > 0
        for variable, row in zip(given, codes[:, span], strict=True):
            np.copyto(
                row, batch.reduced.states(variable)[found.get(variable, 0)], "unsafe", possible
            )
        del nodes[:]  # The next span needs the room.
