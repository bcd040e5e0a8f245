import json
import pickle
from functools import cache

import numpy as np
import pytest

from abduce import (
    AbduceError,
    Engine,
    Network,
    NoisyMax,
    TooCostly,
    Variable,
    diagnose,
    example,
    load,
)
from abduce.diagnosis.case import Case
from abduce.diagnosis.repair import belief, plan_repairs

from support.models import YES_NO, random_network
from support.shared import DATA, needs_shared

COFFEE = Engine(example("coffee"))
BAD_COFFEE = Case().observe("ta", "no")
BROKEN = (("s", "yes"),)


def plan_for(rules, history):
    case = Case()
    for name, state in history:
        case = case.repair(name) if state is None else case.observe(name, state)
    return plan_repairs(
        Engine(rules.network), case, {rules.symptom: rules.complaint}, rules.service_cost
    )


def action_of(step):
    return None if step.action == "service" else (step.action == "repair", step.variable)


def following(rules, start):
    """The policy of following the plan, and asking again where it stops short."""

    @cache
    def step(history):
        planned = None if history == start else step(history[:-1]).after(history[-1][1])
        return planned or plan_for(rules, history).next

    return lambda history: action_of(step(history))


def true_figures(rules, history, step):
    """The plan's expected cost, and the chances of service, a cure, and a cure with a fault."""
    assert (step.action == "done") == rules.is_over(history)
    if step.action == "service":
        return np.array([rules.service_cost, 1, 0, 0])
    if step.action == "done":
        sound = weights = rules.weights(history)
        for fault in rules.faults:
            sound = sound * rules.only(fault, rules.sound(fault))
        return np.array([0, 0, 1, 1 - sound.sum() / weights.sum()])
    figures = np.array([rules.prices(history)[action_of(step)], 0.0, 0, 0])
    for after, chance in rules.sequels(history, *action_of(step)):
        figures += chance * true_figures(rules, after, step.after(after[-1][1]))
    return figures


def assert_true_to_the_rules(rules, history):
    plan = plan_for(rules, history)
    assert plan.exact
    cost, service, cured, remains = true_figures(rules, history, plan.next)
    assert (plan.expected_cost, plan.service_chance) == pytest.approx((cost, service))
    assert plan.fault_remains == (pytest.approx(remains / cured, abs=1e-12) if cured else None)
    return plan


def test_within_five_percent_of_the_optimal_policy(random_job):
    simulated, optimal = [], []
    for seed in range(12):
        rules = random_job(seed, tests=2 if seed < 3 else 1)
        optimal.append(rules.optimum(BROKEN))
        assert assert_true_to_the_rules(rules, BROKEN).expected_cost >= optimal[-1] - 1e-9
        simulated.append(rules.simulate(BROKEN, following(rules, BROKEN), 600, seed).mean())
    assert np.mean(np.divide(simulated, optimal)) == pytest.approx(1, abs=0.05)


def test_asking_again_at_every_step_is_as_good(random_job):
    ratios = []
    for seed in range(20, 24):
        rules = random_job(seed, tests=1)
        policy = cache(lambda history, rules=rules: action_of(plan_for(rules, history).next))
        ratios.append(rules.simulate(BROKEN, policy, 1000, seed).mean() / rules.optimum(BROKEN))
    assert np.mean(ratios) == pytest.approx(1, abs=0.05)


def test_coffee_costs_less_than_replacing_the_likeliest_fault_first(Rules):  # noqa: N803
    rules, start = Rules(COFFEE.model, ("ta", "no"), 150), (("ta", "no"),)

    @cache
    def likeliest_first(history):
        if "ta" not in rules.known(history):
            return False, "ta"
        weights = rules.weights(history)
        left = [fault for fault in rules.faults if (fault, None) not in history]
        best = max(left, key=lambda f: (weights * rules.only(f, "yes")).sum(), default=None)
        return best and (True, best)

    ours = rules.simulate(start, following(rules, start), 2000, 0)
    assert ours.mean() < 0.7 * rules.simulate(start, likeliest_first, 2000, 0).mean()
    plan = plan_for(rules, start)
    assert plan.exact
    assert ours.mean() == pytest.approx(plan.expected_cost, abs=3 * ours.std() / len(ours) ** 0.5)


