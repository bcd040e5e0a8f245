"""The native model file's schema: between a network and the plain data that TOML and JSON spell.

To store another attribute of `Variable`, add a field of the same name to `_Entry`.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from abduce.errors import AbduceError, located, mend
from abduce.model.network import Network, family_of
from abduce.model.noisy_max import NoisyMax, part_families
from abduce.model.tables import Family
from abduce.model.variable import Variable

FORMAT = 1

_Name = str | bool | int | float  # People leave the quotes off `true` and `0`.
_Rows = list[Any] | dict[str, Any]
_Schema = TypeVar("_Schema", bound=Struct)


class _NoisyMax(Struct, omit_defaults=True, kw_only=True):
    order: tuple[_Name, ...] = ()
    leak: float | _Rows | None = None
    causes: dict[str, float | _Rows] = {}
    counts: dict[str, _Rows] | None = None
    prior: float | dict[str, _Rows] | None = None


class _Entry(Struct, omit_defaults=True):
    """One variable. Files are written in the order of these fields."""

    label: str | None = None
    role: str | None = None
    states: tuple[_Name, ...] | None = None
    faulty: _Name | tuple[_Name, ...] = ()
    observe_cost: float | None = None
    repair_cost: float | None = None
    position: tuple[float, float] | None = None
    parents: _Name | tuple[_Name, ...] = ()
    deterministic: bool = False
    keep_zeros: bool = False
    latent: bool = False
    table: _Rows | None = None
    noisy_max: dict[str, Any] | None = None
    counts: _Rows | None = None
    expected_counts: bool = False
    prior: float | _Rows | None = None


class _File(Struct, omit_defaults=True):
    format: int
    name: str | None = None
    states: tuple[_Name, ...] = ()
    variables: dict[str, Any] = {}


def from_document(document: Any) -> Network:
    """The network that a decoded file describes."""
    _check_format(document)
    file = _checked(document, _File)
    variables = [_variable(name, entry, file.states) for name, entry in file.variables.items()]
    return Network(variables, file.name)


def to_document(network: Network) -> dict[str, Any]:
    """The network as dictionaries, lists, text and numbers."""
    [(commonest, uses)] = Counter(v.states for v in network.variables.values()).most_common(1)
    states = commonest if uses > max(1, len(network.variables) / 2) else ()
    entries = {name: _entry(network, name, states) for name in network.variables}
    document: dict[str, Any] = msgspec.to_builtins(_File(FORMAT, network.name, states, entries))
    return document


def _check_format(document: Any) -> None:
    """Done before all else: a later format may have keys that this one would call mistyped."""
    if not isinstance(document, dict) or "format" not in document:
        raise AbduceError(f"a model file needs the key 'format' at its top, set to {FORMAT}")
    version = document["format"]
    if isinstance(version, int) and version > FORMAT:
        raise AbduceError(
            f"the file has format {version}, and this version of abduce reads format {FORMAT}; "
            "upgrade abduce"
        )
    if version != FORMAT:
        raise AbduceError(f"format must be the number {FORMAT}, not {version!r}")


def _checked(data: Any, schema: type[_Schema]) -> _Schema:
    for key in data if isinstance(data, dict) else ():
        if key not in schema.__struct_fields__:
            raise AbduceError(f"unknown key {key!r}; {mend(key, schema.__struct_fields__)}")
    try:
        return msgspec.convert(data, schema)
    except msgspec.ValidationError as error:
        cause, _, key = str(error).replace(" | null", "").partition(" - at `$.")
        cause = cause[0].lower() + cause[1:].replace("`", "")
        raise AbduceError(f"{key.rstrip('`')}: {cause}" if key else cause) from None


def _names(given: _Name | Sequence[_Name]) -> list[str]:
    names = given if isinstance(given, tuple) else (given,)
    return [str(name).lower() if isinstance(name, bool) else str(name) for name in names]


def _variable(name: str, data: Any, default_states: tuple[_Name, ...]) -> Variable:
    with located(name):
        entry = _checked(data, _Entry)
        attributes = msgspec.structs.asdict(entry)
        if attributes.pop("noisy_max") is not None:
            if entry.table is not None:
                raise AbduceError("give a table or noisy_max, not both")
            with located("noisy_max"):
                noisy = _checked(entry.noisy_max, _NoisyMax)
            order = _names(noisy.order)
            attributes["table"] = NoisyMax(
                noisy.causes, noisy.leak, order, noisy.counts, noisy.prior
            )
    attributes.update(
        states=_names(default_states if entry.states is None else entry.states),
        parents=_names(entry.parents),
        faulty=_names(entry.faulty),
    )
    return Variable(name, **attributes)


def _entry(network: Network, name: str, default_states: tuple[str, ...]) -> _Entry:
    variable, family = network.variable(name), family_of(network, name)
    entry = _Entry(**{k: v for k, v in vars(variable).items() if k in _Entry.__struct_fields__})
    if variable.states == default_states:
        entry.states = None
    if isinstance(variable.table, NoisyMax):
        entry.table, entry.noisy_max = None, _noisy_max_entry(variable.table, family)
    elif variable.table is not None:
        entry.table = _keyed(variable.table, list(family.parents.values()))
    if variable.counts is not None:
        entry.counts = _keyed(variable.counts, list(family.parents.values()))
    if variable.prior is not None and not isinstance(variable.prior, float):
        entry.prior = _keyed(variable.prior, list(family.parents.values()))
    return entry


def _noisy_max_entry(noisy: NoisyMax, family: Family) -> dict[str, Any]:
    families = part_families(family)

    def keyed(parts: Any) -> Any:
        if not isinstance(parts, Mapping):
            return parts
        return {key: _keyed(parts[key], [*families[key].parents.values()]) for key in parts}

    entry = {"order": noisy.order, "leak": _keyed(noisy.leak, [])}
    parts = {"causes": noisy.causes, "counts": noisy.counts, "prior": noisy.prior}
    return entry | {key: keyed(given) for key, given in parts.items() if given is not None}


def _keyed(table: Any, parent_states: list[tuple[str, ...]]) -> _Rows:
    """An array's rows, keyed by one parent's states a level."""
    if not parent_states:
        return [int(x) if x.is_integer() and x < 1e15 else x for x in table.tolist()]
    states, *rest = parent_states
    return {state: _keyed(rows, rest) for state, rows in zip(states, table, strict=True)}
