"""Learning a network's probabilities from cases."""

from abduce.learning.estimates import BDeu
from abduce.learning.fitting import fit

__all__ = ["BDeu", "fit"]
