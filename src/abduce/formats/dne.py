"""Netica's DNE, also called DNET."""

import re
from functools import partial
from itertools import pairwise

import numpy as np

from abduce.errors import AbduceError, located, mend
from abduce.formats import limits
from abduce.formats.capacity import Capacity, identifier
from abduce.formats.draft import (
    Dependence,
    Draft,
    Node,
    child_fastest,
    codes_of,
    experience_of,
    from_outcomes,
    outcomes_of,
    row_count,
)
from abduce.formats.numerals import (
    nested,
    number_in,
    numbered,
    numbers_in,
    point_in,
    spelled_rows,
    words_in,
)
from abduce.formats.scanner import Scanner, Syntax, inside, record
from abduce.formats.storage import text_of
from abduce.model.network import Network
from abduce.model.tables import Family
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats

_Fields = dict[str, str]

_SYNTAX = Syntax("//", "/*")
_LONGEST_NAME = 30
_INNERMOST_LIST = re.compile(r"\([^()]*+\)")
_UNDEFINED = re.compile(r"@undef|\*")
_CENTRE = re.compile(r"\bcenter\s*+=([^;]*+)")


def _name(text: str) -> str:
    return identifier(text)[:_LONGEST_NAME]


_CAPACITY = Capacity(
    "DNE",
    {"label", "position", "counts", "deterministic"},
    network_name=_name,
    name=_name,
    state=_name,
    label=str,
    whole_positions=True,
)


def read(data: bytes) -> Network:
    return _Reader(text_of(data)).network()


def write(network: Network) -> tuple[str, list[str]]:
    network, notes = _CAPACITY.fit(network)
    lines = ["// ~->[DNET-1]->~", "", f"bnet {network.name} {{"]
    if any(variable.position for variable in network.variables.values()):
        lines += ["visual V1 {", "  };"]
    for name, variable in network.variables.items():
        fields = _written_fields(variable, network.table(name))
        lines += ["", f"node {name} {{", *(f"  {field};" for field in fields), "  };"]
    return "\n".join([*lines, "};"]) + "\n", notes


class _Reader:
    def __init__(self, text: str) -> None:
        self._scanner = Scanner(text, _SYNTAX)
        self._draft = Draft()
        self._classes: dict[str, _Fields] = {}
        self._numbered_states = 0

    def network(self) -> Network:
        scanner = self._scanner
        with scanner.naming_lines():
            while scanner.accept("define"):
                self._define()
                scanner.accept(";")
            scanner.expect("bnet")
            name = _SYNTAX.unquoted(scanner.heading())
            for word in scanner.entries():
                if word == "node":
                    self._node()
                elif word == "define":
                    self._define()
                else:
                    self._field(word, {})
            scanner.accept(";")
            if scanner.take():
                raise AbduceError("the file goes on after its network; keep one network a file")
        return self._draft.network(name)

    def _define(self) -> None:
        """A class, whose fields nodes may inherit."""
        self._scanner.expect("node")
        name = self._scanner.name()
        self._classes[name] = self._fields()

    def _fields(self) -> _Fields:
        inherited: _Fields = {}
        for name in words_in(self._scanner.heading()):
            if name not in self._classes:
                raise AbduceError(f"no node class {name[:40]!r}; {mend(name, self._classes)}")
            inherited |= self._classes[name]
        own: _Fields = {}
        for word in self._scanner.entries():
            self._field(word, own)
        return inherited | own

    def _field(self, word: str, fields: _Fields) -> None:
        """Take `word = value;`, or a named block such as `visual V1 {...};`."""
        scanner = self._scanner
        if scanner.accept("="):
            record(fields, word, scanner.value())
            return
        scanner.heading()
        block = scanner.block()
        if word == "visual" and (centre := _CENTRE.search(block)):
            fields.setdefault("center", centre[1])

    def _node(self) -> None:
        name, line = self._scanner.name(), self._scanner.line
        fields = self._fields()
        kind = fields.get("kind", "NATURE")
        if kind in ("CONSTANT", "ASSUME"):  # A caption, or a parameter of equations.
            return
        if kind != "NATURE":
            self._draft.refuse(kind.lower(), name)
        elif fields.get("discrete") == "FALSE" and "levels" not in fields:
            self._draft.refuse("continuous", name)
        elif "persist" in fields or set(words_in(fields.get("delays", ""))) - {"0"}:
            self._draft.refuse("temporal", name)
        else:
            with located(name):
                states, dependence = self._states(fields), _dependence(fields, line)
            details = {
                "label": _SYNTAX.unquoted(fields.get("title", "")),
                "position": point_in(fields.get("center", "")),
                "deterministic": fields.get("chance") == "DETERMIN" or "functable" in fields,
            }
            self._draft.declare(Node(name, line, states, details))
            self._draft.define(name, dependence)

    def _states(self, fields: _Fields) -> tuple[str, ...]:
        """The states' names; failing those, their titles, levels, intervals or numbers."""
        levels = words_in(fields.get("levels", ""))
        if fields.get("discrete") == "FALSE":
            levels = [f"{low} to {high}" for low, high in pairwise(levels)]
        for key in ("states", "statetitles"):
            names = _SYNTAX.items(inside(fields.get(key, "()")))
            if names and all(names) and (key == "states" or len(levels) in (0, len(names))):
                return tuple(names)
        if levels or "numstates" not in fields:
            return tuple(levels)
        count = number_in(fields["numstates"])
        if not (count.is_integer() and count > 0):
            raise AbduceError(f"numstates must be a whole number, at least 1, not {count:g}")
        self._numbered_states += int(count)
        limits.require_within(limits.MAX_STATES, self._numbered_states, "states")
        return numbered(int(count))


