"""GeNIe's XDSL, with its diagnostic roles and costs."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any
from xml.etree import ElementTree

import numpy as np

from abduce.errors import AbduceError, listing, located, mend, warn
from abduce.formats import xdsl_noisy_max, xml_tree
from abduce.formats.capacity import Capacity, identifier
from abduce.formats.draft import (
    Dependence,
    Draft,
    Node,
    child_fastest,
    codes_of,
    from_outcomes,
    outcomes_of,
)
from abduce.formats.numerals import exactly, numbers_in, spelled
from abduce.formats.xml_tree import Element, add
from abduce.model.network import Network
from abduce.model.noisy_max import NoisyMax
from abduce.model.tables import Family
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats

_TABLE_TAGS = {"cpt": "probabilities", "deterministic": "resultingstates", "noisymax": "parameters"}
_OTHER_KINDS = {"equation": "continuous equation", "mau": "utility", "noisyadder": "noisy-adder"}
_DIAGNOSTIC_TYPES = {"fault": "target", "test": "observation"}
_HALF_SIZE = np.array([40, 20])
_UNPLACED = "0 0 60 30"  # GeNIe gives every node a box. This one stands for no position.

_CAPACITY = Capacity(
    "XDSL",
    {"label", "position", "observe_cost", "deterministic", "noisy_max"},
    name=identifier,
    state=identifier,
    holds_role=lambda variable: variable.role in _DIAGNOSTIC_TYPES,
    whole_positions=True,
)


def read(data: bytes) -> Network:
    root, draft = xml_tree.parsed(data), Draft()
    if root.tag != "smile":
        raise AbduceError(f"line {root.line}: an XDSL file starts with <smile>, not <{root.tag}>")
    for nodes in root.all("nodes"):
        for element in nodes.children:
            with element.naming_line():
                _node(element, draft)
    for element in (child for slices in root.all("dynamic") for child in slices.children):
        draft.refuse("temporal", _id(element))
    draft.require_chance_nodes()
    _add_details(draft, root.descendants("observationcost", "node"), _cost)
    drawn = root.descendants("genie", "node")  # Also those inside submodels.
    _add_details(draft, (element for element in drawn if _id(element) in draft.nodes), _appearance)
    titles = (genie.attributes.get("name") for genie in root.descendants("genie"))
    return draft.network(next(titles, None) or _id(root))


def write(network: Network) -> tuple[str, list[str]]:
    network, notes = _CAPACITY.fit(network)
    network, more_notes = xdsl_noisy_max.fitted(network)
    notes += more_notes
    names = _parents_first(network)
    if names != list(network.variables):
        notes.append("XDSL lists parents before their children; changed the variables' order.")
    variables = [network.variable(name) for name in names]
    root = ElementTree.Element(
        "smile", version="1.0", id=identifier(str(network.name)), numsamples="1000"
    )
    nodes = add(root, "nodes")
    for variable in variables:
        _write_node(nodes, variable, network)
    if priced := [variable for variable in variables if variable.observe_cost is not None]:
        costs = add(root, "observationcost")
        for variable in priced:
            add(add(costs, "node", id=variable.name), "cost", repr(variable.observe_cost))
    genie = add(
        add(root, "extensions"), "genie", version="1.0", app="abduce", name=str(network.name)
    )
    for variable in variables:
        _write_appearance(genie, variable)
    return xml_tree.written(root), notes


def _id(element: Element) -> str:
    return element.attributes.get("id", "").strip()


def _node(element: Element, draft: Draft) -> None:
    name, tag = _id(element), element.tag
    if "dynamic" in element.attributes or tag not in _TABLE_TAGS:
        draft.refuse("temporal" if tag in _TABLE_TAGS else _OTHER_KINDS.get(tag, tag), name)
        return
    states = {_id(state) or str(code): state for code, state in enumerate(element.all("state"))}
    if len(states) < len(element.all("state")):
        raise AbduceError(f"{name}: a state is listed twice")
    details: dict[str, Any] = {"deterministic": tag == "deterministic"}
    kind = element.attributes.get("diagtype")
    faulty = [
        key for key, state in states.items() if state.attributes.get("fault") in ("true", "1")
    ]
    if kind == "observation":
        details["role"] = "test"
    elif kind in ("target", "fault") and faulty:
        details.update(role="fault", faulty=faulty)
    draft.declare(Node(name, element.line, tuple(states), details))
    dependence = Dependence(element.line, element.text_of("parents").split())
    if element.text_of(_TABLE_TAGS[tag]):
        dependence.table, dependence.by_parameters = partial(_table, element), tag == "noisymax"
    draft.define(name, dependence)


def _table(element: Element, family: Family) -> Floats | NoisyMax:
    text = element.text_of(_TABLE_TAGS[element.tag])
    if element.tag == "deterministic":
        return from_outcomes(text.split(), codes_of(family.states), family)
    if element.tag == "noisymax":
        return xdsl_noisy_max.read(
            numbers_in(element.text_of("strengths")), numbers_in(text), family
        )
    return child_fastest(numbers_in(text), family)


def _add_details(
    draft: Draft, elements: Iterable[Element], details_in: Callable[[Element], dict[str, Any]]
) -> None:
    for element in elements:
        name = _id(element)
        with element.naming_line(), located(name):
            if name not in draft.nodes:
                raise AbduceError(f"no such node; {mend(name, draft.nodes)}")
            draft.nodes[name].details.update(details_in(element))


def _cost(element: Element) -> dict[str, Any]:
    """GeNIe marks with a negative cost what is so cheap that it should always be observed."""
    costs = numbers_in(element.text_of("cost"))
    if not len(costs):
        raise AbduceError("its <cost> is missing")
    if costs.min() < costs.max():
        parents = listing(element.text_of("parents").split())
        warn(f"{_id(element)}: its cost depends on {parents}, so the highest stands for it")
    return {"observe_cost": max(float(costs.max()), 0.0)}


def _appearance(element: Element) -> dict[str, Any]:
    details: dict[str, Any] = {"label": element.text_of("name")}
    if (box := element.text_of("position")) not in ("", _UNPLACED):
        left, top, right, bottom = exactly(4, numbers_in(box)).tolist()
        details["position"] = ((left + right) / 2, (top + bottom) / 2)
    return details


def _parents_first(network: Network) -> list[str]:
    """The variables in their own order, if that will do."""
    rank = codes_of(network.variables)
    ordered = all(rank[parent] < rank[name] for name in rank for parent in network.parents(name))
    return list(rank if ordered else network.topological_order)


def _write_node(nodes: ElementTree.Element, variable: Variable, network: Network) -> None:
    noisy = variable.table if isinstance(variable.table, NoisyMax) else None
    tag = "noisymax" if noisy else "deterministic" if variable.deterministic else "cpt"
    element = add(nodes, tag, id=variable.name)
    if variable.role:
        element.attrib.update(diagtype=_DIAGNOSTIC_TYPES[variable.role], ranked="true")
    for state in variable.states:
        add(element, "state", id=state, **({"fault": "true"} if state in variable.faulty else {}))
    if variable.parents:
        add(element, "parents", " ".join(variable.parents))
    if noisy:
        strengths, parameters = xdsl_noisy_max.written(noisy)
        add(element, "strengths", " ".join(map(str, strengths)))
        text = spelled(parameters)
    elif variable.deterministic:
        text = " ".join(outcomes_of(network.table(variable.name), variable.states))
    else:
        text = spelled(network.table(variable.name))
    add(element, _TABLE_TAGS[tag], text)


def _write_appearance(genie: ElementTree.Element, variable: Variable) -> None:
    element = add(genie, "node", id=variable.name)
    add(element, "name", variable.title)
    add(element, "interior", color="e5f6f7")
    add(element, "outline", color="000080")
    add(element, "font", color="000000", name="Arial", size="8")
    box = _UNPLACED
    if variable.position:
        edges = (*(variable.position - _HALF_SIZE), *(variable.position + _HALF_SIZE))
        box = " ".join(f"{edge:.0f}" for edge in edges)
    add(element, "position", box)
