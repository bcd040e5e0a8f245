"""The counting kernel."""

import numpy as np

from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.jit import inlined, kernel

SMALL_TABLE = 2048
"""The cells of a table that fits the fastest cache several times over."""

_BLOCK = 2048  # Cases whose cells are found at a time.
_TALLIES = 4


@kernel
def count_cases(
    codes: Ints,
    weights: Floats,
    sizes: Ints,
    members: Ints,
    first_member: Ints,
    first_cell: Ints,
    counts: Floats,
) -> None:
    """Add each case to the cell that it falls in, in each of some tables.

    Args:
        codes: (variables, cases), with no blanks.
        weights: One for each case, or none at all if each counts once.
        sizes: The number of states of each variable.
        members: The tables' variables, one table after another, slowest axis first.
        first_member: (tables + 1,): where each table starts in `members`.
        first_cell: (tables + 1,): where each table starts in `counts`.
        counts: The tables, flattened.
    """
    cells = np.empty(_BLOCK, np.uint32)
    # Most cases fall in the same few cells. With one tally, each addition would wait for the last.
    tallies = np.empty((_TALLIES, SMALL_TABLE), np.uint32)
    for table in range(len(first_cell) - 1):
        scope = members[first_member[table] : first_member[table + 1]]
        totals = counts[first_cell[table] : first_cell[table + 1]]
        tallied = len(totals) if len(weights) == 0 and len(totals) <= SMALL_TABLE else 0
        for tally in range(_TALLIES):
            for cell in range(tallied):
                tallies[tally, cell] = 0
        for start in range(0, codes.shape[1], _BLOCK):
            length = min(_BLOCK, codes.shape[1] - start)
            _find_cells(codes, start, length, scope, sizes, cells)
            rounds = length // _TALLIES if tallied else 0
            for turn in range(rounds):
                for tally in range(_TALLIES):
                    tallies[tally, cells[turn * _TALLIES + tally]] += 1
            for case in range(rounds * _TALLIES, length):
                totals[cells[case]] += weights[start + case] if len(weights) else 1.0
        for tally in range(_TALLIES):
            for cell in range(tallied):
                totals[cell] += tallies[tally, cell]


@inlined
def _find_cells(
    codes: Ints, start: int, length: int, scope: Ints, sizes: Ints, cells: Ints
) -> None:
    """The cell of each case in a block, one variable at a time so that it is done by vectors."""
    for case in range(length):
        cells[case] = 0
    for variable in scope:
        size, column = np.uint32(sizes[variable]), codes[variable][start : start + length]
        for case in range(length):
            cells[case] = cells[case] * size + np.uint32(column[case])
