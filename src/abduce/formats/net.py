"""Hugin's NET, as Hugin, SamIam, UnBBayes, gRain, bnlearn and aGrUM write it.

Rows are weights, and the y axis points up.
"""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise

import numpy as np

from abduce.errors import AbduceError, listing, located, warn
from abduce.formats.capacity import Capacity, avoiding, identifier, without_quotes
from abduce.formats.draft import Dependence, Draft, Node, child_fastest, experience_of
from abduce.formats.numerals import nested, numbered, numbers_in, point_in, spelled_rows, words_in
from abduce.formats.scanner import Scanner, Syntax, inside
from abduce.formats.storage import text_of
from abduce.model.network import Network
from abduce.model.tables import Family
from abduce.runtime.arrays import Floats

_Point = tuple[float, float]

_SYNTAX = Syntax("%")
_KINDS = ("node", "discrete", "continuous", "decision", "utility", "function", "temporal")
_KEYWORDS = (*_KINDS, "instance", "potential", "net", "class")
_ROUNDING = 1e-12

_CAPACITY = Capacity(
    "NET",
    {"label", "position", "counts"},
    name=avoiding((*_KEYWORDS, "data", "experience", "states"), identifier),
    network_name=without_quotes,
    state=without_quotes,
    label=without_quotes,
    whole_positions=True,
)


def read(data: bytes) -> Network:
    return _Reader(text_of(data)).network()


def write(network: Network) -> tuple[str, list[str]]:
    network, notes = _CAPACITY.fit(network)
    variables = network.variables
    positions = _flipped({name: v.position for name, v in variables.items() if v.position})
    lines = ["net", "{", f"  name = {_SYNTAX.quoted(str(network.name))};", "}"]
    for name, variable in variables.items():
        states = " ".join(map(_SYNTAX.quoted, variable.states))
        lines += [f"node {name}", "{", f"  states = ( {states} );"]
        if variable.label:
            lines.append(f"  label = {_SYNTAX.quoted(variable.label)};")
        if name in positions:
            lines.append("  position = ({:.0f} {:.0f});".format(*positions[name]))
        lines.append("}")
    for name, variable in variables.items():
        table = network.table(name)
        given = f" | {' '.join(variable.parents)}" if variable.parents else ""
        data = nested([f"({row})" for row in spelled_rows(table)], table.shape[:-1], "\n    ")
        lines += [f"potential ( {name}{given} )", "{", f"  data = {data};"]
        if variable.counts is not None:
            totals = spelled_rows(experience_of(variable))
            lines.append(f"  experience = {nested(totals, table.shape[:-1], ' ')};")
        lines.append("}")
    return "\n".join(lines) + "\n", notes


class _Reader:
    def __init__(self, text: str) -> None:
        self._scanner = Scanner(text, _SYNTAX)
        self._draft = Draft()
        self._attributes: dict[str, str] = {}
        self._positions: dict[str, _Point] = {}

    def network(self) -> Network:
        scanner, draft = self._scanner, self._draft
        with scanner.naming_lines():
            while scanner.peek():
                self._element(scanner.expect(*_KEYWORDS))
                scanner.accept(";")
        draft.require_chance_nodes()
        for name, position in _flipped(self._positions).items():
            draft.nodes[name].details["position"] = position
        self._default_to_uniform()
        return draft.network(_SYNTAX.unquoted(self._attributes.get("name", "")))

    def _element(self, keyword: str) -> None:
        if keyword == "net":
            self._scanner.expect("{")
            self._attributes = self._scanner.attributes("=")
        elif keyword == "class":
            self._class()
        elif keyword == "potential":
            self._potential()
        else:
            self._node(keyword)

    def _class(self) -> None:
        """A class with no instances in it is an ordinary network."""
        scanner = self._scanner
        if self._attributes:
            raise AbduceError("the file holds several networks; save the one to use by itself")
        self._attributes["name"] = scanner.heading().strip()
        for word in scanner.entries():
            if word in _KEYWORDS:
                self._element(word)
            else:
                scanner.expect("=")
                scanner.value()

    def _node(self, keyword: str) -> None:
        scanner = self._scanner
        if keyword == "instance":
            raise AbduceError(
                f"{scanner.name()} is an instance of a class; save the network as a flat one"
            )
        kind = keyword
        if keyword == "discrete":
            kind = scanner.expect("node", "decision", "function")
        elif keyword in ("continuous", "temporal"):
            scanner.accept("node")
        name, line = scanner.name(), scanner.line
        scanner.heading()
        attributes = scanner.attributes("=")
        if kind != "node":
            self._draft.refuse(kind, name)
            return
        with located(name):
            states = _states(attributes)
        label = _SYNTAX.unquoted(attributes.get("label", ""))
        self._draft.declare(Node(name, line, states, {"label": label}))
        if position := point_in(attributes.get("position", "")):
            self._positions[name] = position

    def _potential(self) -> None:
        scanner = self._scanner
        line = scanner.line
        children, _, parents = inside(scanner.heading()).partition("|")
        names = _SYNTAX.items(children)
        if len(names) != 1:
            raise AbduceError("a potential needs exactly one variable before its bar")
        attributes = scanner.attributes("=")
        dependence = Dependence(line, _SYNTAX.items(parents))
        if "data" in attributes:
            dependence.table = partial(_table, attributes["data"])
        elif attributes.keys() - {"experience", "fading"}:
            dependence.table = partial(_refuse_expressions, list(attributes))
        if "experience" in attributes:
            dependence.experience = numbers_in(attributes["experience"])
        self._draft.define(names[0], dependence)

    def _default_to_uniform(self) -> None:
        """By the specification, a potential with no data is all ones."""
        dependences = self._draft.dependences
        empty = [name for name, given in dependences.items() if given.table is None]
        if 0 < len(empty) < len(dependences):
            for name in empty:
                dependences[name].table = _uniform
            warn(f"the file gives no data for {listing(empty)}, which NET takes as uniform")


def _states(attributes: dict[str, str]) -> tuple[str, ...]:
    """The states' labels. Numbered and interval nodes may leave theirs empty."""
    labels = _SYNTAX.items(inside(attributes.get("states", "()")))
    values = words_in(attributes.get("state_values", ""))
    subtype = attributes.get("subtype")
    if subtype == "interval":
        values = [f"{low} - {high}" for low, high in pairwise(values)]
    elif subtype == "boolean":
        values = ["false", "true"]
    if labels and len(values) != len(labels):
        values = list(numbered(len(labels)))
    return tuple(label or value for label, value in zip(labels or values, values, strict=True))


def _table(data: str, family: Family) -> Floats:
    weights = family.amounts(child_fastest(numbers_in(data), family))
    with np.errstate(over="ignore"):
        totals = weights.sum(axis=-1, keepdims=True)
    # Rows that already sum to one keep their bits. Rows of zeros are left to be refused.
    return weights / np.where((totals == 0) | (np.abs(totals - 1) < _ROUNDING), 1, totals)


def _uniform(family: Family) -> Floats:
    return np.full(family.shape, 1 / len(family.states))


def _refuse_expressions(attributes: list[str], family: Family) -> Floats:
    raise AbduceError(
        f"its potential has {listing(attributes)} but no data; "
        "generate the tables from their expressions in Hugin, and save them"
    )


def _flipped(positions: Mapping[str, _Point]) -> dict[str, _Point]:
    """The drawing upside down, within the same bounds."""
    heights = [y for _, y in positions.values()]
    middle = min(heights, default=0) / 2 + max(heights, default=0) / 2
    return {name: (x, middle - (y - middle)) for name, (x, y) in positions.items()}
