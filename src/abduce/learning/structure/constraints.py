"""What the user knows about the graph."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from abduce.errors import AbduceError, counted, located, whole_number
from abduce.learning.structure.kernel import MOST_CELLS, MOST_PARENTS
from abduce.model.graph import topological_order
from abduce.model.space import Names, StateSpace
from abduce.runtime.arrays import Bools, Ints

Arcs = Iterable[tuple[str, str]]
"""Pairs of (parent, child)."""


@dataclass(frozen=True)
class Constraints:
    """The graphs that a search may return. Matrices are indexed by (child, parent)."""

    sizes: Ints
    required: Bools
    allowed: Bools
    max_parents: int

    @classmethod
    def of(
        cls,
        space: StateSpace,
        require: Arcs = (),
        forbid: Arcs = (),
        tiers: Iterable[Names] = (),
        max_parents: int | None = None,
        target: str | None = None,
    ) -> "Constraints":
        """With a `target`, it is a parent of all the others, which may have one parent more."""
        names = list(space.variables)
        sizes = np.array([len(variable.states) for variable in space.variables.values()], np.int64)
        with located("the target"):
            roots = space.resolve(() if target is None else [target])
            naive = _matrix(
                space, [(root, name) for root in roots for name in names if name != root]
            )
        with located("the required arcs"):
            required = _matrix(space, require) | naive
            if required.any():
                topological_order(parents_in(required, names))
        with located("the forbidden arcs"):
            forbidden = _matrix(space, forbid)
        with located("the tiers"):
            backwards = _against_tiers(space, tiers)
        for banned, cause in ((forbidden, "forbidden"), (backwards, "against the tiers")):
            for child, parent in np.argwhere(required & banned):
                raise AbduceError(f"{names[parent]} -> {names[child]} is both required and {cause}")
        most = 2 if roots else MOST_PARENTS
        if max_parents is not None:
            most = min(most, whole_number(max_parents, "the limit on parents", 0))
        for child in np.flatnonzero(required.any(axis=1)):
            with located(names[child]):
                _check_family(sizes[child], sizes[required[child]].tolist(), most)
        # A variable with one state says nothing about any other.
        useful = np.outer(sizes > 1, sizes > 1) & ~np.eye(len(names), dtype=bool)
        return cls(sizes, required, useful & ~forbidden & ~backwards, most)


def parents_in(arcs: Bools, names: Sequence[str]) -> dict[str, list[str]]:
    """A matrix of arcs as each variable's parents."""
    parents: dict[str, list[str]] = {name: [] for name in names}
    for child, parent in np.argwhere(arcs).tolist():
        parents[names[child]].append(names[parent])
    return parents


def _matrix(space: StateSpace, arcs: Arcs) -> Bools:
    position = {name: index for index, name in enumerate(space.variables)}
    matrix = np.zeros((len(position), len(position)), bool)
    for arc in _listed(arcs):
        if not isinstance(arc, tuple | list) or len(arc) != 2:
            raise AbduceError(f"an arc is a pair (parent, child), not {arc!r}")
        parent, child = (position[space.variable(name).name] for name in arc)
        matrix[child, parent] = True
    return matrix


def _against_tiers(space: StateSpace, tiers: Iterable[Names]) -> Bools:
    """The arcs from a later tier to an earlier one. A variable in no tier is free."""
    tier_of: dict[str, int] = {}
    for number, tier in enumerate(_listed(tiers)):
        for name in space.resolve(tier):
            if tier_of.setdefault(name, number) != number:
                raise AbduceError(f"{name} is in two of them")
    levels = np.array([tier_of.get(name, math.nan) for name in space.variables])
    return np.asarray(levels[:, None] < levels)


def _listed(items: object) -> list[Any]:
    if items is None:
        return []
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise AbduceError(f"they must be a list, not {items!r}")
    return list(items)


def _check_family(states: int, parent_sizes: list[int], most: int) -> None:
    if len(parent_sizes) > most:
        needed = counted(len(parent_sizes), "parent")
        raise AbduceError(f"it is required to have {needed}, but may have at most {most}")
    if (cells := int(states) * math.prod(parent_sizes)) > MOST_CELLS:
        raise AbduceError(
            f"its required parents make a table of {cells:,} entries, past the search's limit of "
            f"{MOST_CELLS:,}; require fewer, or group their states"
        )
