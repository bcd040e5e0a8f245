"""Running a schedule."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np

from abduce.execution.dense.buffers import Buffers
from abduce.execution.dense.contraction import Contractor, LargeStep
from abduce.execution.tensor import ONE, Tensor
from abduce.planning.schedule import Schedule
from abduce.runtime import progress, start_up

_SPEED_UP_OF_LARGE_STEPS = 4


def run(schedule: Schedule, factors: Sequence[Tensor], threads: int) -> list[Tensor]:
    """The schedule's results, summed over its slices."""
    totals: list[Tensor] = []
    for states, results in run_slices(schedule, factors, threads):
        results = [_in_place(result, states, schedule.plan.problem.sizes) for result in results]
        if totals:
            pairs = zip(totals, results, strict=True)
            results = [Tensor(total.scope, total.entries + part.entries) for total, part in pairs]
        totals = results
    return totals


def run_slices(
    schedule: Schedule, factors: Sequence[Tensor], threads: int
) -> Iterator[tuple[dict[int, int], list[Tensor]]]:
    """For each slice, the states of the sliced variables and the results given those."""
    sizes = schedule.plan.problem.sizes
    with progress.task("Computing", schedule.slices * sum(schedule.work)) as advance:
        for combination in product(*(range(sizes[variable]) for variable in schedule.sliced)):
            states = dict(zip(schedule.sliced, combination, strict=True))
            yield states, run_slice(schedule, factors, states, threads, advance)


def run_slice(
    schedule: Schedule,
    factors: Sequence[Tensor],
    states: Mapping[int, int],
    threads: int,
    advance: progress.Advance = lambda amount: None,
) -> list[Tensor]:
    """The results with the sliced variables at `states`. Their axes stay, of length 1."""
    cut = {variable: slice(state, state + 1) for variable, state in states.items()}
    registers = dict(enumerate([*(factor.indexed(cut) for factor in factors), ONE]))
    buffers = Buffers()
    large_step = _large_step(schedule, threads, buffers)
    contract = Contractor(schedule.plan.problem.maximised, large_step, buffers)
    for instruction, work in zip(schedule.instructions, schedule.work, strict=True):
        out, left, right, scope, frees = instruction
        registers[out] = contract(registers[left], registers[right], scope)
        for register in frees:
            buffers.give_back(registers.pop(register).entries.mantissa)
        advance(work)
    return [registers[register] for register in schedule.results]


def _in_place(part: Tensor, states: Mapping[int, int], sizes: Sequence[int]) -> Tensor:
    """One slice's result at full size, with zeros where the other slices' results belong."""
    for variable in states.keys() & part.scope:
        indicator = Tensor.of((variable,), np.arange(sizes[variable]) == states[variable])
        part = Tensor(part.scope, part.entries * indicator.spread_over(part.scope))
    return part


def _large_step(schedule: Schedule, threads: int, buffers: Buffers) -> LargeStep | None:
    """The compiled kernel, if it would repay the time that loading it takes."""
    if _SPEED_UP_OF_LARGE_STEPS * schedule.slices * sum(schedule.work) < start_up.KERNELS_SECONDS:
        return None
    from abduce.execution.dense.large_steps import LargeSteps

    return LargeSteps(schedule.plan.rank, threads, buffers)
