"""The inference methods, by the names that the command gives them."""

from importlib import import_module
from typing import Any

from abduce.errors import AbduceError, mend

# Each is imported when it is asked for, as the last two need Numba.
_HOMES = {
    "auto": ("engine", "Engine"),
    "elimination": ("classic.elimination", "VariableElimination"),
    "sum-product": ("classic.sum_product", "SumProduct"),
    "pearl": ("classic.pearl", "Pearl"),
    "loopy": ("approximate.loopy", "LoopyPropagation"),
    "sampling": ("approximate.weighting", "LikelihoodWeighting"),
}

METHODS = tuple(_HOMES)


def method_named(name: str) -> Any:
    """The class of a method. It takes a model and its own options, and has `marginals`."""
    if name not in _HOMES:
        raise AbduceError(f"no method {name!r}; {mend(str(name), METHODS)}")
    module, attribute = _HOMES[name]
    return getattr(import_module(f"abduce.inference.{module}"), attribute)
