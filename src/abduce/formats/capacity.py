"""Cutting a network down to what a format can hold, and saying what that changed."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from abduce.errors import listing
from abduce.formats.draft import UNNAMED
from abduce.model.network import Network, require_tables
from abduce.model.noisy_max import NoisyMax
from abduce.model.variable import Variable

Spelling = Callable[[str], str]
"""From some text to the nearest that a format allows."""

_DETAILS = {field.name: field.default for field in fields(Variable) if field.kw_only}
_IN_WORDS = {
    "observe_cost": "cost to observe",
    "repair_cost": "cost to repair",
    "deterministic": "deterministic mark",
    "latent": "latent mark",
    "keep_zeros": "mark to keep the zeros",
    "expected_counts": "mark that EM made the counts",
}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_SIGNS = {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", "+": "_plus"}


def one_line(text: str) -> str:
    """Text with no control characters, and no space at its ends."""
    return _UNPRINTABLE.sub(" ", text).strip() or "_"


def without_quotes(text: str) -> str:
    """Like `one_line`, for formats whose readers do not all know how to escape a quote."""
    return one_line(text).replace('"', "'")


def identifier(text: str) -> str:
    """ASCII letters, digits and underscores, starting with a letter.

    >>> [identifier(text) for text in ("très élevé", "<5", "12+", "None")]
    ['tres_eleve', 'lt_5', 'x12_plus', 'None']
    """
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    word = re.sub(r"[<>]=|[^A-Za-z0-9_]", lambda m: _SIGNS.get(m[0], "_"), "".join(letters))
    return word if word[:1].isalpha() else f"x{word}"


def avoiding(keywords: Collection[str], spelling: Spelling) -> Spelling:
    """Like `spelling`, where some words in lower case are reserved."""
    return lambda text: word.capitalize() if (word := spelling(text)) in keywords else word


@dataclass(frozen=True)
class Capacity:
    """What a format can hold, beyond states, parents and tables.

    Attributes:
        title: What messages call the format.
        details: The attributes of `Variable` that it has a place for, and "noisy_max".
        holds_role: Whether it can say what a variable's role is.
        whole_positions: Positions are whole numbers.
    """

    title: str
    details: Collection[str] = ()
    network_name: Spelling = one_line
    name: Spelling = one_line
    state: Spelling = one_line
    label: Spelling = one_line
    holds_role: Callable[[Variable], bool] = lambda variable: False
    whole_positions: bool = False

    def fit(self, network: Network) -> tuple[Network, list[str]]:
        """The nearest network that the format holds, and a sentence for each kind of change."""
        require_tables(network)
        fitting = _Fitting(self, network)
        variables = [fitting.variable(variable) for variable in network.variables.values()]
        name = self.network_name(network.name or UNNAMED)
        if network.name and name != network.name:
            fitting.note("cannot spell the network's name; changed", _change(network.name, name))
        return Network(variables, name), fitting.sentences()


class _Fitting:
    """One network on its way into one format."""

    def __init__(self, capacity: Capacity, network: Network) -> None:
        self._capacity = capacity
        self._network = network
        self._changes: dict[str, dict[str, None]] = {}
        names = self._respelled(list(network.variables), capacity.name, "variables")
        self._names = dict(zip(network.variables, names, strict=True))

    def note(self, cause: str, subject: str) -> None:
        self._changes.setdefault(cause, {})[subject] = None

    def sentences(self) -> list[str]:
        return [
            f"{self._capacity.title} {cause} {listing(subjects, most=50)}."
            for cause, subjects in self._changes.items()
        ]

    def variable(self, variable: Variable) -> Variable:
        states = self._respelled(variable.states, self._capacity.state, "states")
        renamed = dict(zip(variable.states, states, strict=True))
        details = self._details(variable)
        details["faulty"] = [renamed[state] for state in variable.faulty if "role" in details]
        parents = [self._names[parent] for parent in variable.parents]
        table = self._table(variable, renamed)
        return Variable(self._names[variable.name], states, parents, table, **details)

    def _table(self, variable: Variable, renamed: dict[str, str]) -> Any:
        table = variable.table
        if isinstance(table, NoisyMax):
            if "noisy_max" in self._capacity.details:
                if table.counts is not None:
                    self.note("has no place for the counts of", variable.name)
                causes = {self._names[cause]: rows for cause, rows in table.causes.items()}
                return NoisyMax(causes, table.leak, [renamed[state] for state in table.order])
            self.note("is written without noisy-MAX; wrote the full table of", variable.name)
        return self._network.table(variable.name)

    def _details(self, variable: Variable) -> dict[str, Any]:
        """The attributes that the variable has and that the format has a place for."""
        details = {}
        for key, default in _DETAILS.items():
            value = getattr(variable, key)
            if key == "faulty" or value is default or (isinstance(value, Sequence) and not value):
                continue
            if key == "role" and not self._capacity.holds_role(variable):
                self.note("has no place for the role of", f"{variable.name} ({value})")
            elif key == "role" or key in self._capacity.details:
                details[key] = value
            else:
                self.note(f"has no place for the {_IN_WORDS.get(key, key)} of", variable.name)
        return self._approximated(details, variable)

    def _approximated(self, details: dict[str, Any], variable: Variable) -> dict[str, Any]:
        capacity, name = self._capacity, variable.name
        if "label" in details:
            details["label"] = capacity.label(details["label"])
            if details["label"] != variable.label:
                self.note("cannot spell every label; changed that of", name)
        if "position" in details and capacity.whole_positions:
            details["position"] = tuple(map(round, details["position"]))
            if details["position"] != variable.position:
                self.note("has whole positions; rounded that of", name)
        if "counts" in details:
            if variable.prior is not None:  # Experience is all that a row rests on.
                details["counts"] = details["counts"] + variable.prior
            if not _follow_table(details["counts"], self._network.table(name)):
                self.note("holds one count a row; kept only the rows' totals for", name)
        return details

    def _respelled(self, names: Sequence[str], spelling: Spelling, kind: str) -> list[str]:
        spelled = list(_distinct(names, spelling))
        for old, new in zip(names, spelled, strict=True):
            if old != new:
                self.note(f"cannot spell the names of some {kind}; changed", _change(old, new))
        return spelled


def _distinct(names: Sequence[str], spelling: Spelling) -> Iterable[str]:
    """Each name's spelling, numbered where it would clash. Names that are allowed never change."""
    spelled = [spelling(name) for name in names]
    taken = {name for name, new in zip(names, spelled, strict=True) if name == new}
    for position, (name, new) in enumerate(zip(names, spelled, strict=True), 1):
        if name != new:
            stem, number = new, position
            while new in taken:
                # Cut, so that the number survives a limit on length.
                new, number = spelling(f"{stem[:20]}_{number}"), number + 1
            taken.add(new)
        yield new


def _change(old: str, new: str) -> str:
    return f"{old!r} to {new!r}"


def _follow_table(counts: Any, table: Any) -> bool:
    """Whether the counts can be had back from their rows' totals and the table."""
    return np.allclose(counts, counts.sum(axis=-1, keepdims=True) * table, rtol=1e-9, atol=0)