@pytest.mark.parametrize("seed", range(40))
def test_the_figures_are_true_of_awkward_models_in_the_middle_of_a_job(seed, Rules):  # noqa: N803
    """There are zeros, faults with parents, tests with children, and free checks."""
    rng = np.random.default_rng(seed)
    for attempt in range(1000):
        network = random_network(1000 * seed + attempt, most_variables=6)
        symptom = network.topological_order[-1 - seed % 2 * (len(network.variables) > 1)]
        causes = [
            n for n in sorted({symptom, *network.ancestors(symptom)}) if len(network.states(n)) > 1
        ]
        if symptom in causes and len(causes) > 2:
            break
    faults = rng.choice([name for name in causes if name != symptom], 2, replace=False).tolist()
    for name, variable in network.variables.items():
        roles = {"role": "test", "observe_cost": rng.choice([0, 0.5])}
        if name in faults:
            roles |= {"role": "fault", "faulty": variable.states[:1], "repair_cost": 3}
        network = network.edit(name, **roles)
    seen = Engine(network).sample(1, seed=seed)[symptom][0]
    rules, history = Rules(network, (symptom, seen), 30), ((symptom, seen),)
    assert_true_to_the_rules(rules, history)
    for fault in faults:
        history += ((fault, None),)
        assert_true_to_the_rules(rules, history)


def two_faults(**test):
    """Either of two faults, each there half of the time, surely shows as s=yes."""
    faults = [
        Variable(name, YES_NO, table=[0.5, 0.5], role="fault", repair_cost=cost)
        for name, cost in (("a", 10), ("b", 20))
    ]
    symptom = Variable("s", YES_NO, ["a", "b"], NoisyMax({"a": 1, "b": 1}), role="test")
    probe = Variable("t", YES_NO, ["b"], **{"table": np.eye(2), "role": "test"} | test)
    return Engine(Network([*faults, symptom, probe]))


def test_two_faults_both_get_fixed():
    plan = plan_repairs(two_faults(), Case().observe("s", "yes").skip("t"), "s", 100)
    assert [step.variable for step in plan.sequence] == ["a", "s", "b", "s"]
    assert plan.expected_cost == pytest.approx(11 + 2 / 3 * 21)
    assert (plan.service_chance, plan.fault_remains) == (0, 0)


@pytest.mark.parametrize(
    ("test", "is_advised"),
    [
        ({"observe_cost": 3.6}, True),
        ({"observe_cost": 3.7}, False),
        ({"observe_cost": 0, "table": [[0.3, 0.7], [0.3, 0.7]]}, False),
        ({"observe_cost": 0, "table": [[0.5, 0.5], [0.49, 0.51]]}, False),
    ],
)
def test_a_test_is_advised_only_if_it_lowers_the_cost(test, is_advised):
    """With b known, a alone costs 11, and b costs 21 and half of the time 11 more."""
    engine, case = two_faults(**test), Case().observe("s", "yes")
    plan = plan_repairs(engine, case, "s", 100)
    saving = 25 - (11 / 3 + 2 / 3 * (21 + 11 / 2))
    assert (plan.next.variable == "t") == is_advised
    assert plan.expected_cost == pytest.approx(25 - is_advised * (saving - test["observe_cost"]))


def test_cheap_service_is_called_at_once_and_a_declined_repair_is_avoided():
    assert plan_repairs(COFFEE, BAD_COFFEE, "ta", 0.5).next.action == "service"
    plan = plan_repairs(two_faults(), Case().observe("s", "yes").decline("b").skip("t"), "s", 100)
    assert (plan.expected_cost, plan.service_chance) == pytest.approx((11 + 200 / 3, 2 / 3))


def test_a_cured_machine_may_keep_a_fault(Rules):  # noqa: N803
    history = (("ta", "no"), ("he", None), ("ta", "yes"))
    plan = assert_true_to_the_rules(Rules(COFFEE.model, ("ta", "no"), 150), history)
    assert plan.next.action == "done"
    assert plan.fault_remains > 0.01


