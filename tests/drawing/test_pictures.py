import pickle
import sys
from xml.etree import ElementTree

import numpy as np
import pygraphviz
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

import abduce
from abduce import AbduceError, AbduceWarning, ImpossibleEvidence, Network, Variable
from abduce.diagnosis.evaluation import evaluate
from abduce.drawing import Picture, calibration_plot, confusion_plot, draw
from abduce.drawing.shapes import ORANGE, Box, Text

from support.models import YES_NO

COFFEE = abduce.example("coffee")
AWKWARD = ["Asy/Patch", "<5", "très élevé", '</text>&"', r"\N $x^$", "\x00\n"]
SHOWN = [*AWKWARD[:-1], r"\x00\n"]
ODD = Network(
    [
        Variable('a"];\\', AWKWARD, table=np.full(6, 1 / 6), label="<b>bold</b>"),
        Variable("b", ["", "x"], ['a"];\\'], np.full((6, 2), 0.5)),
    ]
)


def elements(svg, tag):
    return list(ElementTree.fromstring(svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def texts(svg):
    return [element.text for element in elements(svg, "text")]


def test_states_are_text_and_bars_have_the_posteriors_lengths():
    svg = draw(COFFEE, {"hp": "no", "ta": "no"}, only="dp").svg
    assert texts(svg) == ["Pump dead", "no", "0.4514", "yes", "0.5486", "fault"]
    rectangles = elements(svg, "rect")
    [place] = [i for i, rectangle in enumerate(rectangles) if rectangle.get("fill") == ORANGE]
    track, bar = (float(rectangle.get("width")) for rectangle in rectangles[place - 1 : place + 1])
    assert bar / track == pytest.approx(0.54861233, abs=0.002)


@pytest.mark.parametrize("count", [31, 33, 200])
def test_many_states_take_columns_within_their_box(count):
    states = [f"code {number}" for number in range(count)]
    picture = draw(Network([Variable("a", states, table=np.full(count, 1 / count))]))
    [outline] = [s for s in picture.shapes if isinstance(s, Box) and s.stroke != "none"]
    words = [shape for shape in picture.shapes if isinstance(shape, Text)][1:]
    assert [word.text for word in words[::2]] == states
    places = [(word.x - outline.x, word.y - outline.y) for word in words]
    assert len(set(places)) == 2 * count
    assert places[::2] == sorted(places[::2])
    assert all(0 < x < outline.width and 0 < y < outline.height for x, y in places)
    assert outline.height < 4 * outline.width


def test_what_is_left_out():
    assert texts(draw(COFFEE, {"ta": "no"}, only=["ta"], states=False).svg)[1:] == ["observed"]
    structure = Network([Variable("a", YES_NO), Variable("b", parents=["a"])])
    assert texts(draw(structure).svg) == ["a", "no", "yes", "b"]
    with pytest.raises(AbduceError, match="no table"):
        draw(structure, {"a": "no"})
    with pytest.raises(ImpossibleEvidence):
        draw(abduce.example("wet-grass"), {"rain": "yes", "holmes": "no"})


def test_an_engine_for_a_markov_network():
    graph = abduce.FactorGraph([abduce.Factor({"a": [0, 1], "b": [0, 1]}, [[0, 3], [2, 2]])])
    picture = draw(abduce.Engine(graph))
    assert {"0.4286", "0.7143"} < set(texts(picture.svg))
    assert "[dir=none]" in picture.dot
    assert pickle.loads(pickle.dumps(picture)) == picture


def test_awkward_text_stays_text_in_every_format(tmp_path):
    picture = draw(ODD, {'a"];\\': "\x00\n"})
    assert {"<b>bold</b>", *SHOWN} < set(texts(picture.svg))
    for suffix in ("dot", "png", "pdf"):
        picture.save(tmp_path / f"odd.{suffix}")
    graph = pygraphviz.AGraph(str(tmp_path / "odd.dot"))
    assert (graph.number_of_nodes(), graph.number_of_edges()) == (2, 1)
    assert {"<b>bold</b>", *SHOWN} < set(texts(graph.draw(format="svg", prog="dot")))


def test_png_and_pdf(tmp_path):
    picture = draw(COFFEE, {"hp": "no", "ta": "no"}, only="dp")
    for name in ("a.PNG", "a.pdf", "b.pdf"):
        picture.save(tmp_path / name)
    pixels = imread(tmp_path / "a.PNG")[..., :3]
    assert pixels.shape[:2] == pytest.approx((2 * picture.height, 2 * picture.width), abs=1)
    [bar] = [shape for shape in picture.shapes if isinstance(shape, Box) and shape.fill == ORANGE]
    row = pixels[round(2 * bar.y + bar.height), round(2 * bar.x) : -60]
    orange = np.isclose(row, to_rgb(ORANGE), atol=0.05).all(axis=1)
    assert orange.sum() == pytest.approx(2 * bar.width, abs=2)
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "a.pdf").read_bytes() == (tmp_path / "b.pdf").read_bytes()


def test_what_cannot_be_written(tmp_path, monkeypatch):
    path, picture = tmp_path / "old.png", Picture("", 20, 20, (Text(0, 10, "水"),))
    with pytest.warns(AbduceWarning, match="lacks some characters"):
        picture.save(path)
    old = path.read_bytes()
    with pytest.raises(AbduceError, match="too large for PNG"):
        Picture("", 20_000, 20_000, ()).save(path)
    with pytest.raises(AbduceError, match="No such file"):
        picture.save(tmp_path / "absent" / "a.svg")
    monkeypatch.setitem(sys.modules, "matplotlib.style", None)
    with pytest.raises(AbduceError, match="extra 'draw'"):
        picture.save(path)
    assert path.read_bytes() == old


def test_the_plots_show_the_evaluation():
    result = evaluate(COFFEE, abduce.sample(COFFEE, 600), advice_cases=0)
    plot = calibration_plot(result)
    [diagonal] = [shape for shape in plot.shapes if getattr(shape, "dashed", False)]
    origin, end = np.array(diagonal.points)
    dots = [(s.x + 5, s.y + 5) for s in plot.shapes if isinstance(s, Box) and s.radius]
    expected = [(part.predicted, part.observed) for part in result.calibration]
    np.testing.assert_allclose((dots - origin) / (end - origin), expected, atol=1e-9)

    words = [shape for shape in confusion_plot(result).shapes if isinstance(shape, Text)]
    for row, label in enumerate(result.confusion.labels):
        level = next(word.y for word in words if word.text == label)
        cells = [float(word.text) for word in words if word.y == level and word.text[0].isdigit()]
        assert cells == pytest.approx([n for n in result.confusion.counts[row] if n], abs=0.5)


def test_a_confusion_of_many_faults_shows_the_commonest():
    states = [f"s{number}" for number in range(40)]
    rates = np.repeat([0, 1 / 30], [10, 30])
    net = Network(
        [
            Variable("f", states, table=rates, role="fault", faulty=states),
            Variable("t", states, ["f"], np.eye(40), role="test"),
        ]
    )
    shown = texts(confusion_plot(evaluate(net, abduce.sample(net, 600))).svg)
    assert "30 commonest of 40" in shown[1]
    assert {text for text in shown if text.startswith("f: ")} == {f"f: {s}" for s in states[10:]}


def test_the_command(run, tmp_path):
    outcome = run("draw", "coffee", "hp=no", "ta=no", "-o", "net.svg")
    assert outcome.out == "Drew 17 variables and 16 edges, given hp=no, ta=no in net.svg.\n"
    assert (tmp_path / "net.svg").read_text() == draw(COFFEE, {"hp": "no", "ta": "no"}).svg
    outcome = run("draw", "coffee", "--only", "gw", "--steps", 1, "--do", "dp=yes", "-o", "-")
    assert texts(outcome.out).count("yes") == 5
    assert "1" in texts(outcome.out)
    assert run("draw", "coffee", "--no-states", "-o", "a.dot", "--json").json()["output"] == "a.dot"
    assert '"dp" -> "gw"' in (tmp_path / "a.dot").read_text()
    for words, message in [
        (["-o", "a.jpg"], "must end in one of .svg"),
        (["-o", "-", "--json"], "needs a file"),
        (["-o", "a.svg", "--steps", 2], "name them with --only"),
        (["-o", "a.svg", "--only", "dpp"], "did you mean 'dp'"),
    ]:
        outcome = run("draw", "coffee", *words)
        assert (outcome.status, message in outcome.err) == (2, True)
