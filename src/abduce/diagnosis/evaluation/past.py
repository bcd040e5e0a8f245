"""Past cases in memory, each different one held once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl

from abduce.cases import CaseSource
from abduce.cases.columns import state_column
from abduce.cases.distinct import distinct_cases
from abduce.cases.log import Log
from abduce.errors import AbduceError, counted
from abduce.model.matching import BLANK
from abduce.model.space import StateSpace
from abduce.runtime.arrays import Floats, Ints

_MOST_CASES_TO_SPLIT = 10**9 - 1  # NumPy's limit for drawing without replacement.


@dataclass(frozen=True)
class PastCases:
    """Different cases, in an order that does not depend on the table's.

    Attributes:
        codes: A row for each of `names`, and a column for each different case.
        weights: How often each case happened.
        rows: The number of the first row of the table that shows it.
    """

    names: Sequence[str]
    codes: Ints
    weights: Floats
    rows: Ints

    @classmethod
    def read(cls, log: Log, source: CaseSource) -> tuple["PastCases", int]:
        """The cases in a table, less its latent variables, and the number of blank rows."""
        recorded = [not variable.latent for variable in log.space.variables.values()]
        names = list(compress(log.space.variables, recorded))
        parts, first_row, blank_rows = [], 0, 0
        for codes, weights in log.cases(source):
            filled = codes.max(axis=0) != BLANK
            weights = np.where(filled, 1.0 if weights is None else weights, 0)
            if weights.any():
                rows = first_row + np.arange(len(filled))
                parts.append(cls(names, codes[recorded], weights, rows).merged())
            first_row += len(filled)
            blank_rows += int(np.count_nonzero(~filled))
        if not parts:
            with source.in_errors():
                raise AbduceError("there are no cases under the header to evaluate")
        arrays = zip(*((part.codes, part.weights, part.rows) for part in parts), strict=True)
        return cls(names, *map(np.hstack, arrays)).merged(), blank_rows

    def of(self, names: Sequence[str]) -> Ints:
        """The codes of some variables."""
        row = {name: position for position, name in enumerate(self.names)}
        return self.codes[[row[name] for name in names]]

    def merged(self) -> "PastCases":
        codes, which = distinct_cases(self.codes)
        rows = np.full(codes.shape[1], self.rows.max())
        np.minimum.at(rows, which, self.rows)
        weights = np.bincount(which, self.weights).astype(np.float64)
        return PastCases(self.names, codes, weights, rows).weighted(weights)

    def unmerged(self) -> "PastCases":
        """Each case as often as it happened."""
        cases = self[np.arange(len(self)).repeat(self.weights.astype(np.int64))]
        return replace(cases, weights=np.ones(len(cases)))

    def weighted(self, weights: Floats) -> "PastCases":
        """The same cases with other weights, less those that get none."""
        return replace(self, weights=weights)[weights > 0]

    def __getitem__(self, cases: slice | np.ndarray) -> "PastCases":
        return PastCases(self.names, self.codes[:, cases], self.weights[cases], self.rows[cases])

    def __len__(self) -> int:
        return len(self.weights)

    def folds(
        self, count: int, rng: np.random.Generator
    ) -> Iterator[tuple["PastCases", "PastCases"]]:
        """Deal the cases into equal parts, and give the rest and the part for each in turn."""
        total = self.weights.sum()
        if (self.weights % 1).any() or total > _MOST_CASES_TO_SPLIT:
            raise AbduceError("cross-validation needs whole weights that sum to under a billion")
        if total < count:
            raise AbduceError(f"{counted(total, 'case')} cannot be split into {count:,} folds")
        left = self.weights.astype(np.int64)
        for folds_left in range(count, 0, -1):
            held_out = rng.multivariate_hypergeometric(left, left.sum() // folds_left)
            left -= held_out
            yield self.weighted(self.weights - held_out), self.weighted(held_out.astype(np.float64))

    def sample(self, size: int, rng: np.random.Generator) -> "PastCases":
        """`size` cases drawn with replacement, which share out the weight of all."""
        total = self.weights.sum()
        return self.weighted(rng.multinomial(size, self.weights / total) * (total / size))

    def frame(self, space: StateSpace) -> pl.DataFrame:
        """The cases as a table, with their weights in the last column."""
        longest = max(len(v.name + v.title) for v in space.variables.values())
        weight = "#" * (longest + 1)  # No variable can be called that.
        states = map(state_column, self.names, map(space.states, self.names), self.codes)
        return pl.DataFrame([*states, pl.Series(weight, self.weights)])
