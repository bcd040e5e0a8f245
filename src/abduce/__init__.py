"""Exact inference, learning and diagnosis with discrete Bayesian networks."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from abduce.diagnosis import Diagnosis as Diagnosis
    from abduce.diagnosis import diagnose as diagnose
    from abduce.diagnosis.case import Case as Case
    from abduce.diagnosis.evaluation import Evaluation as Evaluation
    from abduce.diagnosis.evaluation import evaluate as evaluate
    from abduce.diagnosis.repair import RepairPlan as RepairPlan
    from abduce.diagnosis.repair import after_repairs as after_repairs
    from abduce.drawing import calibration_plot as calibration_plot
    from abduce.drawing import confusion_plot as confusion_plot
    from abduce.drawing import draw as draw
    from abduce.errors import AbduceError as AbduceError
    from abduce.errors import AbduceWarning as AbduceWarning
    from abduce.errors import ImpossibleEvidence as ImpossibleEvidence
    from abduce.errors import TooCostly as TooCostly
    from abduce.examples import example as example
    from abduce.formats import load as load
    from abduce.formats import load_findings as load_findings
    from abduce.formats import save as save
    from abduce.inference.approximate.loopy import LoopyPropagation as LoopyPropagation
    from abduce.inference.approximate.weighting import LikelihoodWeighting as LikelihoodWeighting
    from abduce.inference.classic.arrays import variable_elimination as variable_elimination
    from abduce.inference.classic.elimination import VariableElimination as VariableElimination
    from abduce.inference.classic.pearl import Pearl as Pearl
    from abduce.inference.classic.sum_product import SumProduct as SumProduct
    from abduce.inference.engine import Engine as Engine
    from abduce.inference.explanation import Explanation as Explanation
    from abduce.inference.posterior import Posterior as Posterior
    from abduce.inference.sampling import sample as sample
    from abduce.learning import BDeu as BDeu
    from abduce.learning import Expert as Expert
    from abduce.learning import fit as fit
    from abduce.learning.classifier import NetworkClassifier as NetworkClassifier
    from abduce.learning.structure import arc_confidence as arc_confidence
    from abduce.learning.structure import learn as learn
    from abduce.model.factor import Factor as Factor
    from abduce.model.factor_graph import FactorGraph as FactorGraph
    from abduce.model.fit_report import FitReport as FitReport
    from abduce.model.network import Network as Network
    from abduce.model.noisy_max import NoisyMax as NoisyMax
    from abduce.model.variable import Variable as Variable

# Each name is imported on first use: a program pays only for the libraries that it needs.
_HOMES = {
    "AbduceError": "errors",
    "AbduceWarning": "errors",
    "BDeu": "learning",
    "Case": "diagnosis.case",
    "Diagnosis": "diagnosis",
    "Engine": "inference.engine",
    "Evaluation": "diagnosis.evaluation",
    "Expert": "learning",
    "Explanation": "inference.explanation",
    "Factor": "model.factor",
    "FactorGraph": "model.factor_graph",
    "FitReport": "model.fit_report",
    "ImpossibleEvidence": "errors",
    "LikelihoodWeighting": "inference.approximate.weighting",
    "LoopyPropagation": "inference.approximate.loopy",
    "Network": "model.network",
    "NetworkClassifier": "learning.classifier",
    "NoisyMax": "model.noisy_max",
    "Pearl": "inference.classic.pearl",
    "Posterior": "inference.posterior",
    "RepairPlan": "diagnosis.repair",
    "SumProduct": "inference.classic.sum_product",
    "TooCostly": "errors",
    "Variable": "model.variable",
    "VariableElimination": "inference.classic.elimination",
    "after_repairs": "diagnosis.repair",
    "arc_confidence": "learning.structure",
    "calibration_plot": "drawing",
    "confusion_plot": "drawing",
    "diagnose": "diagnosis",
    "draw": "drawing",
    "evaluate": "diagnosis.evaluation",
    "example": "examples",
    "fit": "learning",
    "learn": "learning.structure",
    "load": "formats",
    "load_findings": "formats",
    "sample": "inference.sampling",
    "save": "formats",
    "variable_elimination": "inference.classic.arrays",
}

__all__ = [name for name in _HOMES if name != "NetworkClassifier"]  # That one needs an extra.


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("abduce")
    if name not in _HOMES:
        raise AttributeError(f"module 'abduce' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"abduce.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
