"""Repairs as interventions, and the plan that cures a symptom at the least expected cost."""

from abduce.diagnosis.repair.history import after_repairs
from abduce.diagnosis.repair.plan import RepairPlan, Step
from abduce.diagnosis.repair.planner import plan_repairs

__all__ = ["RepairPlan", "Step", "after_repairs", "plan_repairs"]
