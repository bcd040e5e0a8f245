"""Pictures of models and results."""

from abduce.drawing.network import draw
from abduce.drawing.picture import Picture
from abduce.drawing.plots import calibration_plot, confusion_plot

__all__ = ["Picture", "calibration_plot", "confusion_plot", "draw"]
