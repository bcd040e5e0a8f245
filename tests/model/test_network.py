import itertools
import pickle

import numpy as np
import pytest

import abduce
from abduce import AbduceError, Network, NoisyMax, Variable

from support.enumeration import joint_over
from support.models import YES_NO, chain, random_network

RAIN = Variable("rain", YES_NO, table=[0.8, 0.2])
WIND = Variable("wind", ["calm", "gale"], table=[0.5, 0.5])


def wet(table, **more):
    return Network([Variable("wet", YES_NO, ["wind", "rain"], table, **more), RAIN, WIND])


@pytest.mark.parametrize(
    "table",
    [
        [[0.9, 0.1], [0.2, 0.8], [1, 0], [0.4, 0.6]],
        {
            ("gale", True): {"yes": 0.6, "no": 0.4},
            ("calm", "no"): [0.9, 0.1],
            ("Gale", 0): [1, 0],
            ("calm", "yes"): [0.2, 0.8],
        },
        {"gale": {"no": [1, 0], "yes": [0.4, 0.6]}, "calm": {"no": [0.9, 0.1], "yes": [0.2, 0.8]}},
    ],
)
def test_ways_to_write_a_table(table):
    assert wet(table) == wet(np.array([[[0.9, 0.1], [0.2, 0.8]], [[1, 0], [0.4, 0.6]]]))


def test_rows_that_nearly_sum_to_one_are_renormalised():
    def table(row):
        return Network([Variable("a", range(len(row)), table=row)]).table("a").tolist()

    assert table([0.04, 0.04, 0.82, 0.10]) == [0.04, 0.04, 0.82, 0.10]
    assert table([0.333, 0.333, 0.333]) == pytest.approx([1 / 3] * 3, abs=1e-16)
    assert table([0.49, 0.49]) == [0.5, 0.5]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: wet([[1, 0], [-0.5, 1.5], [1, 0], [1, 0]]), "wind=calm, rain=yes holds -0.5"),
        (lambda: wet([[1, 0], [1, 0], [0.5, 0.4], [1, 0]]), "wind=gale, rain=no sums to 0.9"),
        (lambda: wet([[1, 0], [1, 0], [1, 0], [np.nan, 1]]), "holds nan"),
        (lambda: wet([[1, 1, 1, 1], [0, 0, 0, 0]]), "needs 4 rows of 2 numbers"),
        (lambda: wet({("calm", "no"): [1, 0]}), "wind=calm, rain=yes is missing"),
        (lambda: wet({("clam", "no"): [1, 0]}), "did you mean 'calm'"),
        (lambda: wet({"calm": [1, 0]}), "one state of each of wind, rain"),
        (lambda: wet([[0.5, 0.5]] * 4, deterministic=True), "declared deterministic"),
        (lambda: wet(NoisyMax({"rain": 0.9})), "no parameters for the cause wind"),
        (lambda: wet(NoisyMax({"rain": 0.9, "wind": 0.1})), "wind is not a yes/no variable"),
        (lambda: Network([Variable("a", YES_NO, ["rian"]), RAIN]), "did you mean 'rain'"),
        (lambda: Network([RAIN, RAIN]), "defined twice"),
        (lambda: Variable("a", ["x", "x"]), "state 'x' is listed twice"),
        (lambda: Variable("a", "yes no"), "states must be a list"),
        (lambda: Variable("a", YES_NO, role="falt"), "did you mean 'fault'"),
        (lambda: Variable("a", ["ok", "worn"], role="fault"), "which of its states are faulty"),
        (lambda: Variable("a", YES_NO, repair_cost=-1), "a cost must be"),
        (
            lambda: Network(Variable(a, YES_NO, [b]) for a, b in ("ac", "ba", "cb")),
            "cycle: a -> b -> c -> a",
        ),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises(AbduceError, match=message):
        build()


def test_a_network_cannot_be_changed_even_after_pickling():
    rows = np.array([0.8, 0.2])
    network = Network([Variable("rain", YES_NO, table=rows)])
    rows[0] = 0
    for copy in (network, pickle.loads(pickle.dumps(network))):
        assert copy.table("rain").tolist() == [0.8, 0.2]
        with pytest.raises(ValueError, match="read-only"):
            copy.table("rain")[0] = 1
        with pytest.raises(TypeError):
            copy.variables["snow"] = RAIN
        with pytest.raises(AttributeError):
            copy.variables["rain"].label = "Rain"


def test_editing_and_intervening_make_new_networks():
    grass = abduce.example("wet-grass")
    assert grass.edit("rain", repair_cost=3).variables["rain"].repair_cost == 3
    watered = grass.do({"holmes": True})
    assert (watered.parents("holmes"), watered.table("holmes").tolist()) == ((), [0, 1])
    assert grass == abduce.example("wet-grass")


def test_noisy_or():
    table = wet(NoisyMax({"rain": 0.9, "wind": {"gale": 0.5}}, leak=0.2)).table("wet")
    np.testing.assert_allclose(table[..., 0], [[0.8, 0.08], [0.4, 0.04]])


def test_d_separation_is_independence():
    separated = 0
    for seed in range(30):
        shape = random_network(seed, most_variables=6)
        rng = np.random.default_rng(seed)
        network = Network(
            Variable(name, YES_NO, v.parents, rng.dirichlet([1, 1], [2] * len(v.parents)))
            for name, v in shape.variables.items()
        )
        for a, b in itertools.combinations(network.variables, 2):
            given = [
                name for name in network.variables if name not in (a, b) and rng.random() < 0.4
            ]
            joint = joint_over(network, [a, b, *given])
            independent = np.allclose(
                joint[0, 0] * joint[1, 1], joint[0, 1] * joint[1, 0], 1e-11, 0
            )
            assert network.d_separated(a, b, given) == independent
            if b not in (blanket := network.markov_blanket(a)):
                assert network.d_separated(a, b, blanket)
            separated += independent
    assert separated > 20


def test_printing():
    assert repr(Network([RAIN, Variable("wet", YES_NO, ["rain"], label="Wet\x1b[2J")], "lawn")) == (
        "Network 'lawn': 2 variables, 1 edge\n"
        "  variable  states   parents  label\n"
        "  rain      no, yes\n"
        "  wet       no, yes  rain     Wet\\x1b[2J"
    )
    assert repr(chain(100)).endswith("... and 40 more")
