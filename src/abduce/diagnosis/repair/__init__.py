"""Repairs as interventions, and the plan that cures a symptom at the least expected cost."""

from abduce.diagnosis.repair.advice import Advice, advise
from abduce.diagnosis.repair.history import present
from abduce.diagnosis.repair.plan import RepairPlan, Step
from abduce.diagnosis.repair.planner import plan_repairs

__all__ = ["Advice", "RepairPlan", "Step", "advise", "plan_repairs", "present"]
