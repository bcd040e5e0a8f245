"""The free-text `key = value` properties in which BIF and XMLBIF keep labels and positions."""

from collections.abc import Iterable
from typing import Any

from abduce.formats.numerals import point_in, spelled
from abduce.model.variable import Variable


def details_in(properties: Iterable[str]) -> dict[str, Any]:
    """The attributes of a `Variable` that these properties give."""
    details: dict[str, Any] = {}
    for text in properties:
        key, _, value = (part.strip() for part in text.partition("="))
        if key == "position":
            details["position"] = point_in(value)
        elif key == "label":
            details["label"] = value[1:-1] if value[:1] == value[-1:] == '"' else value
    return details


def properties_of(variable: Variable) -> list[str]:
    properties = [f'label = "{variable.label}"'] if variable.label else []
    if variable.position:
        properties.append(f"position = ({spelled(variable.position, ', ')})")
    return properties
