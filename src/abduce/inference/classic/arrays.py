"""Variable elimination on plain arrays, where a variable is the position of an axis."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from abduce.errors import AbduceError, ImpossibleEvidence, located
from abduce.inference.classic.elimination import VariableElimination
from abduce.model.factor import Factor
from abduce.model.factor_graph import FactorGraph
from abduce.runtime.arrays import Floats


def variable_elimination(
    factor_list: Iterable[ArrayLike],
    elimination_order: Iterable[int],
    evidence: Iterable[tuple[int, int]] = (),
) -> Floats:
    """The joint posterior of the axes that are neither eliminated nor observed.

    >>> rain, wet = [[0.8], [0.2]], [[0.75, 0.25], [0.0, 1.0]]
    >>> variable_elimination([rain, wet], [], [(1, 1)])
    array([[0.5],
           [0.5]])

    Args:
        factor_list: Arrays with one axis a variable, of length 1 where a factor does not
            mention it.
        elimination_order: The axes to sum out, first to last. It may list observed ones too.
        evidence: Pairs of an axis and the index that was observed on it.

    Returns:
        A new array with as many axes as the factors, of length 1 outside the query.
    """
    arrays = [_as_array(factor, number) for number, factor in enumerate(factor_list)]
    shape = _common_shape(arrays)
    states = {f"axis {axis}": range(size) for axis, size in enumerate(shape)}
    names = list(states)
    factors = []
    for number, array in enumerate(arrays):
        axes = {n: states[n] for n, size in zip(names, array.shape, strict=True) if size != 1}
        with located(f"factor {number}"):
            factors.append(Factor(axes, array.squeeze()))
    order = [names[_position(axis, len(shape), "an axis")] for axis in elimination_order]
    findings = _findings(evidence, names, shape)
    query = [name for name in names if name not in order and name not in findings]
    joint = VariableElimination(FactorGraph(factors, states), order).joint(query, findings)
    return joint.values.reshape([len(states[n]) if n in query else 1 for n in names]).copy()


def _as_array(factor: ArrayLike, number: int) -> Floats:
    try:
        return np.asarray(factor, dtype=np.float64)
    except (TypeError, ValueError):
        raise AbduceError(f"factor {number} must hold only numbers, in equal rows") from None


def _common_shape(arrays: list[Floats]) -> list[int]:
    if len({array.ndim for array in arrays}) != 1:
        raise AbduceError("give one factor or more, all with the same number of axes")
    shape = []
    for axis, lengths in enumerate(zip(*(array.shape for array in arrays), strict=True)):
        if len(sizes := set(lengths) - {1}) > 1:
            raise AbduceError(f"the factors give axis {axis} different lengths: {sorted(sizes)}")
        shape.append(max(sizes, default=1))
    return shape


def _findings(
    evidence: Iterable[tuple[int, int]], names: list[str], shape: list[int]
) -> dict[str, str]:
    findings: dict[str, str] = {}
    for pair in evidence:
        if not hasattr(pair, "__len__") or len(pair) != 2:
            raise AbduceError(f"evidence is a list of (axis, index) pairs; {pair!r} is not one")
        axis = _position(pair[0], len(shape), "an axis")
        state = str(_position(pair[1], shape[axis], f"an index on axis {axis}"))
        if (earlier := findings.setdefault(names[axis], state)) != state:
            raise ImpossibleEvidence({names[axis]: f"{earlier} and {state}"})
    return findings


def _position(value: object, length: int, what: str) -> int:
    if not isinstance(value, Integral) or not 0 <= int(value) < length:
        raise AbduceError(f"{what} must be a whole number from 0 to {length - 1}, not {value!r}")
    return int(value)
