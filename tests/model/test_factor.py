"""Factors and their operations."""

import math
import pickle
from functools import reduce

import numpy as np
import pytest

from abduce import AbduceError, Factor

from support.models import YES_NO

SIZES = {"a": 2, "b": 3, "c": 1, "d": 4, "e": 5}


def random_factor(rng, names, sizes=SIZES):
    values = rng.random([sizes[name] for name in names])
    return Factor({name: range(sizes[name]) for name in names}, values)


def test_the_operations_match_numpy():
    rng = np.random.default_rng(0)
    left, right = random_factor(rng, "dab"), random_factor(rng, "bced")
    whole = left.values.transpose(1, 2, 0)[:, :, None, :, None] * right.values.transpose(0, 1, 3, 2)
    product = (left * right).transpose(*"abcde")
    np.testing.assert_allclose(product.values, whole)
    np.testing.assert_allclose(product.sum_out("d", "a").values, whole.sum((0, 3)))
    np.testing.assert_allclose(product.max_out("b").values, whole.max(1))
    np.testing.assert_allclose(product.restrict({"d": "2", "z": 0}).values, whole[:, :, :, 2])
    np.testing.assert_allclose(product.normalise().values, whole / whole.sum())
    np.testing.assert_allclose(product.normalise("b").values, whole / whole.sum(1, keepdims=True))
    assert product.log_total == pytest.approx(math.log(whole.sum()))


@pytest.mark.parametrize("sizes", [SIZES, dict.fromkeys(SIZES, 12)])
@pytest.mark.parametrize("summed", ["", "b", "ae", "bdb", "abcde"])
def test_contracting_is_multiplying_then_summing(sizes, summed):
    rng = np.random.default_rng(1)
    left, right = random_factor(rng, "dab", sizes), random_factor(rng, "bced", sizes)
    kept = "".join(name for name in "dabce" if name not in summed)
    contracted = left.contract(right, *summed)
    assert contracted.variables == tuple(kept)
    expected = np.einsum(f"dab,bced->{kept}", left.values, right.values)
    np.testing.assert_allclose(contracted.values, expected)


def test_more_axes_than_letters():
    wide = Factor({f"v{i}": ["only"] for i in range(60)}, np.full([1] * 60, 2.0))
    assert wide.contract(Factor({"a": YES_NO}, [1, 3]), "a").values.item() == 8


def test_entries_far_apart_survive():
    up, down = Factor({"a": YES_NO}, [1e-200, 1e200]), Factor({"a": YES_NO}, [1e200, 2e-200])
    lopsided = reduce(Factor.multiply, [up] * 10)
    assert lopsided.log_values == pytest.approx(np.array([-2000, 2000]) * math.log(10))
    assert lopsided.log_total == pytest.approx(2000 * math.log(10))
    assert lopsided.contract(reduce(Factor.multiply, [down] * 10), "a").values == pytest.approx(
        1025
    )


def test_zeros():
    factor = Factor({"a": YES_NO, "b": YES_NO}, [[0, 0], [1, 3]])
    assert factor.normalise("b").values.tolist() == [[0, 0], [0.25, 0.75]]
    assert factor.restrict({"a": "no"}).log_total == -math.inf
    with pytest.raises(AbduceError, match="zero everywhere"):
        factor.restrict({"a": "no"}).normalise()


def test_a_factor_is_a_value():
    given = np.array([1.0, 2.0])
    factor = pickle.loads(pickle.dumps(Factor({"a": YES_NO}, given)))
    given[0] = 5
    assert factor.values.tolist() == [1, 2]
    with pytest.raises(ValueError, match="read-only"):
        factor.values[0] = 5


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (lambda f: f.sum_out("rian"), "did you mean 'rain'"),
        (lambda f: f.contract(f, "rian"), "did you mean 'rain'"),
        (lambda f: f.restrict({"rain": "yse"}), "did you mean 'yes'"),
        (lambda f: f * Factor({"rain": ["yes", "no"]}, [1, 1]), "different states"),
        (lambda f: f.transpose(), "name each"),
        (lambda f: Factor({"rain": YES_NO}, [1, 2, 3]), "needs the shape"),
        (lambda f: Factor({"rain": YES_NO}, [1, math.nan]), "finite"),
    ],
)
def test_bad_input_is_refused(operation, message):
    with pytest.raises(AbduceError, match=message):
        operation(Factor({"rain": YES_NO}, [0.8, 0.2]))
