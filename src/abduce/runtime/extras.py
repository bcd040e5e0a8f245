"""The libraries that only some features need."""

from importlib import import_module
from typing import Any

from abduce.errors import AbduceError


def require(module: str, extra: str) -> Any:
    """A module that comes with an extra, or else an error that says how to get it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise AbduceError(
            f"this needs {error.name or module}, which comes with abduce's extra {extra!r}; "
            f"install that as you did abduce, as in pip install '.[{extra}]'"
        ) from None
