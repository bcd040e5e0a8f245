"""Variable elimination, on models and on plain arrays."""

from functools import partial

import numpy as np
import pytest

import abduce
from abduce import AbduceError, ImpossibleEvidence, Network, TooCostly, Variable
from abduce.inference.classic.arrays import variable_elimination
from abduce.inference.classic.elimination import VariableElimination
from abduce.planning.order import HEURISTICS

from support.enumeration import assert_matches_enumeration, joint_over
from support.models import YES_NO, chain, random_factor_graph, random_findings, random_network, star
from support.shared import DATA, needs_shared, read_key


@pytest.mark.parametrize("order", [*HEURISTICS, "listed"])
@pytest.mark.parametrize("random_model", [random_network, random_factor_graph])
def test_random_models_match_enumeration(random_model, order):
    for seed in range(120):
        model = random_model(seed)
        names = np.random.default_rng(seed).permutation(list(model.variables)).tolist()
        solver = VariableElimination(model, names[seed % 3 :] if order == "listed" else order)
        findings = random_findings(model, seed)
        for targets in (None, names[:1], names[-2:], []):
            query = partial(solver.marginals, findings, targets)
            assert_matches_enumeration(query, model, findings, targets)


@pytest.mark.parametrize("random_model", [random_network, random_factor_graph])
def test_joints_match_enumeration(random_model):
    for seed in range(150):
        model = random_model(seed)
        names, findings = list(model.variables)[::-2], random_findings(model, seed)
        expected = joint_over(model, names, findings)
        if not expected.any():
            with pytest.raises(ImpossibleEvidence):
                VariableElimination(model).joint(names, findings)
            continue
        joint = VariableElimination(model).joint(names, findings)
        assert joint.variables == tuple(names)
        np.testing.assert_allclose(joint.values, expected / expected.sum(), rtol=1e-11)


@needs_shared
@pytest.mark.parametrize("name", ["asia", "alarm", "hepar2", "win95pts", "andes", "pigs"])
def test_the_answer_keys(name):
    solver = VariableElimination(abduce.load(DATA / "networks" / f"{name}.bif.gz"))
    for case in read_key(f"networks/{name}.answers.json.gz")[:3]:
        for targets in (list(case["marginals"]), list(case["marginals"])[:1]):
            posterior = solver.marginals(case["evidence"], targets)
            assert posterior.log_evidence == pytest.approx(case["log_evidence"], abs=1e-9)
            for target, marginal in posterior.items():
                assert list(marginal.values()) == pytest.approx(case["marginals"][target], abs=1e-9)


@needs_shared
def test_impossible_findings_in_asia():
    solver = VariableElimination(abduce.load(DATA / "networks" / "asia.bif.gz"))
    with pytest.raises(ImpossibleEvidence, match="either=yes, lung=no, tub=no"):
        solver.marginals({"either": "yes", "lung": "no", "tub": "no"}, "bronc")


def test_two_copies_of_a_bit_and_their_sum():
    network = Network(
        [
            Variable("bit", [0, 1], table=[0.5, 0.5]),
            *(Variable(name, [0, 1], ["bit"], np.eye(2)) for name in "ab"),
            Variable("sum", [0, 1, 2], ["a", "b"], np.eye(3)[[0, 1, 1, 2]]),
        ]
    )
    assert list(VariableElimination(network).marginals()["sum"].values()) == [0.5, 0, 0.5]


def test_the_likeliest_sets_of_coffee_faults():
    faults = ["he", "fp", "fc", "wr", "gs", "dp", "fh"]
    joint = VariableElimination(abduce.example("coffee")).joint(faults, {"ta": "no"}).values.ravel()
    best = np.argsort(-joint)[:3]
    assert best.tolist() == [0b0100000, 0, 0b0001000]
    assert joint[best] == pytest.approx([0.32639956, 0.18847361, 0.13406036], abs=1e-8)


def test_the_trace_shows_what_was_pruned_and_each_step():
    solver = VariableElimination(chain(8), order=["x4", "x0", "x3", "x1", "x5", "x7"])
    trace = solver.trace({"x2": "yes"}, "x5")
    assert trace.barren == ("x6", "x7")
    assert trace.separated == ("x0", "x1")
    assert trace.steps == (
        ("x4", ("x4", "x3", "x5"), 8),
        ("x0", ("x0", "x1"), 4),
        ("x3", ("x3", "x5"), 4),
        ("x1", ("x1",), 2),
    )
    assert trace.posterior.log_evidence == pytest.approx(np.log(0.5))


