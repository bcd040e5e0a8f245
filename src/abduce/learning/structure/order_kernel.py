"""Iterated local search over orderings.

In an ordering, each variable takes its parents from those before it, greedily. A move slides one
variable to its best place. Passing a neighbour changes the choices of those two alone, and seldom
their parents, so trying every place costs little more than a look at each.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abduce.learning.structure.cache import Cache, cached_row
from abduce.learning.structure.kernel import Problem
from abduce.runtime.arrays import Bools, Floats, Ints
from abduce.runtime.jit import inlined, kernel

_U = np.uint64
_MOST_SHOVES = 4
_ROUNDS_A_GAMBLE = 2
# A slide is only tried, or is made, or is made and leaves the families that it changed stale.
# They are NumPy's integers, as Numba would compile a kernel anew for each of Python's.
_TRY, _DRIFT, _SHOVE = np.arange(3)


class Ordering(NamedTuple):
    """A graph and an ordering that it follows.

    Attributes:
        order: The variable in each place.
        rank: Twice each variable's place, so that a sliding variable fits between two others.
        families: For each variable, its number of parents and then those parents. Two spare rows
            hold the families that a slide is trying.
        scores: For each row of `families`, what `score_neighbours` gives.
        is_stale: The variables that may now have a better place.
        random: The state of a random number generator.
    """

    order: Ints
    rank: Ints
    families: Ints
    scores: Floats
    is_stale: Bools
    random: Ints


@kernel
def improve_ordering(problem: Problem, cache: Cache, state: Ordering, rounds: int) -> None:
    """Each round forces a change, lets all variables settle, and is undone if the score fell."""
    order, families, scores = state.order, state.families, state.scores
    count = len(order)
    totals = np.empty(count)
    for _ in range(rounds):
        kept_order, kept_families, kept_score = order.copy(), families.copy(), _total(scores)
        variable = _draw(state.random, count)
        shoves = 0 if state.is_stale.any() else 1 + _draw(state.random, _MOST_SHOVES)
        if shoves and _draw(state.random, _ROUNDS_A_GAMBLE) == 0:
            # Some parents tell only together, so that none is worth having first.
            _put_last(state, variable, kept_order)
            _climb(problem, cache, state, variable, variable, variable, shoves, _SHOVE)
            shoves = 0
        for _ in range(shoves):
            relative = _any_relative(families, variable, state.random)
            _slide(problem, cache, state, variable, state.rank[relative] // 2, totals, _SHOVE)
            variable = relative
        _settle(problem, cache, state, totals)
        if _total(scores) < kept_score - problem.tolerance:
            for place in range(count):
                variable = order[place] = kept_order[place]
                state.rank[variable] = 2 * place
                if _copy_row(kept_families, variable, families, variable):
                    row = cached_row(problem, cache, families, variable, variable)
                    _copy_row(cache.scores, row, scores, variable)


@inlined
def _settle(problem: Problem, cache: Cache, state: Ordering, totals: Floats) -> None:
    """Slide each stale variable to its best place, until none is stale."""
    count = len(totals)
    idle, variable = 0, _draw(state.random, count)
    while idle < count:
        idle, variable = idle + 1, (variable + 1) % count
        if state.is_stale[variable]:
            idle = 0
            totals[:] = -np.inf
            totals[state.rank[variable] // 2] = 0
            for end in (0, count - 1):
                _slide(problem, cache, state, variable, end, totals, _TRY)
            place = _best_place(totals, problem.tolerance, state.random)
            # A move between equals must wake no one, or it could go on for ever.
            mode = _SHOVE if totals[place] > problem.tolerance else _DRIFT
            _slide(problem, cache, state, variable, place, totals, mode)
            state.is_stale[variable] = False


@kernel
def _slide(
    problem: Problem,
    cache: Cache,
    state: Ordering,
    mover: int,
    stop: int,
    totals: Floats,
    mode: np.integer[Any],
) -> None:
    """Move a variable to `stop`, or as near as required arcs let it, noting each place's gain."""
    order, rank, families, scores = state.order, state.rank, state.families, state.scores
    home, own = rank[mover] // 2, len(order) if mode == _TRY else mover
    step, gain, tolerance = 1 if stop > home else -1, 0.0, problem.tolerance
    _copy_row(families, mover, families, own)
    _copy_row(scores, mover, scores, own)
    for place in range(home + step, stop + step, step):
        other = order[place]
        # One of the two can no longer be the other's parent, and may now be its child.
        if step > 0:
            is_cut = _position(families, other, mover) > 0
            is_required = is_cut and scores[other, mover] == -np.inf
            changes = is_cut, scores[own, other] > scores[own, mover] + tolerance
        else:
            is_cut = _position(families, own, other) > 0
            is_required = is_cut and scores[own, other] == -np.inf
            changes = scores[other, mover] > scores[other, other] + tolerance, is_cut
        if is_required:
            break
        rank[mover] = 2 * place + step
        if changes[0]:
            row = len(order) + 1 if mode == _TRY else other
            _copy_row(families, other, families, row)
            gain -= scores[other, other]
            gain += _climb(problem, cache, state, row, other, mover, np.int64(0), mode)
        if changes[1]:
            gain -= scores[own, mover]
            gain += _climb(problem, cache, state, own, mover, other, np.int64(0), mode)
        totals[place] = gain
        if mode != _TRY:
            order[home], order[place] = other, mover
            rank[other], home = 2 * home, place
    rank[mover] = 2 * home


