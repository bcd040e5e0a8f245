"""An array whose axes are numbered variables."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from abduce.model.wide import Wide
from abduce.planning.plan import Scope


class Tensor(NamedTuple):
    scope: Scope
    entries: Wide

    @classmethod
    def of(cls, scope: Scope, values: ArrayLike) -> "Tensor":
        return cls(scope, Wide.of(values))

    @property
    def sizes(self) -> dict[int, int]:
        return dict(zip(self.scope, self.entries.mantissa.shape, strict=True))

    def indexed(self, by: Mapping[int, Any]) -> "Tensor":
        """A view in which some variables are fixed at a state (and go) or cut to a slice."""
        if by.keys().isdisjoint(self.scope):
            return self
        index = tuple([by.get(variable, _WHOLE) for variable in self.scope])
        scope = tuple([v for v, cut in zip(self.scope, index, strict=True) if type(cut) is slice])
        return Tensor(scope, self.entries.rearranged(lambda array: array[index]))

    def spread_over(self, scope: Scope) -> Wide:
        """A view with an axis for each of `scope`, of length 1 for the variables that it lacks."""
        if scope == self.scope:
            return self.entries
        order = [self.scope.index(variable) for variable in scope if variable in self.scope]
        index = tuple([_WHOLE if variable in self.scope else np.newaxis for variable in scope])
        return self.entries.rearranged(lambda array: array.transpose(order)[index])


_WHOLE = slice(None)
ONE = Tensor.of((), 1.0)
