"""The inference methods that the command offers besides the engine, by name."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Protocol, cast, runtime_checkable

from abduce.errors import AbduceError, mend
from abduce.inference.classic.trace import Trace
from abduce.inference.posterior import Posterior
from abduce.model.evidence import Findings
from abduce.model.space import Names

# Each is imported when it is asked for, as the last two need Numba.
_HOMES = {
    "elimination": ("classic.elimination", "VariableElimination"),
    "sum-product": ("classic.sum_product", "SumProduct"),
    "pearl": ("classic.pearl", "Pearl"),
    "loopy": ("approximate.loopy", "LoopyPropagation"),
    "sampling": ("approximate.weighting", "LikelihoodWeighting"),
}

METHODS = tuple(_HOMES)


class Method(Protocol):
    """A way to find posteriors in one model."""

    def marginals(
        self, evidence: Findings | None = None, targets: Names | None = None
    ) -> Posterior: ...


@runtime_checkable
class TracedMethod(Method, Protocol):
    """A method that can show its work."""

    def trace(self, evidence: Findings | None = None, targets: Names | None = None) -> Trace: ...


def method_named(name: str) -> Callable[..., Method]:
    """The class of a method. It takes a model, and that method's options as keywords."""
    if name not in _HOMES:
        raise AbduceError(f"no method {name!r}; {mend(str(name), METHODS)}")
    module, attribute = _HOMES[name]
    found: Any = getattr(import_module(f"abduce.inference.{module}"), attribute)
    return cast(Callable[..., Method], found)
