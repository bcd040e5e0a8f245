"""Each way to run a step, against `einsum`."""

import numpy as np
import pytest

from abduce.execution.dense import contraction, large_steps
from abduce.execution.dense.buffers import Buffers
from abduce.execution.tensor import Tensor
from abduce.model.wide import Wide


def random_steps(count):
    for seed in range(count):
        rng = np.random.default_rng(seed)
        sizes = rng.integers(1, 5, size=11)
        left, right = (rng.permutation(11)[: rng.integers(12)].tolist() for _ in range(2))
        scope = tuple(v for v in sorted({*left, *right}) if rng.random() < (0.2, 0.8)[seed % 2])
        arrays = [rng.random(sizes[s]) * (rng.random(sizes[s]) < 0.6) for s in (left, right)]
        yield Tensor.of(tuple(left), arrays[0]), Tensor.of(tuple(right), arrays[1]), scope


def by_einsum(left, right, scope):
    return np.einsum(left.entries.floats(), left.scope, right.entries.floats(), right.scope, scope)


def test_kernels_and_matmul(monkeypatch):
    monkeypatch.setattr(large_steps, "_TERMS_A_TASK", 2**9)
    monkeypatch.setattr(large_steps, "_BLOCK_TERMS", 2**5)
    step = large_steps.LargeSteps({v: v for v in range(11)}, 2, Buffers())
    for left, right, scope in random_steps(200):
        expected = by_einsum(left, right, scope)
        np.testing.assert_allclose(step(left, right, scope), expected, rtol=1e-12)
        np.testing.assert_allclose(contraction.by_matmul(left, right, scope), expected, rtol=1e-12)


@pytest.mark.parametrize("maximised", [frozenset(), frozenset({0, 3, 4, 9})])
def test_pieces_with_an_exponent_for_each_entry(monkeypatch, maximised):
    monkeypatch.setattr(contraction, "_PIECE_TERMS", 2**9)
    for left, right, scope in random_steps(40):
        wide = Wide(*np.frexp(left.entries.mantissa), -1, 0) if left.scope else left.entries
        found = contraction.Contractor(maximised)(Tensor(left.scope, wide), right, scope)
        maxima = tuple(maximised.intersection(left.scope + right.scope).difference(scope))
        sums = by_einsum(left, right, maxima + scope)
        expected = np.max(sums, axis=tuple(range(len(maxima))))
        np.testing.assert_allclose(found.entries.floats(), expected, rtol=1e-12)
