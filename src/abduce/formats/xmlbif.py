"""XMLBIF 0.3, and the earlier versions that JavaBayes wrote."""

from xml.etree import ElementTree

from abduce.errors import AbduceError
from abduce.formats import xml_tree
from abduce.formats.capacity import Capacity
from abduce.formats.draft import Dependence, Draft, Node, child_fastest, child_slowest
from abduce.formats.numerals import numbers_in, spelled
from abduce.formats.properties import details_in, properties_of
from abduce.formats.xml_tree import Element, add
from abduce.model.network import Network

_CAPACITY = Capacity("XMLBIF", {"label", "position"})
_CHANCE_KINDS = ("", "nature", "discrete", "chance")
# Version 0.3 renamed the element, and changed the order of its numbers too.
_LAYOUTS = {"definition": child_fastest, "probability": child_slowest}


def read(data: bytes) -> Network:
    root = xml_tree.parsed(data)
    networks = [root] if root.tag == "network" else root.all("network")
    if len(networks) != 1:
        hint = "; give GeNIe's files the suffix .xdsl" if root.tag == "smile" else ""
        raise AbduceError(f"an XMLBIF file needs one <NETWORK>, not {len(networks)}{hint}")
    draft = Draft()
    for element in networks[0].all("variable", *_LAYOUTS):
        with element.naming_line():
            (_variable if element.tag == "variable" else _definition)(element, draft)
    return draft.network(networks[0].text_of("name"))


def write(network: Network) -> tuple[str, list[str]]:
    network, notes = _CAPACITY.fit(network)
    root = ElementTree.Element("BIF", VERSION="0.3")
    body = add(root, "NETWORK")
    add(body, "NAME", network.name)
    for name, variable in network.variables.items():
        element = add(body, "VARIABLE", TYPE="nature")
        add(element, "NAME", name)
        for state in variable.states:
            add(element, "OUTCOME", state)
        for text in properties_of(variable):
            add(element, "PROPERTY", text)
    for name, variable in network.variables.items():
        element = add(body, "DEFINITION")
        add(element, "FOR", name)
        for parent in variable.parents:
            add(element, "GIVEN", parent)
        add(element, "TABLE", spelled(network.table(name)))
    return xml_tree.written(root), notes


def _variable(element: Element, draft: Draft) -> None:
    name = element.text_of("name")
    kind = (element.text_of("type") or element.attributes.get("type", "")).lower()
    if kind in _CHANCE_KINDS:
        states = tuple(element.texts("outcome", "value"))
        draft.declare(Node(name, element.line, states, details_in(element.texts("property"))))
    else:
        draft.refuse(kind, name)


def _definition(element: Element, draft: Draft) -> None:
    name = element.text_of("for")
    if element.all("entry", "default"):
        raise AbduceError(f"{name}: <ENTRY> and <DEFAULT> cannot be read; give one whole <TABLE>")
    dependence = Dependence(element.line, element.texts("given"))
    if table := element.text_of("table"):
        dependence.table = lambda family: _LAYOUTS[element.tag](numbers_in(table), family)
    draft.define(name, dependence)
