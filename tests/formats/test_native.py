"""The native model file, in TOML and JSON."""

import re
from pathlib import Path

import numpy as np
import pytest

import abduce
from abduce.formats import native

TOP = 'format = 1\nstates = ["no", "yes"]\n[variables.a]\ntable = [0.5, 0.5]\n[variables.b]\n'
CHILD = TOP + 'parents = ["a"]\n'


@pytest.mark.parametrize("suffix", ["toml", "json", "toml.gz"])
def test_everything_round_trips(saved, pump, suffix):
    structure = abduce.Network(
        abduce.Variable(name, states) for name, states in {"a": [0], "b": [0], "c": []}.items()
    )
    for model in (pump, structure, abduce.example("coffee")):
        path, notes = saved(model, suffix)
        assert (abduce.load(path), notes) == (model, [])


def test_format_1_always_opens(saved):
    path = Path(__file__).with_name("format_1.toml")
    for schema in (native._File, native._Entry, native._NoisyMax):
        assert set(schema.__struct_fields__) <= set(re.findall(r"\w+", path.read_text()))
    lamp = abduce.load(path)
    bulb, mains, current, hot, light, complaint = lamp.variables.values()
    assert (lamp.name, bulb.label, bulb.position) == ("lamp", "Bulb blown", (10, 20.5))
    assert (bulb.observe_cost, bulb.repair_cost, bulb.prior) == (0.5, 3, 1)
    assert (bulb.faulty, mains.faulty) == (("yes",), ("very low", "off"))
    assert (bulb.role, current.role, light.role) == ("fault", "internal", "test")
    assert (current.states, hot.states) == (("false", "true"), ("0", "1"))
    assert all([current.deterministic, hot.latent, hot.keep_zeros, hot.expected_counts])
    assert (hot.counts.tolist(), hot.prior.tolist()) == (
        [[4, 0], [3.5, 10.5]],
        [[1, 0], [0.5, 1.5]],
    )
    assert (complaint.table.counts["complaint"].tolist(), complaint.table.prior) == ([17, 1], 1)
    prior = abduce.Engine(lamp).marginals()
    assert prior["hot"]["1"] == pytest.approx(0.9 * 0.95 * 0.75)
    assert prior["light"]["bright"] == pytest.approx(0.9 * 0.9 * (0.8 + 0.15 * 0.3))
    assert prior["complaint"]["no"] == pytest.approx(0.9 * (0.9 + 0.1 * 0.4))
    assert abduce.load(saved(lamp, "json")[0]) == lamp


def test_written_rows_are_keyed_by_the_parents_states(saved):
    text = saved(abduce.example("wet-grass"), "toml")[0].read_text()
    assert (
        'parents = ["rain", "sprinkler"]\ntable.no.no = [1, 0]\ntable.no.yes = [0.1, 0.9]' in text
    )
    assert text.count("states =") == 1


@pytest.mark.parametrize(
    "table",
    [
        "table.yes = [0.2, 0.8]\ntable.no = [1, 0]",
        "table = [[1, 0], [0.2, 0.8]]",
        "table = {no = {no = 1, yes = 0}, yes = {yes = 0.8, no = 0.2}}",
        "noisy_max.causes.a = 0.8",
        "noisy_max.causes.a = [0.2, 0.8]",
        "noisy_max = {causes.a.yes = 0.8, leak = 0, order = ['no', 'yes']}",
    ],
)
def test_spellings_of_one_table(load_text, table):
    np.testing.assert_allclose(load_text("toml", CHILD + table).table("b"), [[1, 0], [0.2, 0.8]])


def test_names_may_go_without_quotes_or_brackets(load_text):
    text = "format = 1\nvariables.a.states = [false, true]\n"
    network = load_text("toml", text + "variables.b = {states = [0, 1], parents = 'a'}")
    assert network.states("a") == ("false", "true")
    assert (network.states("b"), network.parents("b")) == (("0", "1"), ("a",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TOP + 'parent = ["a"]', "b: unknown key 'parent'; did you mean 'parents'?"),
        ("format = 1\n[variable.a]", "unknown key 'variable'; did you mean 'variables'?"),
        (CHILD + "noisy_max.leek = 0.1", "b: noisy_max: unknown key 'leek'; did you mean 'leak'?"),
        (TOP + 'repair_cost = "5"', "b: repair_cost: expected float, got str"),
        (TOP + "role = fault", "line 6: invalid value; text needs straight quotes"),
        (TOP + "[variables.a]", "line 6: cannot declare"),
        (TOP + "table = [1, 0]\nnoisy_max = {}", "b: give a table or noisy_max, not both"),
        (CHILD + "table.no = [1, 0]", "b: the row for a=yes is missing"),
        ("format = 2\nnew_key = 1", "the file has format 2, and this version of abduce reads"),
        ("[variables.a]", "a model file needs the key 'format'"),
        ("format = 1\nname = " + "[" * 5000, "the nesting is past the limit"),
    ],
    ids=lambda text: text[-30:],
)
def test_toml_mistakes(refusal, text, message):
    assert refusal("toml", text).startswith(message)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 1, "variables": {"a": {}, "a": {}}}', "the key 'a' is listed twice"),
        ('{"format": 1,\n}', "this is not JSON"),
        ("[1]", "a model file needs the key 'format'"),
        ("[" * 200_000, "the nesting is past the limit"),
    ],
    ids=lambda text: text[-30:],
)
def test_json_mistakes(refusal, text, message):
    assert message in refusal("json", text)
