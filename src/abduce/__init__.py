"""Exact inference, learning and diagnosis with discrete Bayesian networks."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from abduce.errors import AbduceError as AbduceError
    from abduce.errors import AbduceWarning as AbduceWarning
    from abduce.errors import ImpossibleEvidence as ImpossibleEvidence
    from abduce.errors import TooCostly as TooCostly
    from abduce.examples import example as example
    from abduce.formats import load as load
    from abduce.formats import save as save
    from abduce.inference.posterior import Posterior as Posterior
    from abduce.model.factor import Factor as Factor
    from abduce.model.factor_graph import FactorGraph as FactorGraph
    from abduce.model.network import Network as Network
    from abduce.model.noisy_max import NoisyMax as NoisyMax
    from abduce.model.variable import Variable as Variable

# Each name is imported on first use: a program pays only for the libraries that it needs.
_HOMES = {
    "AbduceError": "errors",
    "AbduceWarning": "errors",
    "Factor": "model.factor",
    "FactorGraph": "model.factor_graph",
    "ImpossibleEvidence": "errors",
    "Network": "model.network",
    "NoisyMax": "model.noisy_max",
    "Posterior": "inference.posterior",
    "TooCostly": "errors",
    "Variable": "model.variable",
    "example": "examples",
    "load": "formats",
    "save": "formats",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("abduce")
    if name not in _HOMES:
        raise AttributeError(f"module 'abduce' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"abduce.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
