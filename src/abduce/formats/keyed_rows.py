"""The `probability ( child | parents ) { (key) numbers; ... }` blocks of BIF and DSC."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import count, product
from typing import NamedTuple

import numpy as np

from abduce.errors import AbduceError, counted, listing, located, mend
from abduce.formats.draft import codes_of, row_count
from abduce.formats.numerals import exactly, numbers_in, rows_in, spelled_rows
from abduce.model.tables import Family
from abduce.runtime.arrays import Floats

_KEYWORD = re.compile(r"\s*([A-Za-z]*)[\s:=]*(.*)", re.DOTALL)


class Statements(NamedTuple):
    """A block, sorted into keyed rows and what else it says."""

    keys: list[str]
    rows: list[str]
    others: dict[str, str]
    """By first word, in lower case. A list of numbers that stands alone has the empty word."""


def sorted_statements(statements: Iterable[str], keywords: Sequence[str]) -> Statements:
    """Sort the statements of a block, where all but the keyed rows start with a keyword."""
    keys, rows, others = found = Statements([], [], {})
    for statement in statements:
        statement = statement.lstrip()
        if statement[:1] == "(":
            key, _, row = statement.rpartition(")")
            keys.append(key)
            rows.append(row)
        elif statement and (parts := _KEYWORD.match(statement)):
            keyword = parts[1].lower()
            if keyword not in keywords:
                hint = mend(keyword, filter(None, keywords))
                raise AbduceError(f"cannot read {statement[:40]!r}; {hint}")
            if keyword in others and keyword != "property":
                raise AbduceError(f"{keyword or 'the table'} is given twice")
            others[keyword] = parts[2]
    return found


class RowNumbers(dict[str, int]):
    """The row that each key stands for. Tables whose parents have the same states share one."""

    def __init__(
        self, parent_states: Iterable[Sequence[str]], split: Callable[[str, int], list[str]]
    ) -> None:
        self._codes = [codes_of(states) for states in parent_states]
        self._split = split

    def expect_every_row(self) -> None:
        """Spell all the keys the usual way, which is quicker than taking each apart."""
        states = [state for codes in self._codes for state in codes]
        if not self and not any(sign in state for state in states for sign in ',"'):
            keys = map("({}".format, map(", ".join, product(*self._codes)))
            self.update(zip(keys, count()))

    def __missing__(self, key: str) -> int:
        row = 0
        for code, codes in zip(self.codes(key), self._codes, strict=True):
            row = row * len(codes) + code
        self[key] = row
        return row

    def codes(self, key: str) -> list[int]:
        """The position of each parent's state in a key, which starts with its bracket."""
        states = self._split(key[1:], len(self._codes))
        if len(states) != len(self._codes):
            raise AbduceError(f"the row {key}) should name {counted(len(self._codes), 'state')}")
        try:
            return [codes[state] for state, codes in zip(states, self._codes, strict=True)]
        except KeyError:
            state, codes = next(
                p for p in zip(states, self._codes, strict=True) if p[0] not in p[1]
            )
            hint = mend(state, codes)
            raise AbduceError(f"the row {key}) names the unknown state {state!r}; {hint}") from None


def row_values(block: Statements, family: Family) -> Floats:
    """The numbers of the keyed rows, in the order that the block lists them."""
    width = len(family.states)
    if not block.rows:
        return np.empty((0, width))
    values = rows_in(block.rows, width)
    if values is not None:
        return values
    for key, row in zip(block.keys, block.rows, strict=True):
        with located(f"the row {key})"):
            exactly(width, numbers_in(row))
    raise AbduceError(f"each row needs one number for each of {listing(family.states)}")


def keyed_table(block: Statements, numbers: RowNumbers, family: Family) -> Floats:
    """The table of a block's keyed rows, with its `default` row wherever it lists none."""
    values = row_values(block, family)
    total, width = row_count(family), len(family.states)
    if len(block.keys) == total:
        numbers.expect_every_row()
    rows = list(map(numbers.__getitem__, block.keys))
    listed = set(rows)
    if len(listed) < len(rows):
        raise AbduceError(f"{family.row_name(int(np.bincount(rows).argmax()))} is given twice")
    if len(rows) < total and "default" not in block.others:
        missing = next(row for row in range(total) if row not in listed)
        raise AbduceError(f"{family.row_name(missing)} is missing")
    table = np.empty((total, width))
    if len(rows) < total:
        table[:] = exactly(width, numbers_in(block.others["default"]))
    table[rows] = values
    return table.reshape(family.shape)


def written_rows(table: Floats, parent_keys: Sequence[Sequence[str]], sign: str) -> list[str]:
    """A line for each row. The first parent changes fastest: some readers ignore the keys."""
    axes = range(len(parent_keys))
    rows = spelled_rows(table.transpose(*reversed(axes), -1), ", ")
    keys = (", ".join(reversed(key)) for key in product(*reversed(parent_keys)))
    return [f"  ({key}){sign} {row};" for key, row in zip(keys, rows, strict=True)]


def written_heading(name: str, parents: Sequence[str]) -> str:
    given = f" | {', '.join(parents)}" if parents else ""
    return f"probability ( {name}{given} ) {{"
