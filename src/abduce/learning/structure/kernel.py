"""Scoring a family, and every family that differs from it by one parent, in one pass.

Each case is a row of bits, with a one for each state that it has. Adding up the rows of the cases
that fall in a cell of the family's table counts that cell against every other variable at once,
64 states an instruction. Whatever subtraction can supply is not counted: each variable's first
state, and the table's fullest cell.
"""

import math
from typing import NamedTuple

import numpy as np

from abduce.learning.structure.bits import WORD, add_bits
from abduce.runtime.arrays import Bools, Floats, Ints
from abduce.runtime.jit import inlined, kernel

MOST_PARENTS = 15
MOST_CELLS = 2 ** (MOST_PARENTS + 1)

_U = np.uint64
_FULL_BYTE = 255


class Tally(NamedTuple):
    """Complete cases, laid out for counting.

    Attributes:
        codes: (variables, cases).
        sizes: Each variable's number of states.
        first_mark: The bit that stands for each variable's second state.
        marks: (words, cases): a bit for each state but the first ones.
        totals: The cases that have each bit.
    """

    codes: Ints
    sizes: Ints
    first_mark: Ints
    marks: Ints
    totals: Ints


class Rule(NamedTuple):
    """How counts become a score: by a Dirichlet prior if there is one, else by likelihood.

    Attributes:
        weight: What one case counts for.
        cell_prior: The pseudo-count of each cell.
        table_prior: Pseudo-counts to spread evenly over a table's cells.
        penalty: The price of a free parameter.
        arc_cost: The price of a parent.
        n_log_n: By number of cases, their weight times its logarithm.
    """

    weight: float
    cell_prior: float
    table_prior: float
    penalty: float
    arc_cost: float
    n_log_n: Floats


class Problem(NamedTuple):
    """All that a family's score depends on.

    Attributes:
        is_open: (child, parent): whether the search may add and remove that arc.
        tolerance: Scores that differ by less than this differ only by rounding.
    """

    tally: Tally
    rule: Rule
    is_open: Bools
    max_parents: int
    tolerance: float