def _dependence(fields: _Fields, line: int) -> Dependence:
    dependence = Dependence(line, _SYNTAX.items(inside(fields.get("parents", "()"))))
    if "probs" in fields:
        dependence.table = partial(_probabilities, fields["probs"])
    elif "functable" in fields:
        dependence.table = partial(_function, fields)
    elif "equation" in fields:
        dependence.table = _refuse_equation
    if "numcases" in fields:
        dependence.experience = numbers_in(_UNDEFINED.sub("0", fields["numcases"]))
    return dependence


def _probabilities(text: str, family: Family) -> Floats:
    if "@" in text or "*" in text:
        raise AbduceError("its table has undefined or impossible entries; fill them in")
    numbers, rows = numbers_in(text), row_count(family)
    given = len(family.states) - 1
    # Old files leave out each row's last probability. Each row then has its own brackets.
    if len(numbers) == rows * given and len(_INNERMOST_LIST.findall(text)) == rows:
        first = numbers.reshape(rows, given)
        with np.errstate(all="ignore"):  # The network refuses what is not finite.
            numbers = np.column_stack([first, np.maximum(1 - first.sum(axis=1), 0)]).ravel()
    return child_fastest(numbers, family)


def _function(fields: _Fields, family: Family) -> Floats:
    """A function table gives each row a state's name, its number after `#`, or a real value."""
    outcomes = _SYNTAX.items(re.sub("[()]", " ", fields["functable"]))
    codes = {f"#{code}": code for code in range(len(family.states))} | codes_of(family.states)
    if "levels" in fields:
        levels = numbers_in(fields["levels"])
        for outcome in [word for word in dict.fromkeys(outcomes) if word not in codes]:
            value = number_in(outcome)
            holds = levels == value
            if fields.get("discrete") == "FALSE":
                holds = _holding_interval(levels, value)
            if len(holds) == len(family.states) and holds.any():
                codes[outcome] = int(holds.argmax())
    return from_outcomes(outcomes, codes, family)


def _holding_interval(levels: Floats, value: float) -> Floats:
    """For each interval, how well it holds `value`: one that ends there yields to any other."""
    low, high = np.minimum(levels[:-1], levels[1:]), np.maximum(levels[:-1], levels[1:])
    holds = (low <= value) & (value <= high)
    return np.where((value < high) | (low == high), 1.0 * holds, 0.5 * holds)


def _refuse_equation(family: Family) -> Floats:
    raise AbduceError("it has an equation but no table; use Equation to Table in Netica, and save")


def _written_fields(variable: Variable, table: Floats) -> list[str]:
    fields = [
        "kind = NATURE",
        "discrete = TRUE",
        f"chance = {'DETERMIN' if variable.deterministic else 'CHANCE'}",
        f"states = ({', '.join(variable.states)})",
        f"parents = ({', '.join(variable.parents)})",
    ]
    by_parents = partial(nested, shape=table.shape[:-1], separator=",\n    ")
    if variable.deterministic:
        fields.append(f"functable = {by_parents(outcomes_of(table, variable.states))}")
    else:
        fields.append(f"probs = {by_parents([f'({row})' for row in spelled_rows(table, ', ')])}")
    if variable.counts is not None:
        fields.append(f"numcases = {by_parents(spelled_rows(experience_of(variable)))}")
    if variable.label:
        fields.append(f"title = {_SYNTAX.quoted(variable.label)}")
    if variable.position:
        fields.append("visual V1 {{center = ({:.0f}, {:.0f});}}".format(*variable.position))
    return fields
