"""What a query will cost, known before it is run."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from abduce.errors import listing
from abduce.inference.direct import Direct
from abduce.inference.limits import in_time
from abduce.inference.reduction import Reduced
from abduce.model.evidence import Evidence
from abduce.model.text import aligned
from abduce.planning.plan import as_float
from abduce.runtime.memory import in_bytes


@dataclass(frozen=True)
class Cost:
    """The plan for one query on an engine that is not compiled.

    Attributes:
        steps: The contractions of the forward pass.
        multiply_adds: Those of the forward pass. The backward pass takes about twice as many.
        largest_table: The entries of the largest intermediate result, before any slicing.
        widest_scope: The variables of that result.
        slices: How many parts the work is cut into so as to fit in memory.
        seconds: The predicted time, without planning.
        memory: The most bytes that the engine will hold at once.
        feasible: Whether that is within the engine's limits.
    """

    steps: int
    multiply_adds: float
    largest_table: float
    widest_scope: tuple[str, ...]
    slices: float
    seconds: float
    memory: float
    feasible: bool

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        over = f", over {listing(self.widest_scope)}" if self.widest_scope else ""
        slices = f", in {self.slices:,.10g} slices" if self.slices > 1 else ""
        rows = [
            ("plan", f"{self.steps:,} steps, {self.multiply_adds:,.12g} multiply-adds"),
            ("largest table", f"{self.largest_table:,.12g} entries{over}"),
            ("predicted time", in_time(self.seconds) + slices),
            ("predicted memory", in_bytes(self.memory)),
        ]
        verdict = "" if self.feasible else " (past the limits, so it would be refused)"
        return f"Cost of an exact answer{verdict}\n{aligned(rows)}"


def cost_of_query(direct: Direct, evidence: Evidence, targets: Sequence[int]) -> Cost:
    reduced = Reduced(direct.product, evidence, targets)
    plan = direct.plan(reduced.problem())
    schedule = direct.schedule(plan, reduced.open(targets))
    return Cost(
        steps=len(plan.steps),
        multiply_adds=as_float(plan.terms),
        largest_table=as_float(max(plan.entries)),
        widest_scope=tuple(dict.fromkeys(direct.product.names[v] for v in plan.widest)),
        slices=as_float(schedule.slices),
        seconds=schedule.seconds,
        memory=as_float(schedule.peak_bytes),
        feasible=direct.limits.allow(schedule),
    )
