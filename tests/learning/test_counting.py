import numpy as np
import pytest

from abduce.learning.counting import TableCounts


def random_problem(seed, cases):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 3, 5, 40], size=9).tolist()
    scopes = [rng.permutation(9)[: rng.integers(1, 5)].tolist() for _ in range(20)]
    codes = np.array([rng.integers(size, size=cases) for size in sizes], np.int8)
    return sizes, scopes, codes, rng.random(cases)


@pytest.mark.parametrize("cases", [0, 3, 2048, 4099])
@pytest.mark.parametrize("weighted", [False, True])
def test_counts_match_numpy_and_add_up_over_batches(cases, weighted):
    sizes, scopes, codes, weights = random_problem(cases, cases)
    counts = TableCounts(sizes, scopes)
    for _ in range(2):
        counts.add(codes, weights if weighted else None)
    for scope, table in zip(scopes, counts.tables(), strict=True):
        expected = np.zeros([sizes[variable] for variable in scope])
        np.add.at(expected, tuple(codes[scope]), 2 * weights if weighted else 2)
        np.testing.assert_allclose(table, expected, rtol=1e-12)


def test_weighted_counts_are_identical_on_any_number_of_threads():
    sizes, scopes, codes, weights = random_problem(0, 400_000)
    results = []
    for threads in (1, 2, 3):
        counts = TableCounts(sizes, scopes)
        counts.add(codes, weights, threads)
        results.append([table.tobytes() for table in counts.tables()])
    assert results[0] == results[1] == results[2]
