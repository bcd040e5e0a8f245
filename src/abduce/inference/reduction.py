"""Shrinking a product before planning, by all that the findings and the targets allow."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from abduce.execution.tensor import ONE, Tensor
from abduce.inference.product import Product
from abduce.model.evidence import Evidence
from abduce.planning.plan import Problem
from abduce.runtime.arrays import Bools, Floats, Ints


class Reduced:
    """A product without barren variables and without the states that the findings rule out.

    A variable that has one state left is in no factor. Findings that plainly clash are refused.

    Attributes:
        sizes: How many states each variable has left.
        log_scale: The logarithm of the factors that have become plain numbers.
    """

    def __init__(self, product: Product, evidence: Evidence, wanted: Iterable[int]) -> None:
        self.sizes = list(product.sizes)
        self._left: dict[int, Ints] = {}
        relevant = product.relevant([*wanted, *product.numbers(evidence.variables)])
        factors = [product.tensors[position] for position in relevant]
        factors += [Tensor.of((product.number[k],), w) for k, w in evidence.likelihoods.items()]

        self._fixed = {v: 0 for v, size in enumerate(self.sizes) if size == 1}
        self._fixed |= zip(
            product.numbers(evidence.observed), evidence.observed.values(), strict=True
        )
        factors = [factor.indexed(self._fixed) for factor in factors]
        supported = _supported_states(factors)
        if supported is None:
            raise evidence.impossible()
        for variable, states in supported.items():
            if len(states) == 1:
                self._fixed[variable] = int(states[0])
            else:
                self._left[variable], self.sizes[variable] = states, len(states)
        for variable in self._fixed:
            self.sizes[variable] = 1
        factors = list(map(self.restricted, factors)) if supported else factors

        self.log_scale = math.fsum(factor.entries.log() for factor in factors if not factor.scope)
        self.factors = [factor for factor in factors if factor.scope]
        self.factors += [ONE] * (2 - len(self.factors))

    def problem(self, keep: Iterable[int] = (), maximised: Iterable[int] = ()) -> Problem:
        scopes = [factor.scope for factor in self.factors]
        return Problem(self.sizes, scopes, *(frozenset(self.open(v)) for v in (keep, maximised)))

    def open(self, variables: Iterable[int]) -> list[int]:
        """Those of `variables` that have more than one state left."""
        return [variable for variable in variables if variable not in self._fixed]

    def restricted(self, tensor: Tensor) -> Tensor:
        """A tensor over the model's states, cut down to the states that are left."""
        scope, entries = tensor.indexed(self._fixed)
        for axis, variable in enumerate(scope):
            if variable in self._left:
                take = partial(np.take, indices=self._left[variable], axis=axis)
                entries = entries.rearranged(take)
        return Tensor(scope, entries)

    def states(self, variable: int) -> Ints:
        """The model's code of each state that is left."""
        if variable in self._fixed:
            return np.array([self._fixed[variable]])
        return self._left[variable] if variable in self._left else np.arange(self.sizes[variable])

    def fill_in(self, out: Floats, variable: int, probabilities: Floats | float) -> None:
        """Write the probabilities of the states that are left among zeros, along axis 0."""
        out[self._fixed.get(variable, self._left.get(variable, slice(None)))] = probabilities


def _supported_states(factors: Sequence[Tensor]) -> dict[int, Ints] | None:
    """The states still possible for each variable that loses some; None if one loses them all.

    A state goes when some factor is zero for it, whichever of their remaining states the factor's
    other variables take. That is arc consistency.
    """
    masks = {
        i: f.entries.mantissa > 0 for i, f in enumerate(factors) if not f.entries.mantissa.all()
    }
    watchers = defaultdict(list)
    for position in masks:
        for variable in factors[position].scope:
            watchers[variable].append(position)
    alive: dict[int, Bools] = {}
    queue, waiting = deque(masks), set(masks)
    while queue:
        position = queue.popleft()
        scope, mask = factors[position].scope, masks[position]
        for axis, variable in enumerate(scope):
            if variable in alive:
                mask = mask & alive[variable].reshape(-1, *[1] * (len(scope) - 1 - axis))
        if not mask.any():
            return None
        for axis, variable in enumerate(scope):
            supported = mask.any(axis=(*range(axis), *range(axis + 1, len(scope))))
            if np.count_nonzero(supported) < np.count_nonzero(
                alive.get(variable, supported | True)
            ):
                alive[variable] = np.asarray(supported)
                queue += [other for other in watchers[variable] if other not in waiting]
                waiting.update(watchers[variable])
        waiting.remove(position)
    return {variable: np.flatnonzero(states) for variable, states in alive.items()}
