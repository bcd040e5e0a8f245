"""Tables of cases: from files and frames to state codes, and from results back to tables."""

from abduce.cases.opening import Cases, open_cases
from abduce.cases.output import check_output, write_table
from abduce.cases.source import Batch, CaseSource

__all__ = ["Batch", "CaseSource", "Cases", "check_output", "open_cases", "write_table"]
