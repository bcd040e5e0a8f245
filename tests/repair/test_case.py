import pickle
import re
from pathlib import Path

import numpy as np
import pytest

from abduce import AbduceError, Engine, Network, NoisyMax, Variable, example
from abduce.diagnosis.case import Case
from abduce.diagnosis.repair import after_repairs

from support.models import YES_NO, random_network

SAVED = (
    Case()
    .observe("ta", "no")
    .skip("vp")
    .observe("hp", {"no": 0.25, "yes": 0.75})
    .observe("ls", {"yes"})
    .decline("fc")
    .repair("wr")
    .observe("ta", "no")
)


def test_cases_saved_in_format_1_always_open():
    assert Case.load(Path(__file__).with_name("saved_case.json")) == SAVED
    token = "WzEsWyJvIiwidGEiLCJubyJdLFsiciIsImZwIl1d"
    assert Case.from_token(token) == Case().observe("ta", "no").repair("fp")


@pytest.mark.parametrize("case", [Case(), SAVED, SAVED.observe('très "a=b"/&', "<5,\n")])
def test_round_trips(case, tmp_path):
    case.save(tmp_path / "case.json")
    assert Case.load(tmp_path / "case.json") == case
    assert re.fullmatch(r"[A-Za-z0-9_-]+", case.to_token())
    assert Case.from_token(case.to_token()) == case
    assert {pickle.loads(pickle.dumps(case))} == {case}
    assert case.repair("x").undo() == case


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a saved case"),
        ("[" * 100_000, "not a saved case"),
        ("[]", "needs the key 'format'"),
        ('{"format": 2, "new": 1}', "upgrade abduce"),
        ('{"format": 1, "event": []}', "did you mean 'events'"),
        ('{"format": 1, "events": [{"repared": "a"}]}', "event 1: .*did you mean 'repaired'"),
        ('{"format": 1, "events": [{"observed": "a"}]}', "needs a state"),
        ('{"format": 1, "events": [{"observed": "a", "state": {"x": -1}}]}', "likelihoods"),
        ('{"format": 1, "events": [{"skipped": "a", "repaired": "a"}]}', "one of the keys"),
    ],
    ids=range(9),
)
def test_bad_files_are_refused(text, message, tmp_path):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(AbduceError, match=f"bad.json: .*{message}"):
        Case.load(tmp_path / "bad.json")


def test_a_token_that_is_cut_short_is_refused():
    token = SAVED.to_token()
    for damaged in ["é", *(token[:end] for end in range(len(token) - 1))]:
        with pytest.raises(AbduceError, match="damaged"):
            Case.from_token(damaged)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (Case().repair("fp").repair("FP"), "event 2 .* repaired already"),
        (Case().repair("ta"), "role is not 'fault'"),
        (Case().observe("hp", "no").repair("wr").observe("hp", "no"), "observed already"),
        (Case().skip("vpp"), "did you mean 'vp'"),
    ],
)
def test_histories_against_the_rules_are_refused(case, message):
    with pytest.raises(AbduceError, match=message):
        after_repairs(Engine(example("coffee")), case)


def test_without_repairs_the_engine_is_reused():
    engine = Engine(example("coffee"))
    assert after_repairs(engine, Case().observe("TA", False).skip("vp")) == (engine, {"ta": "no"})


@pytest.mark.parametrize("seed", range(40))
def test_the_present_machine_matches_filtering_by_enumeration(seed, Rules):  # noqa: N803
    """Faults lie anywhere in these networks, downstream of each other too."""
    rng, network = np.random.default_rng(seed), random_network(seed)
    for name, variable in network.variables.items():
        roles = {"role": "test"}
        if len(variable.states) > 1 and rng.random() < 0.5:
            roles = {"role": "fault", "faulty": variable.states[:1], "repair_cost": 1}
        network = network.edit(name, **roles)
    rules, history, case = Rules(network, (None, None), 0), (), Case()
    while len(history) < 7 and (actions := list(rules.prices(history))):
        sequels = list(rules.sequels(history, *actions[rng.integers(len(actions))]))
        history, _ = sequels[rng.integers(len(sequels))]
        name, state = history[-1]
        case = case.repair(name) if state is None else case.observe(name, state)
    now, findings = after_repairs(Engine(network), case)
    posterior, weights = now.marginals(findings), rules.weights(history)
    assert posterior.log_evidence == pytest.approx(np.log(weights.sum()))
    for name, axis in rules.axis.items():
        expected = np.einsum(weights, range(weights.ndim), [axis]) / weights.sum()
        np.testing.assert_allclose(posterior[name], expected, atol=1e-12)


def test_a_noisy_or_is_redrawn_and_names_do_not_clash():
    faults = [Variable(name, YES_NO, table=[0.5, 0.5], role="fault") for name in "ab"]
    symptom = Variable("s", YES_NO, ["b", "a"], NoisyMax({"a": 0.9, "b": 0.5}))
    namesake = Variable("s before repairing a", YES_NO, table=[0.5, 0.5])
    engine = Engine(Network([*faults, symptom, namesake]))
    now, findings = after_repairs(engine, Case().observe("s", "yes").repair("a"))
    still_b = (0.5 + 0.95) / (0.5 + 0.95 + 0.9)
    assert now.marginals(findings)["s"]["yes"] == pytest.approx(0.5 * still_b)
