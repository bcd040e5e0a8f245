"""Expected counts: how often each table entry took part in some cases that have blanks."""

from abduce.inference.expectation.counts import Expectation
from abduce.inference.expectation.tables import Tables

__all__ = ["Expectation", "Tables"]
