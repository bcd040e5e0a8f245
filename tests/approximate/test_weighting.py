"""Likelihood weighting."""

import math
import pickle

import numpy as np
import pytest

import abduce
from abduce import AbduceError, AbduceWarning, FactorGraph, Network, NoisyMax, Variable
from abduce.inference.approximate import weighting
from abduce.inference.approximate.weighting import LikelihoodWeighting

from support.enumeration import joint_over, joint_weights
from support.models import YES_NO, chain, random_findings, random_network, random_rows, star


def assert_near_enumeration(network, findings, targets=None):
    total = joint_weights(network, findings).sum()
    if total == 0:
        with pytest.raises(AbduceError, match="no sample out of 100,000 fits the findings"):
            LikelihoodWeighting(network).marginals(findings, targets)
        return
    posterior = LikelihoodWeighting(network).marginals(findings, targets)
    leeway = 5 / math.sqrt(posterior.effective_sample_size)
    assert posterior.log_evidence == pytest.approx(math.log(total), abs=leeway)
    for name, marginal in posterior.items():
        expected = joint_over(network, [name], findings) / total
        errors = np.array(list(posterior.standard_errors[name].values()))
        assert (np.abs(np.asarray(marginal) - expected) <= 5 * errors + 1e-4).all()
        assert not np.asarray(marginal)[expected == 0].any()


@pytest.mark.parametrize("seed", range(60))
def test_estimates_are_within_their_errors_of_enumeration(seed):
    network = random_network(seed)
    targets = list(network.variables)[::-2] if seed % 2 else None
    assert_near_enumeration(network, random_findings(network, seed), targets)


@pytest.mark.parametrize("finding", ["none", "mild", "grave", {"none", "grave"}])
def test_a_finding_on_a_noisy_max(finding):
    rng = np.random.default_rng(1)
    causes = [Variable(name, YES_NO, table=[0.6, 0.4]) for name in "abc"]
    rows = {name: random_rows(rng, (2, 3), zeros=0) for name in "abc"}
    table = NoisyMax(rows, leak=[0.1, 0.8, 0.1], order=["none", "mild", "grave"])
    effect = Variable("effect", ["grave", "none", "mild"], list("abc"), table)
    assert_near_enumeration(Network([*causes, effect]), {"effect": finding})


def test_standard_errors_match_the_spread_between_seeds():
    network = abduce.example("wet-grass")
    runs = [
        LikelihoodWeighting(network, 2000, seed).marginals({"holmes": 1}) for seed in range(400)
    ]
    spread = np.std([run["rain"]["yes"] for run in runs])
    assert runs[0].standard_errors["rain"]["yes"] == pytest.approx(spread, rel=0.15)
    worth = 2000 * 0.272**2 / (0.2 + 0.08 * 0.9**2)
    assert np.mean([run.effective_sample_size for run in runs]) == pytest.approx(worth, rel=0.01)


def test_tiny_weights_do_not_underflow():
    findings = {f"t{i}": i >= 500 for i in range(1001)}
    posterior = LikelihoodWeighting(star(1001), 20_000).marginals(findings, "cause")
    assert posterior["cause"]["yes"] == pytest.approx(0.99, abs=0.001)
    assert posterior.log_evidence == pytest.approx(math.log(0.5) + 500 * math.log(0.0099), abs=0.05)


def test_the_seed_alone_decides_the_result(monkeypatch):
    def result(seed, threads):
        monkeypatch.setattr(weighting, "thread_count", lambda: threads)
        return LikelihoodWeighting(chain(4), 1_100_000, seed).marginals({"x3": "no"}).to_dict()

    assert result(0, threads=1) == result(0, threads=3) != result(1, threads=1)


def test_the_result_says_that_it_is_an_estimate():
    method = pickle.loads(pickle.dumps(LikelihoodWeighting(chain(2), samples=500)))
    posterior = pickle.loads(pickle.dumps(method.marginals()))
    assert repr(posterior).startswith("Approximate posterior from 500 weighted samples (worth 500)")
    report = posterior.to_dict()
    assert (report["exact"], report["effective_sample_size"], report["log_evidence"]) == (
        False,
        500,
        0,
    )
    assert method.marginals(targets=[]) == {}


def test_uneven_weights_bring_a_warning():
    findings = {f"x{i}": i % 4 == 0 for i in range(0, 400, 2)}
    with pytest.warns(AbduceWarning, match="so uneven"):
        LikelihoodWeighting(chain(400), 1000).marginals(findings)


def test_bad_input_is_refused():
    with pytest.raises(AbduceError, match="samples must be a whole number"):
        LikelihoodWeighting(chain(2), samples=0)
    with pytest.raises(AbduceError, match="needs a Bayesian network"):
        LikelihoodWeighting(FactorGraph(chain(2)))
    with pytest.raises(abduce.ImpossibleEvidence):
        LikelihoodWeighting(chain(2)).marginals({"x0": [0, 0]})
