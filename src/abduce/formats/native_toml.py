"""The native model file in TOML, the spelling for people."""

import json
import re
from collections.abc import Iterator
from typing import Any

import tomli  # The standard tomllib, compiled: twice as fast.

from abduce.errors import AbduceError
from abduce.formats.limits import TOO_DEEP
from abduce.formats.native import from_document, to_document
from abduce.formats.storage import text_of
from abduce.model.network import Network

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_PLACE = re.compile(r"(.*) \(at line (\d+), column \d+\)", re.DOTALL)
_MENDS = {
    "Invalid value": "text needs straight quotes, and a number a digit before its point",
    "Cannot overwrite": "this key is given twice",
    "Cannot declare": "this variable is given twice",
    "Expected '='": "a key with spaces or signs in it needs quotes",
    "Unclosed array": "put commas between the items, and close the list with ]",
}


def read(data: bytes) -> Network:
    text = text_of(data)
    try:
        document = tomli.loads(text)
    except RecursionError:
        raise AbduceError(TOO_DEEP) from None
    except ValueError as error:
        raise AbduceError(_explained(str(error))) from None
    return from_document(document)


def write(network: Network) -> tuple[str, list[str]]:
    # TOML libraries write a header for each level of keys, where we want one line a table row.
    document = to_document(network)
    variables = document.pop("variables")
    lines = list(_assignments(document))
    for name, entry in variables.items():
        lines += ["", f"[variables.{_key(name)}]", *_assignments(entry)]
    return "\n".join(lines) + "\n", []


def _explained(message: str) -> str:
    place = _PLACE.fullmatch(message)
    cause = place[1] if place else message
    mends = [mend for start, mend in _MENDS.items() if cause.startswith(start)]
    explained = "; ".join([cause[0].lower() + cause[1:], *mends])
    return f"line {place[2]}: {explained}" if place else explained


def _assignments(table: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _assignments(value, f"{prefix}{_key(key)}.")
        else:
            yield f"{prefix}{_key(key)} = {_value(value)}"


def _key(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) else _value(key)


def _value(value: Any) -> str:
    """JSON's text, numbers and lists are also TOML's, but for the delete character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
