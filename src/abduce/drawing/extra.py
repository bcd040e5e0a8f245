"""The libraries of the optional extra `draw`."""

from importlib import import_module
from typing import Any

from abduce.errors import AbduceError


def require(module: str) -> Any:
    """A module of pygraphviz or Matplotlib, or else an error that says how to get it."""
    try:
        return import_module(module)
    except ImportError:
        raise AbduceError("pictures need the extra 'draw': pip install 'abduce[draw]'") from None
