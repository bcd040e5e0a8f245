"""Forward sampling."""

import numpy as np
import polars as pl
import pytest

from abduce import AbduceError, FactorGraph, Network, NoisyMax, TooCostly, Variable
from abduce.inference.sampling import frames, sample, sample_batches

from support.enumeration import joint_weights
from support.models import YES_NO, chain, random_network, random_rows


def assert_drawn_from(frame, network):
    """Every combination of states is about as common as it should be, impossible ones absent."""
    joint = joint_weights(network)
    codes = [frame[name].to_physical().to_numpy() for name in network.variables]
    counts = np.bincount(np.ravel_multi_index(codes, joint.shape), minlength=joint.size)
    expected = joint.ravel() * frame.height
    assert not counts[expected == 0].any()
    assert (np.abs(counts - expected) <= 5 * np.sqrt(expected) + 4).all()


@pytest.mark.parametrize("seed", range(40))
def test_cases_follow_the_joint_distribution(seed):
    network = random_network(seed)
    frame = sample(network, 50_000, seed)
    assert frame.schema == {name: pl.Enum(network.states(name)) for name in network.variables}
    assert frame.columns == list(network.variables)
    assert_drawn_from(frame, network)


@pytest.mark.parametrize("size", [24, 25, 255, 256, 257, 70_000])
def test_any_number_of_states(size):
    rows = random_rows(np.random.default_rng(size), (2, size), zeros=0.5)
    network = Network(
        [Variable("a", YES_NO, table=[0.3, 0.7]), Variable("b", range(size), ["a"], rows)]
    )
    assert_drawn_from(sample(network, 100_000), network)


def test_a_noisy_max_follows_its_full_table():
    rng = np.random.default_rng(0)
    causes = {"b": random_rows(rng, (2, 3)), "a": random_rows(rng, (2, 3))}
    table = NoisyMax(causes, leak=[0.1, 0.8, 0.1], order=["none", "mild", "grave"])
    roots = [Variable("a", YES_NO, table=[0.4, 0.6]), Variable("b", YES_NO, table=[0.7, 0.3])]
    network = Network([*roots, Variable("effect", ["grave", "none", "mild"], ["a", "b"], table)])
    assert_drawn_from(sample(network, 100_000), network)


def test_a_noisy_or_needs_no_full_table():
    causes = [Variable(f"c{i}", YES_NO, table=[0.9, 0.1]) for i in range(200)]
    names = [cause.name for cause in causes]
    effect = Variable("effect", YES_NO, names, NoisyMax(dict.fromkeys(names, 0.05), leak=0.1))
    spared = (sample(Network([*causes, effect]), 50_000)["effect"] == "no").mean()
    assert spared == pytest.approx(0.9 * 0.995**200, abs=0.01)


def test_rows_depend_on_the_seed_alone(monkeypatch):
    network = chain(5)
    whole = sample(network, 3000, seed=7)
    assert not whole.equals(sample(network, 3000, seed=8))
    assert whole.head(10).equals(sample(network, 10, seed=7))
    monkeypatch.setattr(frames, "_BYTES_A_BATCH", 5 * 1100)
    monkeypatch.setattr(frames, "_BYTES_A_TASK", 5 * 300)
    monkeypatch.setattr(frames, "thread_count", lambda: 3)
    batches = list(sample_batches(network, 3000, seed=7))
    assert [batch.height for batch in batches] == [1100, 1100, 800]
    assert pl.concat(batches).equals(whole)


def test_no_cases_still_have_columns():
    [batch] = sample_batches(chain(2), 0)
    assert batch.shape == sample(chain(2), 0).shape == (0, 2)


@pytest.mark.parametrize("draw", [sample, sample_batches])
@pytest.mark.parametrize(
    ("model", "n", "seed", "message"),
    [
        (chain(2), -1, 0, "number of cases"),
        (chain(2), 2.5, 0, "number of cases"),
        (chain(2), 1, -1, "seed"),
        (chain(2), 1, "x", "seed"),
        (FactorGraph(chain(2)), 1, 0, "needs a Bayesian network"),
        (Network([Variable("a", YES_NO)]), 1, 0, "no table for a"),
    ],
)
def test_bad_input_is_refused_at_once(draw, model, n, seed, message):
    with pytest.raises(AbduceError, match=message):
        draw(model, n, seed)


def test_more_cases_than_fit_in_memory_can_only_be_streamed():
    with pytest.raises(TooCostly, match="memory limit"):
        sample(chain(2), 10**18)
    assert next(sample_batches(chain(2), 10**18)).head(5).equals(sample(chain(2), 5))