@kernel
def _climb(
    problem: Problem,
    cache: Cache,
    state: Ordering,
    row: int,
    child: int,
    parent: int,
    forced: int | np.integer[Any],
    mode: np.integer[Any],
) -> float:
    """Change a row of families, and return its score: toggle `parent` unless that is the child,
    add the `forced` best parents whatever they cost, then toggle the best one while that helps.
    """
    families, rank, known = state.families, state.rank, cache.scores
    found = 0
    while True:
        if parent != child:
            _toggle(families, row, parent)
            state.is_stale[parent] |= mode == _SHOVE
        found = cached_row(problem, cache, families, row, child)
        parent, best = child, -np.inf if forced > 0 else known[found, child]
        for other in range(len(rank)):
            is_better = known[found, other] > best + problem.tolerance and rank[other] < rank[child]
            if is_better and (forced <= 0 or _position(families, row, other) == 0):
                parent, best = other, known[found, other]
        if parent == child and forced <= 0:
            break
        forced -= 1
    _copy_row(known, found, state.scores, row)
    if mode == _SHOVE:
        state.is_stale[child] = True
        for at in range(1, families[row, 0] + 1):
            state.is_stale[families[row, at]] = True
    return float(known[found, child])


@inlined
def _toggle(families: Ints, row: int, parent: int) -> None:
    at, count = _position(families, row, parent), families[row, 0]
    if at > 0:
        families[row, 0], families[row, at] = count - 1, families[row, count]
    else:
        families[row, 0], families[row, count + 1] = count + 1, parent


@inlined
def _position(families: Ints, row: int, parent: int) -> int:
    """Where a parent stands in a row of families, or 0."""
    found = 0
    for at in range(1, families[row, 0] + 1):
        found = at if families[row, at] == parent else found
    return found


@inlined
def _put_last(state: Ordering, variable: int, old_order: Ints) -> None:
    """Move a variable and its descendants to the end, so that any other may be its parent."""
    is_late = np.empty(len(old_order), np.bool_)
    for child in old_order:
        is_late[child] = child == variable
        for at in range(1, state.families[child, 0] + 1):
            is_late[child] |= is_late[state.families[child, at]]
    place = 0
    for late in (False, True):
        for each in old_order:
            if is_late[each] == late:
                state.order[place], state.rank[each] = each, 2 * place
                place += 1


@inlined
def _any_relative(families: Ints, variable: int, random: Ints) -> int:
    """A random parent or child, or the variable itself if it has none."""
    relative, seen = variable, 0
    for child in range(len(families) - 2):
        for at in range(1, families[child, 0] + 1):
            if child == variable or families[child, at] == variable:
                seen += 1
                if _draw(random, seen) == 0:
                    relative = child + families[child, at] - variable
    return relative


@inlined
def _best_place(totals: Floats, tolerance: float, random: Ints) -> int:
    """A random one of the places that gain most."""
    best = 0.0
    for total in totals:
        best = max(best, total)
    place = seen = 0
    for each in range(len(totals)):
        if totals[each] >= best - tolerance / 2:
            seen += 1
            place = each if _draw(random, seen) == 0 else place
    return place


@inlined
def _copy_row(source: NDArray[Any], row: int, target: NDArray[Any], to: int) -> bool:
    """Whether the copy changed anything."""
    changed = False
    for column in range(source.shape[1]):
        changed |= target[to, column] != source[row, column]
        target[to, column] = source[row, column]
    return changed


@inlined
def _total(scores: Floats) -> float:
    total = 0.0
    for variable in range(scores.shape[1]):
        total += scores[variable, variable]
    return total


@inlined
def _draw(random: Ints, below: int) -> int:
    """A number from 0 up, from the high bits of Knuth's linear congruential generator."""
    random[0] = random[0] * _U(6364136223846793005) + _U(1442695040888963407)
    return int(np.int64((random[0] >> _U(32)) * _U(below) >> _U(32)))
