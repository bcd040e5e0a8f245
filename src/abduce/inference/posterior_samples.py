"""Exact, independent draws from a posterior."""

import numpy as np
import polars as pl

from abduce.cases.columns import state_column
from abduce.cases.values import code_type
from abduce.execution.dense.runner import run_slice, run_slices
from abduce.execution.dense.traceback import along_paths, traced
from abduce.inference.direct import Direct
from abduce.inference.reduction import Reduced
from abduce.model.evidence import Evidence
from abduce.model.network import Network
from abduce.model.wide import Wide
from abduce.planning.fitting import sliced_to_fit
from abduce.planning.schedule import Schedule, forward_schedule
from abduce.runtime.arrays import Ints
from abduce.runtime.threads import spans

_ENTRIES_AT_A_TIME = 2**16
_BYTES_A_WEIGHT, _BYTES_A_STATE_DRAWN = 48, 32  # With the copies that drawing makes.


def posterior_sample(direct: Direct, evidence: Evidence, cases: int, seed: int) -> pl.DataFrame:
    """Cases with an Enum column for each variable."""
    variables = direct.product.model.variables.values()
    dtype = np.dtype(code_type(max(direct.product.sizes)))
    direct.limits.check_result((2 * dtype.itemsize * len(variables) + 24) * cases, "draw fewer")
    if isinstance(evidence.space, Network) and not evidence.variables:
        from abduce.inference.sampling import sample  # Only this needs a kernel.

        return sample(evidence.space, cases, seed)
    codes = np.empty((len(variables), cases), dtype)
    _draw_codes(direct.beside(codes.nbytes + 16 * cases), evidence, codes, seed)
    pairs = zip(variables, codes, strict=True)
    return pl.DataFrame([state_column(v.name, v.states, row) for v, row in pairs])


def _draw_codes(direct: Direct, evidence: Evidence, out: Ints, seed: int) -> None:
    """Fill `out`, which has a row for each of the model's variables, with a case a column.

    The findings' ancestors are drawn by tracing a forward pass back. No finding depends on the
    other variables, so those follow from their own tables.
    """
    product, limits = direct.product, direct.limits
    reduced = Reduced(product, evidence, ())
    whole = forward_schedule(direct.plan(reduced.problem()))
    schedule = sliced_to_fit(whole, limits.memory, limits.seconds)
    limits.check(schedule, product.names)
    plan, random = schedule.plan, np.random.default_rng(seed)
    drawn = set(plan.rank)
    conditioned = product.relevant(product.numbers(evidence.variables))
    solved = {v for position in conditioned for v in product.tensors[position].scope}
    choices = [*product.sizes, *(plan.problem.size(step.eliminated) for step in plan.steps)]
    bytes_a_case = _BYTES_A_WEIGHT * max(choices) + _BYTES_A_STATE_DRAWN * len(product.sizes)
    fitting = (limits.memory - schedule.peak_bytes) // bytes_a_case
    step = max(1, min(_ENTRIES_AT_A_TIME // max(choices), fitting))

    def draw(weights: Wide) -> Ints:
        cumulative = np.cumsum(weights.normalised(1).floats(), axis=1)
        threshold = random.random((len(cumulative), 1)) * cumulative[:, -1:]
        return np.asarray(np.count_nonzero(cumulative <= threshold, axis=1))

    slice_of_case, slices = _slices_drawn(direct, schedule, reduced, out.shape[1], random)
    for number, fixed in enumerate(slices):
        cases = np.flatnonzero(slice_of_case == number)
        if schedule.sliced and not len(cases):
            continue
        nodes = run_slice(schedule, reduced.factors, fixed, limits.threads)
        if not nodes[plan.root].entries.mantissa.any():
            raise evidence.impossible()
        for span in spans(len(cases), step):
            paths = span.stop - span.start
            positions = traced(plan, nodes, drawn, paths, draw, {})
            codes = {
                v: reduced.states(v)[positions.get(v, np.zeros(paths, np.intp)) + fixed.get(v, 0)]
                for v in solved
            }
            for variable, tensor in product.tensors.items() if product.is_directed else ():
                if variable not in solved:
                    codes[variable] = draw(along_paths(tensor, codes, paths).entries)
            out[:, cases[span]] = [codes[variable] for variable in range(len(out))]
        del nodes


def _slices_drawn(
    direct: Direct, schedule: Schedule, reduced: Reduced, cases: int, random: np.random.Generator
) -> tuple[Ints, list[dict[int, int]]]:
    """Which slice each case falls in, and each slice's states."""
    if not schedule.sliced:
        return np.zeros(cases, dtype=np.int8), [{}]
    slices, logs = [], []
    for fixed, nodes in run_slices(schedule, reduced.factors, direct.limits.threads):
        slices.append(fixed)
        logs.append(float(nodes[-1].entries.log()))
        del nodes[:]  # The next slice needs the room.
    if max(logs) == -np.inf:
        logs = [0.0] * len(logs)  # Whichever slice is tried will show the findings impossible.
    weights = np.exp(np.array(logs) - max(logs))
    return random.choice(len(slices), size=cases, p=weights / weights.sum()), slices
