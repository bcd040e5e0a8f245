"""Repairs as interventions, and the plan that cures a symptom at the least expected cost."""

from abduce.diagnosis.repair.history import present

__all__ = ["present"]
