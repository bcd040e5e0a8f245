"""Reading a log as a workshop keeps it: with blanks that mean something, and faults by name."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from abduce.cases.fault_column import FaultColumn
from abduce.cases.headers import HeaderMatcher
from abduce.cases.source import Batch, CaseSource
from abduce.cases.spelling import states_shown
from abduce.cases.values import code_type
from abduce.errors import AbduceError, located, mend
from abduce.model.matching import BLANK, folded, is_blank, matcher_for
from abduce.model.network import Network
from abduce.model.space import StateSpace
from abduce.model.variable import Variable
from abduce.runtime import progress
from abduce.runtime.arrays import Floats, Ints

Blanks = Mapping[Any, object] | str | None
"""What a blank means: in all columns, or by name, with `...` for the rest. None: not observed."""

_NOT_OBSERVED = frozenset({"not observed", "not-observed", "unobserved"})


class Shown(NamedTuple):
    """The values in the columns of the variables that list no states."""

    values: dict[str, set[object]]
    decimal_comma: bool

    def merged(self, other: "Shown") -> "Shown":
        values = {name: seen | other.values.get(name, set()) for name, seen in self.values.items()}
        return Shown(other.values | values, self.decimal_comma and other.decimal_comma)


@dataclass(frozen=True)
class Log:
    """How the columns of some tables become a row of codes for each variable.

    Attributes:
        blanks: What a blank means, for each variable about which that was said.
        fault_blank: The same for the fault column, as a list of one; empty if it was not said.
    """

    space: StateSpace
    weight: str | None
    fault_column: str | None
    blanks: Mapping[str, object]
    fault_blank: Sequence[object]

    @classmethod
    def of(
        cls, space: StateSpace, weight: str | None, fault_column: str | None, blanks: Blanks
    ) -> "Log":
        named = (
            dict(blanks) if isinstance(blanks, Mapping) else {} if blanks is None else {...: blanks}
        )
        fault_blank = [named.pop(...)] if ... in named else []
        meanings = {name: meaning for meaning in fault_blank for name in space.variables}
        matcher = HeaderMatcher(space)
        for column, meaning in named.items():
            if fault_column is not None and folded(str(column)) == folded(str(fault_column)):
                fault_blank = [meaning]
            elif (name := matcher.variable(str(column))) is not None:
                meanings[name] = meaning
            else:
                hint = mend(str(column), [*space.variables, *filter(None, [fault_column])])
                raise AbduceError(f"blanks: no variable {column!r}; {hint}")
        return cls(space, weight, fault_column, meanings, fault_blank)

    def shown(self, sources: Sequence[CaseSource]) -> Shown:
        shown = Shown({}, decimal_comma=True)
        for source in sources:
            recorded = self._columns(source).recorded
            stateless = [name for name in recorded if not self.space.variables[name].states]
            shown = shown.merged(Shown(source.values_shown(stateless), source.decimal_comma))
        return shown

    def with_states_shown(self, network: Network, survey: Callable[[], Shown]) -> Network:
        """The network with any states that it leaves to the log, which is then surveyed."""
        if not (stateless := [v for v in network.variables.values() if not v.states]):
            return network
        shown = survey()
        return network.with_variables(*(self.with_states(v, shown) for v in stateless))

    def with_states(self, variable: Variable, shown: Shown) -> Variable:
        """A variable that lists no states, with those that the log shows."""
        name = variable.name
        if variable.latent:
            raise AbduceError(f"{name} is latent, so no case shows its states; list them")
        if name not in shown.values:  # The fault column records it.
            return replace(variable, states=("no", "yes"))
        meaning = self.blanks.get(name)
        is_needed = None in shown.values[name] or len(shown.values[name]) < 2
        stated = {meaning} if is_needed and not _is_unobserved(meaning) else set()
        with located(f"column {name!r}"):
            states = states_shown(shown.values[name] | stated, shown.decimal_comma)
        if not states:
            raise AbduceError(f"{name} lists no states, and its column shows none")
        if len(states) == 1 and variable.role == "fault":
            raise AbduceError(
                f"the fault {name} lists no states, and its column shows only {states[0]!r}; "
                "list them, or say what a blank means there"
            )
        return replace(variable, states=states)

    def ignored(self, source: CaseSource) -> list[str]:
        """The headers that go unused."""
        columns = self._columns(source)
        used = {*map(source.column_of.get, columns.recorded), columns.weight, columns.found}
        return [header for header in source.columns if header not in used]

    def cases(self, source: CaseSource) -> Iterator[tuple[Ints, Floats | None]]:
        """Every row, as codes of shape (variables, rows) and weights. Only blank rows weigh NaN."""
        source = source.over(self.space)
        columns = self._columns(source)
        variables = self.space.variables
        row_of = {name: row for row, name in enumerate(variables)}
        dtype = code_type(max(len(variable.states) for variable in variables.values()))
        faults = FaultColumn([variables[name] for name in columns.faults])
        if_blank = self._blank_faults(faults, len(columns.faults))
        carried = [header for header in (columns.weight, columns.found) if header is not None]
        with progress.task("Reading cases", source.estimated_rows()) as advance:
            for batch in source.batches(columns.recorded, carried):
                codes = batch.codes
                if len(codes) < len(variables):
                    codes = np.full((len(variables), codes.shape[1]), BLANK, dtype)
                    codes[[row_of[name] for name in columns.recorded]] = batch.codes
                for name in filter(self.blanks.__contains__, columns.recorded):
                    if (gaps := codes[row_of[name]] == BLANK).any():
                        codes[row_of[name], gaps] = self._blank_code(name)
                if columns.found is not None:
                    with source.naming_cell(batch.first_row, columns.found):
                        found = faults.encode(batch.carried[columns.found], if_blank)
                    codes[[row_of[name] for name in columns.faults]] = found
                yield codes, _weights(source, batch, columns.weight, codes)
                advance(codes.shape[1])

    def _columns(self, source: CaseSource) -> "_Columns":
        weight = _spare_header(source, self.weight, "the weight")
        found = _spare_header(source, self.fault_column, "the fault column")
        variables = [v for v in self.space.variables.values() if not v.latent]
        lacking = [v for v in variables if v.name not in source.column_of]
        faults = [v.name for v in lacking if v.role == "fault" and found is not None]
        if found is not None and not faults:
            raise AbduceError(
                f"the column {found!r} can name only variables that have the role 'fault' and no "
                "column of their own, and there are none"
            )
        spare = [header for header in (weight, found) if header is not None]
        source.check_near_misses(faults, spare)
        advice = "; declare a variable latent if it is never recorded"
        source.require_columns([v.name for v in lacking if v.name not in faults], spare, advice)
        recorded = [v.name for v in variables if v.name in source.column_of]
        return _Columns(recorded, faults, weight, found)

    def _blank_code(self, name: str) -> int:
        meaning, states = self.blanks.get(name), self.space.variables[name].states
        if _is_unobserved(meaning) and meaning not in states:
            return BLANK
        with located("blanks"):
            return matcher_for(states).code(meaning, name)

    def _blank_faults(self, faults: FaultColumn, count: int) -> list[int] | None:
        if not self.fault_blank or not count:
            return None
        [meaning] = self.fault_blank
        with located("blanks"):
            return [BLANK] * count if _is_unobserved(meaning) else faults.codes_of(str(meaning))


class _Columns(NamedTuple):
    """The variables that have a column, those in the fault column, and the two spare headers."""

    recorded: list[str]
    faults: list[str]
    weight: str | None
    found: str | None


def _is_unobserved(meaning: object) -> bool:
    return is_blank(meaning) or folded(str(meaning)) in _NOT_OBSERVED


def _spare_header(source: CaseSource, name: str | None, purpose: str) -> str | None:
    if name is None:
        return None
    header = source.header(name)
    if header not in source.other_columns:
        with source.in_errors():
            raise AbduceError(f"the column {header!r} holds a variable, so it cannot be {purpose}")
    return header


def _weights(source: CaseSource, batch: Batch, header: str | None, codes: Ints) -> Floats | None:
    if header is None:
        return None
    weights = source.weights(batch, header)
    rows = np.flatnonzero(np.isnan(weights))
    if len(filled := rows[codes[:, rows].max(axis=0) != BLANK]):
        raise source.cell_error(batch.first_row + int(filled[0]), header, "the weight is blank")
    return weights
