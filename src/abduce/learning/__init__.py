"""Learning a network's probabilities from cases."""

from abduce.learning.estimates import BDeu, Expert
from abduce.learning.fitting import fit

__all__ = ["BDeu", "Expert", "fit"]
