"""Posteriors for every row of a table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from abduce.cases import Cases, open_cases, write_table
from abduce.cases.columns import Answers
from abduce.cases.distinct import distinct_cases
from abduce.errors import AbduceError, counted, listing, warn
from abduce.inference.cutting import Cutter
from abduce.inference.direct import Direct
from abduce.inference.rows import Rows
from abduce.inference.tapes import Tapes
from abduce.model.evidence import Evidence
from abduce.model.space import Names
from abduce.model.text import printable
from abduce.runtime import progress
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.files import PathLike
from abduce.runtime.threads import in_parallel, spans

_BYTES_A_WRITE = 2**25
_MERGING_SECONDS = 1e-4, 300e-9, 3e-9  # For a table, for each row, and for each number copied.
_NUMBERS_A_TASK = 2**20


@dataclass(frozen=True)
class PredictionSummary:
    """What was done with a table that was answered into a file."""

    rows: int
    impossible_rows: int
    given: tuple[str, ...]
    targets: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        given = listing(self.given, most=50) or "no column"
        return printable(f"Answered {counted(self.rows, 'row')}, taking as evidence {given}.")


class Prediction:
    """One pass through a table. See `Engine.predict` for the arguments."""

    def __init__(
        self,
        direct: Direct,
        tapes: Tapes,
        cases: Cases,
        targets: Names | None,
        given: Names | None,
        carry: Names,
    ) -> None:
        product, model = direct.product, direct.product.model
        self._limits = direct.limits
        self._source = open_cases(cases, model)
        self._carry = [
            *map(self._source.header, [carry] if isinstance(carry, str) else carry or ())
        ]
        self._targets = model.resolve(targets)
        if given is None:
            self._given = self._default_given(() if targets is None else self._targets)
        else:
            self._given = model.resolve(given)
        self._headers = [
            f"{name}={state}" for name in self._targets for state in model.states(name)
        ]
        for header, count in Counter([*self._carry, *self._headers, "log_evidence"]).items():
            if count > 1:
                raise AbduceError(f"the result would have two columns named {header!r}")
        numbers = product.numbers(self._given), product.numbers(self._targets)
        self._rows = Rows(direct, tapes, Evidence.of(model, None), *numbers)
        self._answered = self._impossible = 0
        self._first_impossible = ""

    def as_frame(self) -> Any:
        """All the answers, as the kind of frame that the cases came in."""
        return self._source.answers_like_input(self._batches(streaming=False))

    def write(self, path: PathLike) -> PredictionSummary:
        """Answer into a file, holding only a bounded part at a time."""
        write_table(path, map(Answers.frame, self._batches(streaming=True)))
        return PredictionSummary(self._answered, self._impossible, self._given, self._targets)

    def _default_given(self, named_targets: Sequence[str]) -> tuple[str, ...]:
        source = self._source
        withheld = {*named_targets}
        withheld |= {
            v.name for v in source.space.variables.values() if v.role in ("fault", "internal")
        }
        wanted = [name for name in source.space.variables if name not in withheld]
        source.check_near_misses(wanted, exempt=self._carry)
        if not source.column_of:
            with source.in_errors():
                raise AbduceError(
                    f"no column names a variable: the columns are {listing(source.other_columns)}, "
                    f"and the variables are {listing(source.space.variables)}"
                )
        if ignored := [header for header in source.other_columns if header not in self._carry]:
            warn(f"ignored the columns that name no variable: {listing(map(repr, ignored))}")
        return tuple(name for name in wanted if name in source.column_of)

    def _batches(self, streaming: bool) -> Iterator[Answers]:
        row_bytes, cutter = 8 * self._rows.height, Cutter(self._rows)
        with progress.task("Predicting", self._source.estimated_rows()) as advance:
            for batch in self._source.batches(self._given, self._carry):
                solver, cases = cutter(batch.codes), batch.codes.shape[1]
                step = max(1, min(_BYTES_A_WRITE, self._limits.memory // 4) // row_bytes)
                if not streaming:
                    advice = "name fewer targets, or answer into a file with predict_to_file"
                    self._limits.check_result(row_bytes * (self._answered + cases), advice)
                    step = max(1, cases)
                for span in spans(cases, step) or [slice(0, 0)]:
                    held = span.stop - span.start + (0 if streaming else self._answered)
                    rows = replace(solver, direct=solver.direct.beside(row_bytes * held))
                    results = self._solved(rows, batch.codes[:, span])
                    yield self._answers(results, batch.carried[span])
                    advance(span.stop - span.start)
        if self._impossible:
            warn(
                f"{counted(self._impossible, 'row')} cannot happen under the model and got no "
                f"probabilities; the first is {self._first_impossible}"
            )

    def _solved(self, rows: Rows, codes: Ints) -> Floats:
        """Logs repeat themselves, so answer each different row once where that pays."""
        cases, height = codes.shape[1], rows.height
        a_table, a_row, a_number = _MERGING_SECONDS
        if cases < 2 or cases * (rows.seconds_a_case() - a_row - a_number * height) < a_table:
            return rows.solve(codes)
        distinct, which = distinct_cases(codes)
        if distinct.shape[1] > 0.7 * cases or 8 * height * cases > rows.direct.limits.memory:
            return rows.solve(codes)
        answers, results = rows.solve(distinct), np.empty((height, cases))

        def copy(span: slice) -> None:
            for answer, result in zip(answers[span], results[span], strict=True):
                answer.take(which, out=result, mode="clip")

        in_parallel(copy, spans(height, 1 + _NUMBERS_A_TASK // cases), self._limits.threads)
        return results

    def _answers(self, results: Floats, carried: pl.DataFrame) -> Answers:
        impossible = results[-1] == -np.inf
        if count := int(np.count_nonzero(impossible)):
            first = self._source.place(self._answered + int(np.argmax(impossible)))
            self._first_impossible = self._first_impossible or first
            self._impossible += count
        self._answered += len(impossible)
        return Answers(carried, [*self._headers, "log_evidence"], results, impossible)
