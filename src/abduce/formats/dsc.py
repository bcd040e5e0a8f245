"""Microsoft's DSC, with its troubleshooting labels and costs. Rows are keyed by state numbers."""

import re
from functools import partial
from typing import Any

import numpy as np

from abduce.errors import AbduceError, located, mend, warn
from abduce.formats import keyed_rows
from abduce.formats.capacity import Capacity, avoiding, identifier
from abduce.formats.draft import Dependence, Draft, Node, child_fastest, row_count
from abduce.formats.keyed_rows import RowNumbers, Statements
from abduce.formats.numerals import number_in, numbered, numbers_in, point_in, spelled, words_in
from abduce.formats.scanner import Scanner, Syntax, inside
from abduce.formats.storage import text_of
from abduce.model.network import Network
from abduce.model.noisy_max import NoisyMax
from abduce.model.tables import Family
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats

_SYNTAX = Syntax("//", "/*")
_DISCRETE = re.compile(r"discrete\s*+\[\s*+([0-9]{1,9})\s*+\]\s*+(?:=|:|is|choice of)?")
_COST = re.compile(r"\s*(fix|observe)\s*(?:=|:|is)(.*)", re.DOTALL)
_COSTS = {"fix": "repair_cost", "observe": "observe_cost"}
_ROLES = {
    **dict.fromkeys(("fixobs", "fixunobs", "unfixable", "hypothesis"), "fault"),
    **dict.fromkeys(("informational", "problem", "configuration"), "test"),
    "other": None,
}
_ROUNDING = 1e-6  # Microsoft's tools write six digits.

_CAPACITY = Capacity(
    "DSC",
    {"label", "position", "observe_cost", "repair_cost"},
    name=avoiding(("node", "probability"), identifier),
    holds_role=lambda variable: _role_label(variable) is not None,
    whole_positions=True,
)


def read(data: bytes) -> Network:
    scanner, draft, name = Scanner(text_of(data), _SYNTAX), Draft(), None
    row_numbers: dict[tuple[int, ...], RowNumbers] = {}
    with scanner.naming_lines():
        while scanner.peek():
            keyword = scanner.name()
            if keyword == "node":
                _node(scanner, draft)
            elif keyword == "probability":
                _probability(scanner, draft, row_numbers)
            elif keyword in ("belief", "trouble", "network"):
                scanner.accept("network")
                name = scanner.name() if scanner.peek() not in ("{", "node") else None
                if scanner.accept("{"):
                    scanner.block()
            else:  # Such as `properties`, `service` and `partitions`, which hold no probabilities.
                with located(repr(keyword[:40])):
                    scanner.expect("{")
                scanner.block()
            scanner.accept(";")
    return draft.network(name)


def write(network: Network) -> tuple[str, list[str]]:
    network, notes = _CAPACITY.fit(network)
    lines = [f"belief network {_SYNTAX.quoted(str(network.name))}"]
    for name, variable in network.variables.items():
        lines += [f"node {name} {{", *(f"  {line};" for line in _attributes(variable)), "}"]
    for name, variable in network.variables.items():
        table = network.table(name)
        lines.append(keyed_rows.written_heading(name, variable.parents))
        if variable.parents:
            lines += keyed_rows.written_rows(table, list(map(numbered, table.shape[:-1])), " :")
        else:
            lines.append(f"   {spelled(table, ', ')};")
        lines.append("}")
    return "\n".join(lines) + "\n", notes


def _node(scanner: Scanner, draft: Draft) -> None:
    name, line = scanner.name(), scanner.line
    scanner.expect("{")
    attributes = scanner.attributes(":", "=", "is")
    declaration = attributes.get("type", "")
    if declaration.startswith("continuous"):
        draft.refuse("continuous", name)
        return
    with located(name):
        kind = _DISCRETE.match(declaration)
        if kind is None:
            raise AbduceError('it needs a line such as: type: discrete[2] = {"no", "yes"};')
        states = tuple(_SYNTAX.items(inside(declaration[kind.end() :], "{}")))
        if len(states) != int(kind[1]):
            raise AbduceError(f"it declares {kind[1]} states, but lists {len(states)}")
        details = _details(attributes, states)
    draft.declare(Node(name, line, states, details))


def _details(attributes: dict[str, str], states: tuple[str, ...]) -> dict[str, Any]:
    details: dict[str, Any] = {
        "label": _SYNTAX.unquoted(attributes.get("name", "")),
        "position": point_in(attributes.get("position", "")),
    }
    label = _SYNTAX.unquoted(attributes.get("label", attributes.get("MS_label", "other")))
    if label not in _ROLES:
        raise AbduceError(f"no label {label[:40]!r}; {mend(label, _ROLES)}")
    role = _ROLES[label]
    if role == "test":
        details["role"] = role
    elif role == "fault" and len(states) > 1:  # The first state is the normal one.
        details.update(role=role, faulty=states[1:])
    for text in filter(str.strip, attributes.get("cost", "").split(",")):
        cost = _COST.match(text)
        if cost is None:
            raise AbduceError("write its costs as in: cost: fix = 20.00, observe = 1.00;")
        details[_COSTS[cost[1]]] = number_in(cost[2])
    for word, attribute in _COSTS.items():
        if f"MS_cost_{word}" in attributes:  # MSBNx's spelling.
            details[attribute] = number_in(attributes[f"MS_cost_{word}"])
    return details


