"""How often each arc is found when the cases are resampled."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from abduce.errors import counted
from abduce.model.matching import NameMatcher
from abduce.model.text import aligned
from abduce.runtime.arrays import Floats


@dataclass(frozen=True)
class ArcSupport:
    """One pair of variables.

    Attributes:
        strength: The share of the resamples whose graph links them, either way round.
        direction: Of those, the share that point from parent to child. A graph in which the arc
            could point either way counts half, so 0.5 means that the cases do not tell.
    """

    parent: str
    child: str
    strength: float
    direction: float


@dataclass(frozen=True)
class ArcConfidence:
    """Every pair that some resample linked, strongest first, in its likelier direction."""

    variables: tuple[str, ...]
    arcs: tuple[ArcSupport, ...]
    resamples: int

    @classmethod
    def of(cls, names: Sequence[str], votes: Floats, resamples: int) -> "ArcConfidence":
        """`votes` has the number of graphs with each (child, parent)."""
        links = votes + votes.T
        is_likelier = (votes > votes.T) | np.tril(votes == votes.T)
        arcs = [
            ArcSupport(
                names[p], names[c], float(links[c, p] / resamples), float(votes[c, p] / links[c, p])
            )
            for c, p in np.argwhere(is_likelier & (links > 0))
        ]
        return cls(tuple(names), tuple(sorted(arcs, key=lambda arc: -arc.strength)), resamples)

    def between(self, parent: str, child: str) -> ArcSupport:
        """The support for one arc, whichever way round it was listed and even if it never arose."""
        parent, child = map(NameMatcher(self.variables).resolve, (parent, child))
        for arc in self.arcs:
            if {arc.parent, arc.child} == {parent, child}:
                direction = arc.direction if arc.parent == parent else 1 - arc.direction
                return ArcSupport(parent, child, arc.strength, direction)
        return ArcSupport(parent, child, 0.0, 0.5)

    def __iter__(self) -> Iterator[ArcSupport]:
        return iter(self.arcs)

    def to_dict(self) -> dict[str, Any]:
        return {"resamples": self.resamples, "arcs": [*map(asdict, self.arcs)]}

    def __repr__(self) -> str:
        rows = [
            (f"{arc.parent} -> {arc.child}", f"{arc.strength:.2f}", f"{arc.direction:.2f}")
            for arc in self.arcs
        ]
        table = aligned(rows, ("arc", "strength", "direction")) if rows else "  none"
        return f"Arcs found in {counted(self.resamples, 'resample')}:\n{table}"
