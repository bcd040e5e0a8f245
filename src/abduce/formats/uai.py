"""The UAI competitions' models and `.evid` findings. Variables and states are "0", "1", ..."""

import math
import re
from functools import cache
from itertools import islice

import numpy as np

from abduce.errors import AbduceError, located
from abduce.formats import limits
from abduce.formats.capacity import Capacity
from abduce.formats.numerals import numbered, numbers_in, spelled_rows
from abduce.formats.storage import text_of
from abduce.model.factor import Factor
from abduce.model.factor_graph import FactorGraph, Model
from abduce.model.network import Network
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats

_COMMENT = re.compile(r"#.*")  # Not in the specification, but aGrUM writes them.
_KIND = re.compile(r"\s*+(BAYES|MARKOV)\b", re.IGNORECASE)
_WORD = re.compile(r"[^\s,()]+")
_CAPACITY = Capacity("UAI", network_name=str, name=str, state=str)


class _Numbers:
    """A file's numbers, parsed at once and taken in turn. As a `str`, it is the line reached."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._taken = 0
        try:
            self._numbers = numbers_in(text)
        except AbduceError:
            for number, line in enumerate(text.split("\n"), 1):
                with located(f"line {number}"):
                    numbers_in(line)
            raise

    def __str__(self) -> str:
        words = islice(_WORD.finditer(self._text), max(self._taken - 1, 0), None)
        start = next((word.start() for word in words), 0)
        return "line " + str(self._text.count("\n", 0, start) + 1)

    @property
    def remaining(self) -> int:
        return len(self._numbers) - self._taken

    def take(self, count: int, what: str) -> Floats:
        if count > self.remaining:
            self._taken = len(self._numbers)
            raise AbduceError(f"the file ends before {what} is complete")
        self._taken += count
        return self._numbers[self._taken - count : self._taken]

    def whole(self, what: str, least: int = 0, most: float = math.inf) -> int:
        value = float(self.take(1, what)[0])
        if not (value.is_integer() and least <= value <= most):
            bounds = f"at least {least}" if most == math.inf else f"from {least} to {most}"
            raise AbduceError(f"{what} must be a whole number, {bounds}, not {value:g}")
        return int(value)

    def finish(self) -> None:
        if self.remaining:
            self._taken += 1
            raise AbduceError("the file goes on after its last declared number")


def read(data: bytes) -> Model:
    text = _COMMENT.sub("", text_of(data))
    kind = _KIND.match(text)
    if kind is None:
        raise AbduceError("a UAI model starts with the word BAYES or MARKOV")
    numbers = _Numbers(text[: kind.start(1)] + text[kind.end() :])
    with located(numbers):
        states = _states(numbers)
        scopes = [_scope(numbers, len(states)) for _ in range(numbers.whole("the table count"))]
        tables = [_table(numbers, [len(states[name]) for name in scope]) for scope in scopes]
        numbers.finish()
    if kind[1].upper() == "BAYES":
        return _network(states, scopes, tables)
    axes = ({name: states[name] for name in scope} for scope in scopes)
    return FactorGraph(map(Factor, axes, tables), states)


def read_findings(data: bytes) -> dict[str, str]:
    """A count of findings, then each variable and state. Before 2014, a count of cases led them."""
    text = _COMMENT.sub("", text_of(data))
    numbers = _Numbers(text)
    findings: dict[str, str] = {}
    with located(numbers):
        if numbers.remaining == 0:
            return findings
        count = numbers.whole("the number of findings")
        if numbers.remaining != 2 * count or _has_a_case_a_line(text):
            if count != 1:
                raise AbduceError(
                    f"expected {count} pairs of a variable and a state; "
                    "if the file holds several cases, keep one"
                )
            count = numbers.whole("the number of findings")
        for _ in range(count):
            name, state = str(numbers.whole("a variable")), str(numbers.whole("a state"))
            if findings.setdefault(name, state) != state:
                raise AbduceError(f"variable {name} is given two states")
        numbers.finish()
    return findings


def write(model: Model) -> tuple[str, list[str]]:
    notes: list[str] = []
    if isinstance(model, Network):
        network, notes = _CAPACITY.fit(model)
        factors = [((*network.parents(v), v), network.table(v)) for v in network.variables]
    else:
        factors = [(factor.variables, _weights(factor)) for factor in model.factors]
    numbers = {name: str(number) for number, name in enumerate(model.variables)}
    sizes = [len(variable.states) for variable in model.variables.values()]
    if any(
        name != numbers[name] or model.states(name) != numbered(size)
        for name, size in zip(numbers, sizes, strict=True)
    ):
        notes.insert(0, "UAI has no names; numbered the variables and states in order, from 0.")
    lines = ["BAYES" if isinstance(model, Network) else "MARKOV", str(len(sizes))]
    lines += [" ".join(map(str, sizes)), str(len(factors))]
    lines += [" ".join([str(len(scope)), *(numbers[v] for v in scope)]) for scope, _ in factors]
    for _, table in factors:
        lines += ["", str(table.size), *spelled_rows(np.atleast_1d(table))]
    return "\n".join(lines) + "\n", notes


def _has_a_case_a_line(text: str) -> bool:
    """Several cases can add up to the length of one. Their lines still give them away."""
    first, *cases = filter(len, map(numbers_in, text.split("\n")))
    each_counted = all(case[0] == (len(case) - 1) / 2 for case in cases)
    return bool(len(first) == 1 and first[0] == len(cases) > 0 and each_counted)


def _states(numbers: _Numbers) -> dict[str, tuple[str, ...]]:
    count = numbers.whole("the number of variables", 1)
    sizes = [numbers.whole("a number of states", 1) for _ in range(count)]
    limits.require_within(limits.MAX_STATES, sum(sizes), "states")
    return dict(zip(numbered(count), map(cache(numbered), sizes), strict=True))


def _scope(numbers: _Numbers, variables: int) -> list[str]:
    count = numbers.whole("the size of a scope", 0, limits.MAX_AXES)
    scope = [str(numbers.whole("a variable", 0, variables - 1)) for _ in range(count)]
    if len(set(scope)) < count:
        raise AbduceError("this scope lists a variable twice")
    return scope


def _table(numbers: _Numbers, shape: list[int]) -> Floats:
    size = numbers.whole("the size of a table")
    if size != math.prod(shape):
        raise AbduceError(f"this table declares {size:,} entries, but its scope has shape {shape}")
    return numbers.take(size, "a table").reshape(shape)


def _network(
    states: dict[str, tuple[str, ...]], scopes: list[list[str]], tables: list[Floats]
) -> Network:
    """Each table belongs to the last variable of its scope, wherever the table stands."""
    try:
        children = [scope[-1] if scope else "" for scope in scopes]
        if sorted(children) != sorted(states):
            raise AbduceError("each variable must come last in the scope of exactly one table")
        given = {v: (s[:-1], t) for v, s, t in zip(children, scopes, tables, strict=True)}
        return Network(Variable(name, states[name], *given[name]) for name in states)
    except AbduceError as error:
        raise AbduceError(
            f"as a Bayesian network: {error}; "
            "to read the tables as free weights, write MARKOV for BAYES"
        ) from None


def _weights(factor: Factor) -> Floats:
    values = factor.values
    if np.any(np.isinf(values) | ((values == 0) & np.isfinite(factor.log_values))):
        raise AbduceError("a factor's entries are too large or small to write; normalise it first")
    return values
