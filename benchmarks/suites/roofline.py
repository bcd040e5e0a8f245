"""How near the kernels come to what one core of this machine can do."""

from functools import partial

import numpy as np

from abduce.execution.dense.buffers import Buffers
from abduce.execution.dense.large_steps import LargeSteps
from abduce.execution.tape.lanes import filled, load, multiply_add, store, zeros
from abduce.execution.tensor import Tensor
from abduce.inference.limits import Limits
from abduce.inference.product import Product
from abduce.inference.tapes import Tapes
from abduce.runtime.arrays import Floats, aligned_floats
from abduce.runtime.jit import kernel
from benchmarks.harness import Report
from benchmarks.timing import timed
from benchmarks.workloads import network_named

_SHAPE = (0,) * 64  # Wide enough that no multiply-add waits for the one before.


@kernel
def _arithmetic(out: Floats, rounds: int) -> None:
    total = zeros(_SHAPE)
    factor = filled(out[0], total)
    for _ in range(rounds):
        total = multiply_add(total, factor, factor)
    store(out, 0, total)


@kernel
def _streaming(data: Floats, rounds: int) -> None:
    """Multiply-adds whose two operands are both loaded, as a tape's are."""
    total, half = zeros(_SHAPE), len(data) // 2
    for _ in range(rounds):
        for at in range(0, half, len(_SHAPE)):
            total = multiply_add(load(data, at, total), load(data, half + at, total), total)
    store(data, 0, total)


def run(report: Report) -> None:
    report.table("One core", "Work", "Data", "Billion multiply-adds a second")

    def row(work: str, size: int, terms: float, seconds: float) -> None:
        report.row(work, f"{size / 1e6:.3g} MB" if size else "-", f"{terms / seconds / 1e9:.1f}")

    row("Limit: in registers", 0, 64e7, timed(partial(_arithmetic, np.zeros(64), 10**7))[0])
    for size in (2**15, 2**19, 2**23, 2**29):
        data, rounds = aligned_floats(size // 8), 2**29 // size
        data[:] = 0
        row("Limit: operands in order", size, 2**25, timed(partial(_streaming, data, rounds))[0])

    for name in report.chosen(["alarm", "pathfinder", "andes", "barley"]):
        tapes = Tapes(Product(network_named(name)), Limits.of(None, 1, 600))
        tapes.compile()
        assert tapes.general is not None
        tape = tapes.general.tape
        cases = 8 * (1 + 2 * 10**7 // tape.terms)
        codes = np.empty((0, cases), np.int8)
        seconds, _ = timed(partial(tape.run_rows, tape.ones, {}, codes, (), 1, 10**10))
        row(f"Tape of {name}, many cases", 64 * tape.slots, cases * tape.terms, seconds)
        seconds, _ = timed(partial(tape.case_runner(()), tape.ones, b""), 0.3)
        row(f"Tape of {name}, one case", tape.nbytes, tape.terms, seconds)

    large = Tensor.of(tuple(range(25)), np.ones([2] * 25))
    small = Tensor.of((0, 1, 25, 26), np.ones([2] * 4))
    buffers = Buffers()
    step = LargeSteps({variable: variable for variable in range(27)}, 1, buffers)
    seconds, _ = timed(lambda: buffers.give_back(step(large, small, tuple(range(2, 27)))))
    row("A large step, four terms an entry", 2**29, 2**27, seconds)
