"""Building and checking the tables of a variable, whichever way they were written down."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from abduce.errors import AbduceError, counted, listing
from abduce.model.matching import StateMatcher, matcher_for
from abduce.runtime.arrays import Bools, Floats, frozen

Rows = ArrayLike | Mapping[Any, Any]
"""Numbers for each combination of the parents' states: in order, or keyed by those states."""

MAX_ENTRIES = 2**28
"""The largest table that a model may have: 2 GB."""

_Axis = tuple[str, StateMatcher, int]  # What messages call a parent, its states and their number.

_MAX_AXES = 64  # NumPy's limit.
_ROW_TOLERANCE = 0.02
_EPSILON = 2.0**-52


@dataclass(frozen=True)
class Family:
    """A variable and its parents with their states: the axes of that variable's table."""

    name: str
    states: tuple[str, ...]
    parents: Mapping[str, tuple[str, ...]]

    @property
    def shape(self) -> tuple[int, ...]:
        """The table's shape. One that is too large to hold is refused before it is allocated."""
        shape = (*map(len, self.parents.values()), len(self.states))
        if len(shape) > _MAX_AXES or math.prod(shape) > MAX_ENTRIES:
            raise AbduceError(
                f"{self.name}: a full table over {counted(len(self.parents), 'parent')} is past "
                f"the limit of {MAX_ENTRIES:,} entries; give it fewer parents or a noisy-MAX"
            )
        return shape

    def row_states(self, row: int) -> dict[str, str]:
        """The parents' states in a row, counting rows with the last parent changing fastest."""
        codes = np.unravel_index(row, self.shape[:-1])
        pairs = zip(self.parents.items(), codes, strict=True)
        return {parent: states[code] for (parent, states), code in pairs}

    def row_name(self, row: int) -> str:
        """How a message points at a row."""
        states = ", ".join(f"{parent}={state}" for parent, state in self.row_states(row).items())
        return f"{self.name}: the row for {states}" if states else f"{self.name}: the table"

    def amounts(self, rows: Rows) -> Floats:
        """A read-only copy of `rows` in the table's shape, checked to be finite and 0 or more."""
        table = self._from_keys(rows) if isinstance(rows, Mapping) else self._from_order(rows)
        if not (table.min() >= 0 and table.max() < math.inf):
            bad = ~(np.isfinite(table) & (table >= 0))
            raise AbduceError(
                f"{self._first_row(np.asarray(bad.any(axis=-1)))} holds {table[bad][0]:g}; "
                "entries must be finite and not negative"
            )
        return frozen(table)

    def probabilities(self, rows: Rows) -> Floats:
        """Like `amounts`, with each row summing to one. Rows that nearly do are renormalised."""
        table = self.amounts(rows)
        with np.errstate(over="ignore"):
            totals = table.sum(axis=-1, keepdims=True)
        gaps = np.abs(totals - 1)
        worst = gaps.max()
        # Rows that are off by rounding alone stay, so that a saved table loads bit for bit.
        rounding = _EPSILON * (2 + math.log2(len(self.states)))
        if worst <= rounding:
            return table
        if worst > _ROW_TOLERANCE + rounding:
            bad = gaps > _ROW_TOLERANCE + rounding
            raise AbduceError(f"{self._first_row(bad)} sums to {totals[bad][0]:.6g}, not 1")
        return frozen(table / np.where(gaps > rounding, totals, 1))

    def rule(self, rows: Rows) -> Floats:
        """Like `probabilities`, for a deterministic variable."""
        table = self.probabilities(rows)
        uncertain = np.count_nonzero(table, axis=-1) > 1
        if uncertain.any():
            raise AbduceError(
                f"{self._first_row(uncertain)} allows several states, "
                "but the variable is declared deterministic"
            )
        return table

    def _first_row(self, where: Bools) -> str:
        return self.row_name(int(np.argmax(where)))

    def _from_order(self, rows: ArrayLike) -> Floats:
        shape = self.shape
        table = self._numbers(rows)
        as_rows = (math.prod(shape[:-1]), shape[-1])
        if table.shape not in (shape, as_rows):
            axes = listing([*self.parents, self.name])
            raise AbduceError(
                f"{self.name}: the table needs {counted(as_rows[0], 'row')} of "
                f"{counted(as_rows[1], 'number')} (shape {shape}, over {axes}), "
                f"but has shape {table.shape}"
            )
        return table.reshape(shape)

    def _from_keys(self, rows: Mapping[Any, Any]) -> Floats:
        shape = self.shape
        found: dict[int, Any] = {}
        axes = [
            (f"{k}, a parent of {self.name}", matcher_for(s), len(s))
            for k, s in self.parents.items()
        ]
        for row, values in self._keyed_rows(rows, axes, 0):
            if row in found:
                raise AbduceError(f"{self.row_name(row)} is given twice")
            found[row] = self._in_state_order(row, values)
        if len(found) < math.prod(shape[:-1]):
            missing = next(row for row in range(len(found) + 1) if row not in found)
            raise AbduceError(f"{self.row_name(missing)} is missing")
        return self._from_order([found[row] for row in range(len(found))])

    def _keyed_rows(self, rows: Any, axes: list[_Axis], row: int) -> Iterator[tuple[int, Any]]:
        """Each row with its number. Keys may be tuples of states, or nest one parent a level."""
        if not axes:
            yield row, rows
            return
        if not isinstance(rows, Mapping):
            raise self._wrong_key_length()
        for key, inner in rows.items():
            values = key if isinstance(key, tuple) else (key,)
            if not 0 < len(values) <= len(axes):
                raise self._wrong_key_length()
            number = row
            for value, (title, matcher, size) in zip(values, axes, strict=False):
                number = number * size + matcher.state_code(value, title)
            yield from self._keyed_rows(inner, axes[len(values) :], number)

    def _wrong_key_length(self) -> AbduceError:
        parents = listing(self.parents)
        return AbduceError(f"{self.name}: each row's key needs one state of each of {parents}")

    def _in_state_order(self, row: int, values: Any) -> Any:
        """A row's numbers, which may be keyed by the variable's own states."""
        if isinstance(values, Mapping):
            if any(isinstance(value, (list, Mapping)) for value in values.values()):
                raise AbduceError(f"{self.row_name(row)} is keyed by more states than parents")
            matcher = matcher_for(self.states)
            by_code = {matcher.state_code(key, self.name): value for key, value in values.items()}
            values = [by_code[code] for code in sorted(by_code)]
        if not hasattr(values, "__len__") or len(values) != len(self.states):
            states = listing(self.states)
            raise AbduceError(f"{self.row_name(row)} needs one number for each of {states}")
        return values

    def _numbers(self, rows: ArrayLike) -> Floats:
        try:
            return np.array(rows, dtype=np.float64, order="C")
        except (TypeError, ValueError, OverflowError):
            raise AbduceError(
                f"{self.name}: the table must hold only numbers, in rows of equal length"
            ) from None
