"""Models and results as HTML, for Jupyter. All but a model's graph does without the extra."""

from collections.abc import Iterator, Mapping, Sequence
from functools import singledispatch
from itertools import islice, product

import numpy as np

from abduce.diagnosis import Diagnosis
from abduce.diagnosis.evaluation import Evaluation
from abduce.diagnosis.evaluation.results import sections_of, summary_of
from abduce.drawing.markup import Html, bar, element, folded, heading, image, table, whole
from abduce.drawing.network import draw
from abduce.drawing.plots import calibration_plot, confusion_plot
from abduce.drawing.shapes import ORANGE
from abduce.errors import AbduceError, listing, spelled
from abduce.inference.posterior import Posterior
from abduce.model.factor import Factor
from abduce.model.factor_graph import FactorGraph, Model
from abduce.model.network import Network
from abduce.model.text import MOST_ROWS, probability
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats

_MOST_DRAWN = 150
_MOST_COLUMNS = 12
_MOST_RANKED = 10


def html_of(value: object) -> str:
    """A network, factor graph, variable, factor, posterior, diagnosis or evaluation as HTML.

    Anything else is shown as it prints. Showing a model runs no inference.
    """
    return whole(*_parts(value))


@singledispatch
def _parts(value: object) -> Iterator[Html]:
    yield _as_printed(value)


@_parts.register
def _network(network: Network) -> Iterator[Html]:
    variables = network.variables.values()
    yield heading(_first_line(network))
    yield _graph(network)
    rows = (
        (v.name, v.label or "", v.role or "", listing(v.states), listing(v.parents))
        for v in variables
    )
    yield table(("variable", "label", "role", "states", "parents"), rows, len(variables))
    tables = [
        folded(v.name, _grid({n: network.states(n) for n in (*v.parents, v.name)}, v.table))
        for v in islice(variables, MOST_ROWS)
        if isinstance(v.table, np.ndarray)
    ]
    if tables:
        yield folded("Tables", element("div", *tables, style="margin-left:1em"))


@_parts.register
def _factor_graph(graph: FactorGraph) -> Iterator[Html]:
    yield heading(_first_line(graph))
    yield _graph(graph)
    rows = ((v.name, listing(v.states)) for v in graph.variables.values())
    yield table(("variable", "states"), rows, len(graph.variables))


@_parts.register
def _variable(variable: Variable) -> Iterator[Html]:
    yield heading(f"{variable.name}: {variable.label}" if variable.label else variable.name)
    costs = {"cost to observe": variable.observe_cost, "cost to repair": variable.repair_cost}
    facts = {
        "states": listing(variable.states),
        "parents": listing(variable.parents),
        "role": variable.role or "",
        "faulty": listing(variable.faulty),
        **{name: f"{cost:g}" for name, cost in costs.items() if cost is not None},
    }
    yield table(list(facts), [list(facts.values())], 1)
    values = variable.table
    if isinstance(values, np.ndarray) and values.ndim == len(variable.parents) + 1:
        # A variable knows only its parents' names. `network.factor(name)` has their states too.
        sizes = zip(variable.parents, values.shape, strict=False)
        axes = {name: [f"state {n + 1} of {size}" for n in range(size)] for name, size in sizes}
        if values.shape[-1] == len(variable.states):
            yield _grid({**axes, variable.name: variable.states}, values)


@_parts.register
def _factor(factor: Factor) -> Iterator[Html]:
    yield heading(_first_line(factor))
    yield _grid({name: factor.states(name) for name in factor.variables}, factor.values)


@_parts.register
def _posterior(posterior: Posterior) -> Iterator[Html]:
    yield heading(_first_line(posterior))
    rows = (
        ("" if position else element("strong", name), state, bar(chance))
        for name, marginal in posterior.items()
        for position, (state, chance) in enumerate(marginal.to_dict().items())
    )
    yield table(("variable", "state", "probability"), rows, sum(map(len, posterior.values())))


@_parts.register
def _diagnosis(report: Diagnosis) -> Iterator[Html]:
    omitted = report.omitted
    parts = ("conflict", "intervals", "explanations", "tests", "repair_plan")
    conflict, intervals, explanations, tests, plan = (
        None if part in omitted else getattr(report, part) for part in parts
    )
    findings = (f"{name}={spelled(finding)}" for name, finding in report.findings.items())
    yield heading(f"Findings: {listing(findings, 20) or 'none'}")
    if conflict is not None:
        yield element("p", conflict.sentence, style=f"border-left:3px solid {ORANGE};padding:0.5em")
    spans = [f"{probability(each.low)} to {probability(each.high)}" for each in intervals or ()]
    faults = [
        (fault.label, bar(fault.probability, ORANGE), span, probability(fault.prior))
        for fault, span in zip(report.faults, spans or [""] * len(report.faults), strict=True)
    ]
    yield from _ranking("Faults", ("fault", "probability", "credible interval", "prior"), faults)
    sets = [(each.label, bar(each.probability)) for each in explanations or ()]
    yield from _ranking("Explanations", ("these faults and no others", "probability"), sets)
    ranked = [(t.label, t.variable, f"{t.bits:.4f}", f"{t.cost:g}") for t in tests or ()]
    yield from _ranking("Next tests", ("test", "variable", "bits", "cost"), ranked)
    if plan is not None:
        yield _as_printed(plan)
    yield from (element("p", f"Left out ({part}): {why}") for part, why in omitted.items())


@_parts.register
def _evaluation(evaluation: Evaluation) -> Iterator[Html]:
    yield element("p", " ".join(summary_of(evaluation)))
    for title, header, rows in sections_of(evaluation):
        yield heading(title)
        yield table(header, rows, len(rows)) if rows else element("p", "None.")
    yield element("p", image(calibration_plot(evaluation)), image(confusion_plot(evaluation)))


def _graph(model: Model) -> Html:
    if len(model.variables) > _MOST_DRAWN:
        return element("p", "For a picture of a model this large, use abduce.draw.")
    try:
        return image(draw(model, states=False))
    except AbduceError as error:
        return element("p", f"No picture: {error}")


def _grid(axes: Mapping[str, Sequence[str]], values: Floats) -> Html:
    """A table with the last variable's states across, if they are few, and the others' down."""
    names, header = list(axes), ["value"]
    if names and values.shape[-1] <= _MOST_COLUMNS:
        last = names.pop()
        header = [f"{last}={state}" for state in axes[last]]
    numbers = values.reshape(-1, len(header))
    keyed = zip(product(*(axes[name] for name in names)), numbers, strict=True)
    rows = ((*key, *(f"{number:.6g}" for number in row)) for key, row in keyed)
    return table([*names, *header], rows, len(numbers))


def _ranking(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[Html]:
    if rows:
        yield heading(title)
        yield table(header, rows[:_MOST_RANKED], len(rows))


def _first_line(value: object) -> str:
    """A print-out's heading, which says what the value is and whether it is approximate."""
    return repr(value).partition("\n")[0]


def _as_printed(value: object) -> Html:
    return element(
        "pre", *(part for line in repr(value).split("\n") for part in (line, Html("\n")))
    )
