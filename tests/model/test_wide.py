from fractions import Fraction

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from abduce.model.wide import Wide

entries = st.one_of(st.just(0.0), st.floats(5e-324, 1e308), st.floats(0.01, 1))
arrays = st.lists(entries, min_size=4, max_size=4).map(lambda values: np.reshape(values, (2, 2)))


def exactly(wide):
    exponents = np.broadcast_to(wide.exponent, wide.shape).ravel().tolist()
    pairs = zip(wide.mantissa.ravel().tolist(), exponents, strict=True)
    return np.reshape([m and Fraction(m) * Fraction(2) ** e for m, e in pairs], wide.shape)


def assert_close(wide, truth):
    for found, expected in zip(exactly(wide).flat, truth.flat, strict=True):
        assert abs(Fraction(found) - expected) <= expected / 10**14


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(arrays, min_size=1, max_size=6), arrays)
def test_arithmetic_agrees_with_fractions_over_the_whole_range(factors, addend):
    as_fractions = np.vectorize(Fraction, otypes=[object])
    product, truth = Wide.of(1.0), Fraction(1)
    for factor in factors:
        product, truth = product * Wide.of(factor), truth * as_fractions(factor)
    assert_close(product, truth)
    assert_close(product.sum(0), truth.sum(0))
    assert_close(product.max(1), truth.max(1))
    assert_close(product + Wide.of(addend), truth + as_fractions(addend))
    assert_close(product.normalised(), truth / (truth.sum() or 1))
