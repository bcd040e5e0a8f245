"""How well a model would have diagnosed some past cases."""

from abduce.diagnosis.evaluation.replay import evaluate
from abduce.diagnosis.evaluation.results import Evaluation

__all__ = ["Evaluation", "evaluate"]
