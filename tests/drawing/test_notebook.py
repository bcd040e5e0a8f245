import sys
from html.parser import HTMLParser

import numpy as np
import pytest

import abduce
from abduce import Factor, Network, Variable
from abduce.diagnosis import diagnose
from abduce.diagnosis.evaluation import evaluate
from abduce.drawing.notebook import html_of

from support.models import YES_NO, chain

COFFEE = abduce.example("coffee")


class Shown(HTMLParser):
    """The tags, the words and the table rows of a value's HTML."""

    def __init__(self, value):
        super().__init__()
        self.tags, self.text, self.rows, self._in_row = [], "", [], False
        self.feed(html_of(value))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if tag == "tr":
            self.rows.append([])
            self._in_row = True

    def handle_endtag(self, tag):
        self._in_row &= tag != "tr"

    def handle_data(self, data):
        self.text += data
        if self._in_row:
            self.rows[-1].append(data)


def test_a_network_with_and_without_the_extra(monkeypatch):
    full = Shown(COFFEE)
    assert "img" in full.tags
    assert ["gw", "Water leaves the group head", "internal", "no, yes", "cb, wr, dp"] in full.rows
    assert ["yes", "yes", "no", "0.902398", "0.0976022"] in full.rows
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    plain = Shown(COFFEE)
    assert plain.rows == full.rows
    assert ".[draw]" in plain.text


def test_tables():
    assert Shown(abduce.example("wet-grass").factor("watson")).rows == [
        ["rain", "watson=no", "watson=yes"],
        ["no", "0.8", "0.2"],
        ["yes", "0", "1"],
    ]
    assert Shown(Factor({}, 2.5)).rows == [["value"], ["2.5"]]
    assert Shown(COFFEE.variable("dp")).rows[-1] == ["0.949681", "0.0503193"]
    assert Shown(COFFEE.variable("hp")).rows[-2] == ["state 1 of 2", "0.0992947", "0.900705"]
    assert Shown(Variable("a", parents=["b"], table=np.eye(2))).rows == [["parents"], ["b"]]


def test_results():
    findings = {"hp": "no", "ta": "no"}
    assert Shown(abduce.Engine(COFFEE).marginals(findings, "dp")).rows[1:] == [
        ["dp", "no", "0.4514"],
        ["yes", "0.5486"],
    ]
    assert "Approximate" in Shown(abduce.LoopyPropagation(COFFEE).marginals(findings)).text
    assert Shown(diagnose(COFFEE, findings)).rows[1] == ["Pump dead", "0.5486", "0.0503"]
    assert "hp=no:0.8,yes:0.1" in Shown(diagnose(COFFEE, {"hp": {"no": 0.8, "yes": 0.1}})).text
    report = diagnose(COFFEE, {"ta": "no"}, symptom={"ta": "no"}, service_cost=200)
    assert ["Voltage across the power supply", "vp", "0.9767", "1"] in Shown(report).rows
    assert repr(report.repair_plan) in Shown(report).text
    result = evaluate(COFFEE, abduce.sample(COFFEE, 300))
    assert Shown(result).rows[1][1] == f"{result.top1:.1%}"
    assert Shown(result).tags.count("img") == 2


def test_large_values_are_cut_short():
    net = chain(1000)
    assert "940 more" in Shown(net).text
    assert "img" not in Shown(net).tags
    assert "1,940 more" in Shown(abduce.Engine(net).marginals()).text
    assert "9,940 more" in Shown(Factor({"a": range(100), "b": range(100)}, np.eye(100))).text


EVIL = '<script>"x"</script>'
MARKED_UP = Network(
    [
        Variable(EVIL, YES_NO, table=[0.5, 0.5], role="fault"),
        Variable("t", [EVIL, "b"], [EVIL], [[0.9, 0.1], [0.2, 0.8]], role="test", label=EVIL),
    ],
    name=EVIL,
)


@pytest.mark.parametrize(
    "make",
    [
        lambda net: net,
        abduce.FactorGraph,
        lambda net: net.variable("t"),
        lambda net: net.factor("t"),
        lambda net: abduce.Engine(net).marginals(),
        lambda net: diagnose(net, {"t": EVIL}),
        lambda net: evaluate(net, abduce.sample(net, 20)),
        lambda net: list(net.variables),
    ],
)
def test_markup_in_a_model_stays_text(make):
    shown = Shown(make(MARKED_UP))
    assert "script" not in shown.tags
    assert EVIL in shown.text


def test_jupyter_finds_the_display_on_the_values_themselves():
    grass = abduce.example("wet-grass")
    posterior = abduce.Engine(grass).marginals({"holmes": "yes"})
    for value in (grass, grass.factor("rain"), posterior, abduce.diagnose(grass)):
        assert value._repr_html_() == html_of(value)
        assert "<table" in html_of(value)
