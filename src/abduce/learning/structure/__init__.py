"""Learning a network's arcs from cases."""

from abduce.learning.structure.confidence import ArcConfidence
from abduce.learning.structure.learner import Learner, arc_confidence, learn

__all__ = ["ArcConfidence", "Learner", "arc_confidence", "learn"]