def test_separated_variables_are_those_that_the_arrows_separate():
    for seed in range(100):
        network = random_network(seed)
        if any(len(variable.states) == 1 for variable in network.variables.values()):
            continue
        target, *others = network.variables
        prior = VariableElimination(network).joint(others[::2]).values
        codes = np.unravel_index(prior.argmax(), prior.shape)
        findings = {name: f"s{code}" for name, code in zip(others[::2], codes, strict=True)}
        trace = VariableElimination(network).trace(findings, target)
        for name in trace.separated:
            assert network.d_separated(target, name, findings)


def test_a_costly_order_is_refused_before_it_allocates():
    network = star(2000)
    findings = {f"t{i}": [0.4, 0.6] for i in range(2000)}
    with pytest.raises(TooCostly, match="over 2,001 variables"):
        VariableElimination(network, order=["cause"]).marginals(findings, "t0")
    with pytest.raises(TooCostly, match="limit of 1 MB"):
        VariableElimination(network, memory="1MB").joint([f"t{i}" for i in range(20)])


def test_one_state_variables_use_no_axes():
    parents = [Variable(f"p{i}", ["only"], table=[1]) for i in range(100)]
    names = [parent.name for parent in parents]
    children = [Variable(f"c{i}", YES_NO, names[i::2], [[0.3, 0.7]]) for i in range(2)]
    posterior = VariableElimination(Network(parents + children)).marginals({"c0": "no"})
    assert posterior["c1"]["yes"] == pytest.approx(0.7)


def test_an_unknown_order_is_refused():
    with pytest.raises(AbduceError, match="did you mean 'min-fill'"):
        VariableElimination(chain(2), "minfill")
    with pytest.raises(AbduceError, match="no variable 'y'"):
        VariableElimination(chain(2), ["y"])


def burglary_arrays(quake=0.002, mary_hears=2):
    def array(chances, *axes):
        rows = np.stack([1 - np.array(chances), chances], axis=-1)
        return rows.reshape([2 if axis in axes else 1 for axis in range(5)])

    alarm = array([[0.01, 0.7], [0.01, 0.7]], 0, 1, 2)
    calls = [array([0.05, 0.9], 2, 3), array([0.01, 0.7], mary_hears, 4)]
    return [array(0.001, 0), array(quake, 1), alarm, *calls]


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        (burglary_arrays(), [0.05523129, 0.001, 0.11512701]),
        (burglary_arrays(0.001, mary_hears=3), [0.00896303, 0.001, 0.01091620]),
    ],
)
def test_burglary_on_plain_arrays(factors, expected):
    before = [factor.copy() for factor in factors]
    answers = [
        variable_elimination(factors, [0, 2, 3], [(4, 1)]),
        variable_elimination(factors, [3, 2, 1], [(4, 1)]),
        variable_elimination(factors, [0, 2, 3, 4], [(4, 1), (3, 1)]),
    ]
    assert [answer.flat[1] for answer in answers] == pytest.approx(expected, abs=1e-8)
    assert answers[2].shape == (1, 2, 1, 1, 1)
    np.testing.assert_array_equal(
        np.hstack([*map(np.ravel, factors)]), np.hstack([*map(np.ravel, before)])
    )
    assert all(array.flags.writeable for array in (*factors, *answers))


def test_plain_arrays_give_a_joint_or_nothing():
    factors = burglary_arrays()
    whole = np.prod(np.broadcast_arrays(*factors), axis=0)[..., 1:].sum((0, 2), keepdims=True)
    np.testing.assert_allclose(variable_elimination(factors, [2, 0], [(4, 1)]), whole / whole.sum())
    assert variable_elimination(factors, range(5), []).tolist() == [[[[[1.0]]]]]


@pytest.mark.parametrize(
    ("factors", "order", "evidence", "message"),
    [
        ([], [], [], "one factor or more"),
        ([[1, 2], [[1, 2]]], [], [], "same number of axes"),
        ([[1, 2], [1, 2, 3]], [], [], "different lengths"),
        ([[1, 2], [1, -2]], [], [], "factor 1: .* not negative"),
        ([["a"]], [], [], "only numbers"),
        ([[1, 2]], [1], [], "an axis must be .* 0 to 0"),
        ([[1, 2]], [], [(0, 2)], "an index on axis 0"),
        ([[1, 2]], [], [0, 1], "pairs"),
        ([[1, 2]], [], [(0, 0), (0, 1)], "impossible"),
        ([[1, 0]], [], [(0, 1)], "impossible under the model: axis 0=1"),
    ],
)
def test_bad_arrays_are_refused(factors, order, evidence, message):
    with pytest.raises(AbduceError, match=message):
        variable_elimination(factors, order, evidence)
