"""BIF, the Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and aGrUM write it."""

import re
from functools import partial

from abduce.errors import AbduceError
from abduce.formats import keyed_rows
from abduce.formats.capacity import Capacity, one_line, without_quotes
from abduce.formats.draft import Dependence, Draft, Node, child_slowest
from abduce.formats.keyed_rows import RowNumbers
from abduce.formats.numerals import numbers_in, spelled
from abduce.formats.properties import details_in, properties_of
from abduce.formats.scanner import Scanner, Syntax, inside
from abduce.formats.storage import text_of
from abduce.model.network import Network
from abduce.model.tables import Family
from abduce.runtime.arrays import Floats

_SYNTAX = Syntax("//", "/*", escapes=False)
_DISCRETE = re.compile(r"\s*discrete\s*(?:\[\s*([0-9]{1,9})\s*\]\s*)?", re.IGNORECASE)
_PUNCTUATION = re.compile(r'["(){},;|]|/(?=[/*])')
_UP_TO_COMMA = re.compile(r"\s*+[(\[][^,()\[\]]++,[^,()\[\]]++[)\]]\s*+|[^,]++")
_BAR = re.compile(r'((?:[^|"]++|"[^"]*+"?)*+)\|?(.*)', re.DOTALL)


def _state(text: str) -> str:
    """Quotes would allow any name, but few readers look inside them."""
    return _PUNCTUATION.sub("_", one_line(text))


def _name(text: str) -> str:
    return re.sub(r"\s", "_", _state(text))


def _label(text: str) -> str:
    return without_quotes(text).replace(";", ",")


_CAPACITY = Capacity("BIF", {"label", "position"}, _name, _name, _state, _label)


def read(data: bytes) -> Network:
    text = text_of(data)
    if re.match(r"\s*<", text):  # Weka gives XMLBIF files this suffix too.
        from abduce.formats import xmlbif

        return xmlbif.read(data)
    return _Reader(text).network()


def write(network: Network) -> tuple[str, list[str]]:
    network, notes = _CAPACITY.fit(network)
    lines = [f"network {network.name} {{", "}"]
    for name, variable in network.variables.items():
        states = ", ".join(map(_word, variable.states))
        lines += [
            f"variable {name} {{",
            f"  type discrete [ {len(variable.states)} ] {{ {states} }};",
            *(f"  property {text};" for text in properties_of(variable)),
            "}",
        ]
    for name, variable in network.variables.items():
        lines.append(keyed_rows.written_heading(name, variable.parents))
        if variable.parents:
            keys = [list(map(_word, network.states(parent))) for parent in variable.parents]
            lines += keyed_rows.written_rows(network.table(name), keys, "")
        else:
            lines.append(f"  table {spelled(network.table(name), ', ')};")
        lines.append("}")
    return "\n".join(lines) + "\n", notes


class _Reader:
    def __init__(self, text: str) -> None:
        self._scanner = Scanner(text, _SYNTAX)
        self._draft = Draft()
        self._row_numbers: dict[tuple[tuple[str, ...], ...], RowNumbers] = {}

    def network(self) -> Network:
        scanner, name = self._scanner, None
        blocks = []
        with scanner.naming_lines():
            while scanner.peek():
                keyword = scanner.expect("network", "variable", "probability")
                line, heading = scanner.line, scanner.heading()
                if keyword == "variable":
                    self._variable(_SYNTAX.unquoted(heading), line)
                elif keyword == "probability":
                    blocks.append((line, inside(heading), scanner.block()))
                else:
                    name = _SYNTAX.unquoted(heading)
                    scanner.block()
                scanner.accept(";")
        for line, heading, body in blocks:
            self._probability(line, heading, body)
        return self._draft.network(name)

    def _variable(self, name: str, line: int) -> None:
        scanner, types, properties = self._scanner, [], []
        for keyword in scanner.entries():
            if keyword.lower() == "type":
                types.append(scanner.value())
            elif keyword.lower() == "property":
                properties.append(_SYNTAX.unquoted(scanner.value()))
            else:
                raise AbduceError(f"{name}: expected 'type' or 'property', but found {keyword!r}")
        if len(types) != 1:
            raise AbduceError(f"{name}: it needs one line such as: type discrete [2] {{no, yes}};")
        if types[0].lower().startswith("continuous"):
            self._draft.refuse("continuous", name)
        else:
            self._draft.declare(Node(name, line, _states(name, types[0]), details_in(properties)))

    def _probability(self, line: int, heading: str, body: str) -> None:
        child, parents = _BAR.findall(heading)[0]
        names = self._variable_names(child) + self._variable_names(parents)
        if not names:
            raise AbduceError(f"line {line}: the table names no variable")
        table = partial(self._table, body) if body.strip() else None
        self._draft.define(names[0], Dependence(line, names[1:], table))

    def _variable_names(self, text: str) -> list[str]:
        """Unquoted names may have spaces in them, or have only spaces between them."""
        names = [name.strip() for name in text.split(",")]
        return names if all(name in self._draft.nodes for name in names) else _SYNTAX.items(text)

    def _table(self, body: str, family: Family) -> Floats:
        statements = _SYNTAX.statements(body)
        block = keyed_rows.sorted_statements(statements, ("table", "default", "property"))
        if "table" in block.others:
            if block.rows:
                raise AbduceError("give either a table or a row for each state of the parents")
            return child_slowest(numbers_in(block.others["table"]), family)
        states = tuple(family.parents.values())
        if states not in self._row_numbers:
            self._row_numbers[states] = RowNumbers(states, _state_names)
        return keyed_rows.keyed_table(block, self._row_numbers[states], family)


def _states(name: str, declaration: str) -> tuple[str, ...]:
    kind = _DISCRETE.match(declaration)
    if kind is None:
        raise AbduceError(f"{name}: its type must be discrete, not {declaration[:40]!r}")
    count = int(kind[1]) if kind[1] else None
    states = _state_names(inside(declaration[kind.end() :], "{}"), count)
    if count not in (None, len(states)):
        raise AbduceError(f"{name}: it declares {count} states, but lists {len(states)}")
    return tuple(states)


def _state_names(text: str, count: int | None) -> list[str]:
    """Commas part the names if that gives the right count, as unquoted names may have spaces."""
    names = [name.strip() for name in text.split(",")]
    if '"' in text:
        return _SYNTAX.items(text)
    if len(names) != count:  # As pandas and R name their bins: (0, 5]
        names = [name.strip() for name in _UP_TO_COMMA.findall(text)]
    if "" in names or (len(names) != count if count else len(names) == 1):
        return _SYNTAX.items(text)
    return names


def _word(name: str) -> str:
    return name if len(name.split()) == 1 else _SYNTAX.quoted(name)