def test_a_plan_from_a_sample_says_so_and_is_near(monkeypatch):
    exact = plan_repairs(COFFEE, BAD_COFFEE, "ta", 150)
    monkeypatch.setattr(belief, "MOST_WORLDS", 1)
    plan = plan_repairs(COFFEE, BAD_COFFEE, "ta", 150)
    assert (plan.exact, plan.bounds) == (False, None)
    assert "estimated" in repr(plan)
    assert plan.expected_cost == pytest.approx(exact.expected_cost, rel=0.1)


def test_a_plan_that_stops_short_gives_bounds():
    plan = plan_repairs(COFFEE, BAD_COFFEE, "ta", 1e5)
    least, most = plan.bounds
    assert not plan.exact
    assert least < plan.expected_cost < most
    assert "estimated" in repr(plan)


def test_dozens_of_faults_and_a_hundred_tests():
    names = [f"f{number}" for number in range(36)]
    faults = [Variable(n, YES_NO, table=[0.99, 0.01], role="fault", repair_cost=50) for n in names]
    tests = [
        Variable(f"t{n}", YES_NO, [f], NoisyMax({f: 0.95}, 0.001), role="test")
        for n, f in enumerate(names * 3)
    ]
    symptom = Variable("s", YES_NO, names, NoisyMax(dict.fromkeys(names, 0.99)), role="test")
    engine, case = Engine(Network([*faults, *tests, symptom])), Case().observe("s", "yes")
    plan = plan_repairs(engine, case.observe("t7", "yes"), "s", 500)
    assert next(step.variable for step in plan.sequence if step.action == "repair") == "f7"
    assert not plan.exact


def test_the_memory_limit_holds():
    with pytest.raises(TooCostly, match="memory"):
        plan_repairs(Engine(COFFEE.model, memory="1MB"), BAD_COFFEE, "ta", 150)


def test_a_plan_is_plain_data_and_pickles():
    plan = plan_repairs(COFFEE, BAD_COFFEE.observe("fp", "yes"), "ta=no", 150)
    document = json.loads(json.dumps(plan.to_dict(), allow_nan=False))
    assert document == plan.to_dict() == pickle.loads(pickle.dumps(plan)).to_dict()
    assert document["sequence"][0]["variable"] == document["next"]["variable"] == "fp"


@pytest.mark.parametrize(
    ("symptom", "service_cost", "message"),
    [
        ("ta", None, "--service-cost"),
        ("ta", float("nan"), "must be a number"),
        ("me", 100, "which state of me"),
        ({"ta": {"no", "yes"}}, 100, "which state of ta"),
        ("ta=nope", 100, "the symptom: .*did you mean 'no'"),
        ("fp=yes", 100, "name a test"),
        (["ta"], 100, "one finding"),
    ],
)
def test_bad_options_are_refused(symptom, service_cost, message):
    with pytest.raises(AbduceError, match=message):
        plan_repairs(COFFEE, BAD_COFFEE, symptom, service_cost)


def test_a_model_without_repair_costs_is_told_how_to_give_them():
    engine = Engine(COFFEE.model.edit("dp", repair_cost=None))
    with pytest.raises(AbduceError, match="--repair-cost"):
        plan_repairs(engine, Case(), "hp=no", 100)


@needs_shared
@pytest.mark.parametrize(
    ("name", "symptom", "faults"),
    [
        (
            "alarm",
            {"BP": "LOW"},
            ["HYPOVOLEMIA", "LVFAILURE", "ANAPHYLAXIS"],
        ),
        (
            "win95pts",
            {"Problem1": "No_Output"},
            {"PrtOn": "No", "PrtPaper": "No_Paper", "PrtCbl": "Loose"},
        ),
    ],
)
def test_tests_do_not_make_a_plan_dearer_where_repairs_may_not_cure(name, symptom, faults):
    engine = Engine(load(DATA / "networks" / f"{name}.bif.gz"))
    prices = {"repair_costs": dict(zip(faults, [1, 2, 4], strict=True)), "service_cost": 50}
    with_tests, without = (
        diagnose(engine, symptom, faults=faults, tests=tests, symptom=symptom, **prices).repair_plan
        for tests in (None, [])
    )
    assert with_tests.expected_cost < 1.03 * without.expected_cost  # Both rest on samples.
