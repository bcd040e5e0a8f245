"""The native model file in JSON, the spelling for programs."""

import json
from typing import Any

from abduce.errors import AbduceError
from abduce.formats.limits import TOO_DEEP
from abduce.formats.native import from_document, to_document
from abduce.formats.storage import text_of
from abduce.model.network import Network
from abduce.model.variable import distinct_names


def read(data: bytes) -> Network:
    try:
        document = json.loads(text_of(data), object_pairs_hook=_without_repeats)
    except RecursionError:
        raise AbduceError(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise AbduceError(f"line {error.lineno}: this is not JSON: {error.msg}") from None
    except ValueError as error:  # A repeated key, or a number of thousands of digits.
        raise AbduceError(str(error)) from None
    return from_document(document)


def write(network: Network) -> tuple[str, list[str]]:
    return json.dumps(to_document(network), ensure_ascii=False) + "\n", []


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON lets a repeated key win silently, which would drop a variable or a row."""
    distinct_names([key for key, _ in pairs], "the key")
    return dict(pairs)
