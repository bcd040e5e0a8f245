"""Filling the blanks of each row of a table with their likeliest states, taken together."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from abduce.cases import Cases, open_cases, write_table
from abduce.cases.columns import state_column
from abduce.cases.distinct import distinct_cases
from abduce.errors import ImpossibleEvidence, counted, warn
from abduce.execution.dense.traceback import heaviest, traced
from abduce.inference.batch import Batch
from abduce.inference.best_first import BestFirst
from abduce.inference.direct import Direct, planning_seconds
from abduce.inference.explanation import best_assignments, eliminating_seconds
from abduce.inference.reduction import Reduced
from abduce.inference.rows import with_case
from abduce.inference.tapes import Tapes
from abduce.model.evidence import Evidence
from abduce.model.matching import BLANK
from abduce.planning.plan import Problem
from abduce.planning.schedule import forward_schedule
from abduce.runtime import progress
from abduce.runtime.arrays import Ints
from abduce.runtime.files import PathLike
from abduce.runtime.threads import spans

_QUICK_SECONDS_A_FACTOR = 12e-6
_CASES_A_SEARCH = 2048
_ROUNDS_A_SEARCH = 200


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
    filled, problem = codes.copy(), reduced.problem(maximised=given)
    if problem.has_mixed_order and (seconds := eliminating_seconds(problem)) > _quick(problem):
        left = _by_search(direct, reduced, given, filled, seconds)
    else:
        left = _by_elimination(direct, tapes, reduced, given, filled)
    for case in left:
        with suppress(ImpossibleEvidence):
            findings = with_case(evidence, direct.product.names, given, codes[:, case])
            [(_, filled[:, case])] = best_assignments(direct, findings, given, 1)
    return filled


def _quick(problem: Problem) -> float:
    """The seconds of an elimination that is little more than its instructions' overhead."""
    return _QUICK_SECONDS_A_FACTOR * len(problem.scopes)


def _by_search(
    direct: Direct, reduced: Reduced, given: Sequence[int], codes: Ints, seconds_a_case: float
) -> list[int]:
    """Fill the blanks of `codes`, and return the cases that would take too long this way."""
    left = []
    for span in spans(codes.shape[1], _CASES_A_SEARCH):
        part = codes[:, span]
        search = BestFirst(direct, reduced, given, part, 1)
        patience = _ROUNDS_A_SEARCH * search.seconds_for(part.shape[1])
        alone = part.shape[1] * (seconds_a_case + 3 * planning_seconds(len(reduced.factors)))
        for case, found in enumerate(search.run(min(patience, alone)), span.start):
            if found is None:
                left.append(case)
            elif found:
                [(_, codes[:, case])] = found
    return left


def _by_elimination(
    direct: Direct, tapes: Tapes, reduced: Reduced, given: Sequence[int], codes: Ints
) -> list[int]:
    """Like `_by_search`."""
    batch = Batch(direct, reduced, given, codes.shape[1], forward_schedule, maximised=given)
    left, originals = np.arange(codes.shape[1]), codes.copy()
    if len(given) == len(direct.product.names):  # A tape cannot sum some and maximise others.
        tapes.rent_general(batch.seconds_a_case * codes.shape[1])
        if tapes.general is not None:
            nothing = Evidence.of(direct.product.model, None)
            left = np.flatnonzero(tapes.general.source.most_probable(nothing, codes)[1])
    remaining, is_batched = originals[:, left], batch.beats_single_queries
    if is_batched:
        _by_batch(batch, given, remaining)
    codes[:, left] = remaining
    return [] if is_batched else left.tolist()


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