def _probability(
    scanner: Scanner, draft: Draft, row_numbers: dict[tuple[int, ...], RowNumbers]
) -> None:
    line = scanner.line
    child, _, parents = inside(scanner.heading()).partition("|")
    name = _SYNTAX.unquoted(child)
    with located(name):
        # A row's numbers follow a colon or an equals sign, which say nothing more.
        statements = scanner.block().replace(":", " ").replace("=", " ").split(";")
        block = keyed_rows.sorted_statements(statements, ("", "default", "function"))
        function = block.others.get("function", "").strip().removeprefix("is").strip()
        if function not in ("", "max"):
            raise AbduceError(f"of the functions, only max can be read, not {function[:40]!r}")
    dependence = Dependence(line, _SYNTAX.items(parents))
    if function and block.rows and all(map(_has_one_cause_at_most, block.keys)):
        dependence.table, dependence.by_parameters = partial(_noisy_max, block), True
    elif block.rows or block.others:
        dependence.table = partial(_table, block, row_numbers)
    draft.define(name, dependence)


def _table(
    block: Statements, row_numbers: dict[tuple[int, ...], RowNumbers], family: Family
) -> Floats:
    if "" in block.others:
        if block.rows or row_count(family) > 1:
            raise AbduceError("each row needs its parents' state numbers, as in (0, 1): 0.2, 0.8;")
        return child_fastest(numbers_in(block.others[""]), family)
    sizes = family.shape[:-1]
    if sizes not in row_numbers:
        row_numbers[sizes] = _row_numbers(family)
    return keyed_rows.keyed_table(block, row_numbers[sizes], family)


def _row_numbers(family: Family) -> RowNumbers:
    keys = (numbered(len(states)) for states in family.parents.values())
    return RowNumbers(keys, lambda key, count: words_in(key))


def _has_one_cause_at_most(key: str) -> bool:
    return sum(word != "0" for word in words_in(key)) <= 1


def _noisy_max(block: Statements, family: Family) -> NoisyMax:
    """The noisy-MAX whose table has the listed rows: the all-normal one, and each single cause."""
    numbers, parents = _row_numbers(family), list(family.parents)
    rows: dict[tuple[str, int] | None, Floats] = {}
    for key, values in zip(block.keys, keyed_rows.row_values(block, family), strict=True):
        cause = next((p for p in zip(parents, numbers.codes(key), strict=True) if p[1]), None)
        if cause in rows:
            raise AbduceError(f"the row {key}) is given twice")
        rows[cause] = Family(f"the row {key})", family.states, {}).probabilities(values)
    if None not in rows:
        raise AbduceError("function max needs the row in which every parent is in state 0")
    leak, causes = rows[None], {}
    for parent, states in family.parents.items():
        causes[parent] = [np.eye(1, len(leak))[0]]
        for code, state in enumerate(states[1:], 1):
            if (parent, code) not in rows:
                raise AbduceError(f"function max needs the row for {parent}={state} alone")
            place = f"{family.name}: the row for {parent}={state} alone"
            causes[parent].append(_without_leak(rows[parent, code], leak, place))
    return NoisyMax(causes, leak, family.states)


def _without_leak(row: Floats, leak: Floats, place: str) -> Floats:
    """A cause's own row. Under a maximum, cumulative probabilities multiply."""
    together, alone = np.cumsum(row), np.cumsum(leak)
    own = np.divide(np.minimum(together, alone), alone, out=np.zeros(len(row)), where=alone > 0)
    own = np.maximum.accumulate(own)
    if np.abs(own * alone - together).max() > _ROUNDING:
        warn(f"{place} is milder than the leak allows, so the nearest noisy-MAX stands for it")
    return np.diff(own, prepend=0)


def _role_label(variable: Variable) -> str | None:
    if variable.role == "test":
        return "informational"
    if variable.role != "fault" or variable.faulty != variable.states[1:]:
        return None
    return "fixunobs" if variable.observe_cost is None else "fixobs"


def _attributes(variable: Variable) -> list[str]:
    states = ", ".join(map(_SYNTAX.quoted, variable.states))
    lines = [f"type : discrete [ {len(variable.states)} ] = {{ {states} }}"]
    if variable.label:
        lines.append(f"name : {_SYNTAX.quoted(variable.label)}")
    if variable.position:
        lines.append("position : ({:.0f}, {:.0f})".format(*variable.position))
    if variable.role:
        lines.append(f"label : {_role_label(variable)}")
    costs = {word: getattr(variable, attribute) for word, attribute in _COSTS.items()}
    if given := [f"{word} = {cost!r}" for word, cost in costs.items() if cost is not None]:
        lines.append(f"cost : {', '.join(given)}")
    return lines
