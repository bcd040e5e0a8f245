"""Awkward cases that an approximate method must still get about right."""

import math

import pytest

from abduce import Network, Variable
from abduce.inference.approximate.loopy import LoopyPropagation
from abduce.inference.approximate.weighting import LikelihoodWeighting

from support.models import YES_NO, star


@pytest.fixture(params=[LoopyPropagation, LikelihoodWeighting])
def method(request):
    return request.param


def test_equal_factors_both_count(method):
    rows = [[0.85, 0.05, 0.1], [0.05, 0.85, 0.1]]
    network = star(2, accuracy=0.9).with_variables(Variable("d", range(3), ["cause"], rows))
    posterior = method(network).marginals({"t0": "no", "t1": "no", "d": "1"})
    assert posterior["cause"]["no"] == pytest.approx(0.826531, abs=0.005)


def test_the_order_of_the_findings_changes_nothing(method):
    solver, findings = method(star(3)), [("t0", "yes"), ("t1", [0.2, 0.7]), ("t2", "no")]
    forwards, backwards = solver.marginals(dict(findings)), solver.marginals(dict(findings[::-1]))
    assert forwards.to_dict() == backwards.to_dict()


def test_everything_observed(method):
    network = Network([Variable("a", YES_NO, table=[0.3, 0.7]), Variable("b", ["only"], table=[1])])
    posterior = method(network).marginals({"a": "no", "b": "only"})
    assert (posterior["a"]["no"], posterior["b"]["only"]) == (1, 1)
    assert posterior.log_evidence == pytest.approx(math.log(0.3))
