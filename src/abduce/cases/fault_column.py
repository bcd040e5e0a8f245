"""One column that names the faults found, in place of a column for each fault."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from abduce.cases.headers import HeaderMatcher
from abduce.cases.values import BadCell, indexed
from abduce.errors import AbduceError, listing, mend
from abduce.model.matching import BLANK, folded, is_blank
from abduce.model.space import StateSpace, code_of
from abduce.model.variable import Variable
from abduce.runtime.arrays import Ints

_NO_FAULT = frozenset({"none", "no", "no fault", "no fault found", "nff", "nothing", "ok"})
_SEPARATOR = re.compile(r"[;,+|&\n]")


class FaultColumn:
    """Reads cells such as "pump", "pump; mains=low" and "none". A fault not named is absent."""

    def __init__(self, faults: Sequence[Variable]) -> None:
        self._space = StateSpace(faults)
        self._matcher = HeaderMatcher(self._space)
        self._row = {fault.name: row for row, fault in enumerate(faults)}
        self._healthy = list(map(_healthy_code, faults))

    def codes_of(self, text: str) -> list[int]:
        """The state of each fault, given what a cell that is not blank says."""
        codes = list(self._healthy)
        if self._matcher.variable(text) is not None:
            mentions = [text]
        else:
            mentions = [] if folded(text) in _NO_FAULT else _SEPARATOR.split(text)
        for mention in filter(str.strip, mentions):
            name, code = self._finding(mention.strip())
            if codes[self._row[name]] not in (code, self._healthy[self._row[name]]):
                raise AbduceError(f"{text!r} gives {name} two states")
            codes[self._row[name]] = code
        return codes

    def encode(self, column: pl.Series, if_blank: list[int] | None) -> Ints:
        """Shape (faults, rows). Without `if_blank`, a blank cell is an error."""
        values, indices = indexed(column)
        indices = np.where(indices < 0, len(values), indices)
        lookup = np.full((len(self._row), len(values) + 1), BLANK, np.int32)
        for position in np.flatnonzero(np.bincount(indices)).tolist():
            value = values[position] if position < len(values) else None
            try:
                if not is_blank(value):
                    lookup[:, position] = self.codes_of(str(value))
                elif if_blank is None:
                    raise AbduceError(
                        "it is blank; say whether that means 'none' (no fault was found) or "
                        "'not observed' (nobody looked), with blanks or --blank"
                    )
                else:
                    lookup[:, position] = if_blank
            except AbduceError as error:
                raise BadCell(int(np.argmax(indices == position)), error) from None
        return lookup[:, indices]

    def _finding(self, mention: str) -> tuple[str, int]:
        word, _, state = mention.partition("=")
        if (name := self._matcher.variable(mention)) is not None:
            state = ""
        elif (name := self._matcher.variable(word)) is None:
            labels = [fault.label for fault in self._space.variables.values() if fault.label]
            hint = mend(word, [*self._row, "none", *labels])
            raise AbduceError(f"{word!r} is none of the faults that this column records; {hint}")
        faulty = self._space.variables[name].faulty
        if not state and len(faulty) > 1:
            choices = listing(f"{name}={state}" for state in faulty)
            raise AbduceError(f"{name} has several faulty states; write one of {choices}")
        return name, code_of(self._space, name, state or faulty[0])


def _healthy_code(fault: Variable) -> int:
    healthy = [code for code, state in enumerate(fault.states) if state not in fault.faulty]
    if len(healthy) != 1:
        raise AbduceError(
            f"a fault that is not named takes its one healthy state, but {fault.name} has "
            f"{len(healthy)}; give it a column of its own"
        )
    return healthy[0]
