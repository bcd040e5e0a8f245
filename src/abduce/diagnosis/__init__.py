"""What is wrong, how sure we are, and what to check next."""

from abduce.diagnosis.report import Diagnosis, diagnose

__all__ = ["Diagnosis", "diagnose"]
