"""The E-step of structural EM: blanks filled by draws from their posterior.

A search needs the expected counts of families that it has yet to try, so it is given several
completed copies of the cases. Gibbs sampling draws them at a cost that does not depend on how
tangled the graph has become.
"""

import math
from itertools import chain

import numpy as np

from abduce.learning.counting import TableCounts
from abduce.model.matching import BLANK
from abduce.runtime.arrays import Bools, Floats, Ints
from abduce.runtime.jit import kernel

_ROWS_WANTED = 40_000
_COPIES = 2, 10
_SWEEPS = 6


class Imputation:
    """Completed copies of some cases, which start from each column's own frequencies."""

    def __init__(self, codes: Ints, sizes: Ints, random: np.random.Generator) -> None:
        self._sizes, self._random = sizes, random
        self.copies = int(np.clip(_ROWS_WANTED // codes.shape[1], *_COPIES))
        copied = np.tile(codes, self.copies)
        self._blanks = np.argwhere(copied.T == BLANK).astype(np.int32, order="C")
        for row in copied:
            is_blank = row == BLANK
            seen = row[~is_blank]
            row[is_blank] = random.choice(seen, is_blank.sum()) if len(seen) else 0
        self.codes: Ints = copied.astype(np.int16, order="C")

    def redraw(self, arcs: Bools) -> None:
        """In turn, estimate a graph's tables from the copies, and draw every blank anew."""
        scopes = [[*row.nonzero()[0].tolist(), child] for child, row in enumerate(arcs)]
        members, first_member = np.array([*chain(*scopes)]), np.cumsum([0, *map(len, scopes)])
        first_cell = np.cumsum([0, *(math.prod(self._sizes[scope].tolist()) for scope in scopes)])
        mentions = arcs.T | np.eye(len(arcs), dtype=bool)
        tables, first_table = mentions.nonzero()[1].copy(), np.cumsum([0, *mentions.sum(axis=1)])
        layout = self._sizes, members, first_member, first_cell, tables, first_table
        for _ in range(_SWEEPS):
            counts = TableCounts(self._sizes.tolist(), scopes)
            counts.add(self.codes)
            # A light prior keeps every state within reach without blurring a rare one.
            amounts = [table / self.copies + 1 / table.size for table in counts.tables()]
            logs = np.log(np.concatenate([(a / a.sum(-1, keepdims=True)).ravel() for a in amounts]))
            _sweep(self.codes, self._blanks, self._random.random(len(self._blanks)), logs, *layout)


@kernel
def _sweep(
    codes: Ints,
    blanks: Ints,
    chances: Floats,
    logs: Floats,
    sizes: Ints,
    members: Ints,
    first_member: Ints,
    first_cell: Ints,
    tables: Ints,
    first_table: Ints,
) -> None:
    """Draw each (case, variable) in `blanks` given the rest of its case.

    `logs` has the tables' logarithms, laid out as for `count_cases`. `tables` lists those that
    mention each variable, from its entry of `first_table` onwards.
    """
    weights = np.empty(sizes.max())
    for blank in range(len(blanks)):
        case, variable = blanks[blank, 0], blanks[blank, 1]
        states = sizes[variable]
        codes[variable, case] = 0
        for state in range(states):
            weights[state] = 0
        for mention in range(first_table[variable], first_table[variable + 1]):
            table, cell, stride = tables[mention], 0, 0
            for at in range(first_member[table], first_member[table + 1]):
                member = members[at]
                cell = cell * sizes[member] + codes[member, case]
                stride = stride * sizes[member] + (member == variable)
            for state in range(states):
                weights[state] += logs[first_cell[table] + cell + state * stride]
        greatest, total = -np.inf, 0.0
        for state in range(states):
            greatest = max(greatest, weights[state])
        for state in range(states):
            total += math.exp(weights[state] - greatest)
            weights[state] = total
        for state in range(states - 1):
            codes[variable, case] += weights[state] <= chances[blank] * total