@kernel
def mark_states(tally: Tally) -> None:
    """Fill the marks and their totals, which start as zeros."""
    for variable in range(len(tally.codes)):
        column = tally.codes[variable]
        for state in range(1, tally.sizes[variable]):
            mark = tally.first_mark[variable] + state - 1
            words, total = tally.marks[mark // WORD], _U(0)
            for case in range(len(column)):
                bit = _U(column[case] == state)
                words[case] |= bit << _U(mark % WORD)
                total += bit
            tally.totals[mark] = total


@kernel
def score_neighbours(problem: Problem, child: int, parents: Ints, scores: Floats) -> None:
    """Set `scores[child]` to the family's score, and each other variable's entry to the score
    with that variable added to the parents or taken from them: minus infinity where it may not be.
    """
    tally, rule, sizes = problem.tally, problem.rule, problem.tally.sizes
    states, rows = sizes[child], 1
    for parent in parents:
        rows *= sizes[parent]
    cells, table = _count_family(tally, child, parents, rows * states)
    scratch = np.empty(MOST_CELLS, np.int32)
    for variable in range(len(scores)):
        scores[variable] = -np.inf
    price = rule.arc_cost * len(parents)
    scores[child] = _score(rule, table, rows, rows, states) - price

    is_addable = np.empty(len(scores), np.bool_)
    for variable in range(len(scores)):
        fits = len(parents) < problem.max_parents and len(table) * sizes[variable] <= MOST_CELLS
        is_addable[variable] = fits and problem.is_open[child, variable]
    stride = len(table)
    for parent in parents:
        is_addable[parent] = False
        size = sizes[parent]
        stride //= size
        if problem.is_open[child, parent]:
            _sum_out(table, size, stride, scratch)
            score = _score(rule, scratch, rows // size, rows // size, states)
            scores[parent] = score - price + rule.arc_cost
    if len(parents) >= problem.max_parents or 2 * len(table) > MOST_CELLS:
        return

    in_cell, marked = _count_marks(tally, cells, table, states)
    for variable in range(len(scores)):
        if is_addable[variable]:
            size = sizes[variable]
            _extend(in_cell, marked, states, tally.first_mark[variable], size, scratch)
            score = _score(rule, scratch, len(marked) // states * size, rows * size, states)
            scores[variable] = score - price - rule.arc_cost


@inlined
def _count_family(tally: Tally, child: int, parents: Ints, size: int) -> tuple[Ints, Ints]:
    """The cell of each case, and the cases in each cell."""
    codes = tally.codes
    cells, table = np.zeros(codes.shape[1], np.uint16), np.zeros(size, np.int32)
    for axis in range(len(parents) + 1):
        variable = parents[axis] if axis < len(parents) else child
        states, column = np.uint16(tally.sizes[variable]), codes[variable]
        for case in range(len(cells)):
            cells[case] = cells[case] * states + column[case]
    for cell in cells:
        table[cell] += 1
    return cells, table


@inlined
def _count_marks(tally: Tally, cells: Ints, table: Ints, states: int) -> tuple[Ints, Ints]:
    """For each cell of the table's rows that hold a case: its cases, and the sum of their marks."""
    slot_of, in_cell = np.zeros(len(table), np.uint16), np.zeros(len(table), np.int32)
    slots = fullest = 0
    for start in range(0, len(table), states):
        held = 0
        for state in range(states):
            slot_of[start + state], in_cell[slots + state] = slots + state, table[start + state]
            held += table[start + state]
            fullest = start + state if table[start + state] > table[fullest] else fullest
        slots += states if held else 0

    others, count = np.empty(len(cells) + 1, np.uint32), _U(0)
    for case in range(len(cells)):  # Without a branch, which could not be predicted.
        others[count] = case
        count += _U(cells[case] != fullest)

    marks, width = tally.marks, len(tally.totals)
    marked = np.zeros((slots, width), np.int32)
    recent, pending = np.zeros((slots, width), np.uint8), np.zeros(slots, np.uint8)
    for other in range(count):
        case = others[other]
        slot = slot_of[cells[case]]
        for word in range(len(marks)):
            add_bits(recent, slot * width + word * WORD, marks[word, case])
        pending[slot] += 1
        if pending[slot] == _FULL_BYTE:
            pending[slot] = 0
            for mark in range(width):
                marked[slot, mark] += recent[slot, mark]
                recent[slot, mark] = 0
    rest = tally.totals.copy()
    for each in range(slots):
        for mark in range(width):
            marked[each, mark] += recent[each, mark]
            rest[mark] -= marked[each, mark]
    for mark in range(width):
        marked[slot_of[fullest], mark] = rest[mark]
    return in_cell, marked


@inlined
def _extend(in_cell: Ints, marked: Ints, states: int, first: int, size: int, out: Ints) -> None:
    """The counts with one more parent, which has `size` states and its marks from `first`."""
    for start in range(0, len(marked), states):
        for state in range(states):
            slot, cell = _U(start + state), start * size + state
            rest = in_cell[slot]
            for value in range(1, size):
                count = marked[slot, _U(first + value - 1)]
                out[_U(cell + value * states)] = count
                rest -= count
            out[_U(cell)] = rest


@inlined
def _sum_out(table: Ints, size: int, stride: int, out: Ints) -> None:
    """The counts without the parent that has this size and stride."""
    for cell in range(len(table) // size):
        start, total = cell // stride * stride * size + cell % stride, 0
        for value in range(size):
            total += table[start + value * stride]
        out[cell] = total


@inlined
def _score(rule: Rule, counts: Ints, used_rows: int, rows: int, states: int) -> float:
    """The score of a table of `rows` rows, of which `counts` lists all that hold a case."""
    prior = rule.cell_prior + rule.table_prior / (rows * states)
    score = -rule.penalty * rows * (states - 1)
    empty_cell = math.lgamma(prior) if prior else 0.0
    empty_row = math.lgamma(prior * states) if prior else 0.0
    for row in range(used_rows):
        held, terms = 0, 0.0
        for state in range(states):
            count = counts[_U(row * states + state)]
            held += count
            if not prior:
                terms += rule.n_log_n[_U(count)]
            elif count:
                terms += math.lgamma(count * rule.weight + prior) - empty_cell
        if not prior:
            score += terms - rule.n_log_n[_U(held)]
        elif held:
            score += terms + empty_row - math.lgamma(held * rule.weight + prior * states)
    return score
