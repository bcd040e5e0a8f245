"""The shapes of some tables whose entries lie end to end in one array."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from abduce.planning.plan import Scope
from abduce.runtime.arrays import Floats
from abduce.runtime.caching import cached_property


@dataclass(frozen=True)
class Tables:
    """`sizes` has each variable's number of states, and `scopes` each table's variables."""

    sizes: Sequence[int]
    scopes: Sequence[Scope]

    @cached_property
    def shapes(self) -> list[tuple[int, ...]]:
        return [tuple(self.sizes[variable] for variable in scope) for scope in self.scopes]

    @cached_property
    def spans(self) -> list[slice]:
        """Where each table's entries lie."""
        return [slice(*ends) for ends in pairwise([0, *accumulate(map(math.prod, self.shapes))])]

    def views(self, entries: Floats) -> list[Floats]:
        """Each table's entries, with an axis for each variable of its scope."""
        pairs = zip(self.spans, self.shapes, strict=True)
        return [entries[span].reshape(shape) for span, shape in pairs]
