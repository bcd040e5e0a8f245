"""Running assembled code on one case or on many."""

import struct
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from abduce.execution.tape.assemble import Code
from abduce.execution.tape.circuit import bounds_of
from abduce.execution.tape.costs import SAFE_TOTAL
from abduce.execution.tape.kernels import run_case, run_cases
from abduce.execution.tape.lanes import shape_of
from abduce.model.matching import BLANK
from abduce.runtime import progress
from abduce.runtime.arrays import Floats, Ints, aligned_floats
from abduce.runtime.caching import cached_property
from abduce.runtime.jit import specialised
from abduce.runtime.threads import in_parallel, spans

_LANES = 8
_SECONDS_A_WORD = 0.22e-9  # Of the stream, for one case by itself.
_BYTES_IN_CACHE = 2**25
_SPEED_UP_OF_LANES = 5
_SECONDS_A_TASK = 0.002


class Tape:
    """Takes a weight for each state of the `given` variables to the posteriors of the `targets`.

    A result has each target's probabilities, and then the logarithm of the total weight.
    """

    def __init__(self, code: Code, given: dict[int, int], targets: dict[int, int]) -> None:
        """`given` and `targets` have the number of states of each variable."""
        self._code = code
        self.given = {variable: row for row, variable in enumerate(given)}
        self.targets = targets
        self.slots, self.terms = code.slots, code.terms
        self._input_bounds = bounds_of(given.values())
        self._output_start = dict(zip(targets, bounds_of(targets.values()).tolist(), strict=False))
        self._workspaces: list[Floats] = []

    @property
    def nbytes(self) -> int:
        return self._code.stream.nbytes + self._code.constants.nbytes + 8 * self.slots

    @property
    def seconds_a_case(self) -> float:
        """About what one case by itself takes."""
        slowness = 1 if self.nbytes < _BYTES_IN_CACHE else 2
        return _SECONDS_A_WORD * slowness * len(self._code.stream)

    @property
    def seconds_a_row(self) -> float:
        """About what each of many cases takes."""
        return self.seconds_a_case / _SPEED_UP_OF_LANES

    @cached_property
    def has_whole_constants(self) -> bool:
        """Whether nothing underflowed in folding them, which multiplied only these in pairs."""
        constants = self._code.constants
        return bool(constants.min(where=constants > 0, initial=1) ** 2 > SAFE_TOTAL)

    @cached_property
    def ones(self) -> Floats:
        """The weights that say nothing."""
        return np.ones(self._input_bounds[-1])

    def inputs_of(self, variable: int) -> slice:
        """Where a given variable's weights lie."""
        row = self.given[variable]
        return slice(self._input_bounds.item(row), self._input_bounds.item(row + 1))

    def finding(self, variable: int, state: int) -> bytes:
        """A state that was seen, in the form that a case runner takes, joined to any others."""
        inputs = self.inputs_of(variable)
        return struct.pack("3i", inputs.start, inputs.stop, inputs.start + state)

    def case_runner(self, targets: Sequence[int]) -> Callable[[Floats, bytes], Floats]:
        """A function from weights and findings to the result. Threads may share it."""
        outputs, bounds = self._selection(targets)
        fixed = self._code.stream, self._code.constants, outputs, bounds
        kernel = partial(
            specialised(run_case, *fixed, self.ones, b"", self.ones, self.ones), *fixed
        )
        size, slots, workspaces, empty = len(outputs), self.slots, self._workspaces, np.empty

        def run(weights: Floats, findings: bytes) -> Floats:
            try:
                work = workspaces.pop()
            except IndexError:
                work = empty(slots)
            result = empty(size)
            kernel(weights, findings, work, result)
            workspaces.append(work)
            return result

        return run

    def run_rows(
        self,
        weights: Floats,
        given: Mapping[int, int],
        codes: Ints,
        targets: Sequence[int],
        threads: int,
        memory: int,
        is_wide: bool = False,
    ) -> Floats:
        """A column of results for each column of `codes`. `given` has some variables' rows."""
        cases, words = codes.shape[1], self.slots * (1 + is_wide)
        lanes = _LANES if 8 * _LANES * words <= memory else 1
        threads = max(1, min(threads, memory // (8 * lanes * words)))
        # Rows an odd number of cache lines apart do not evict each other.
        padded = (-(-cases // _LANES) | 1) * _LANES
        # The variables that have no findings share a last row of blanks.
        inputs = np.full((len(codes) + 1, padded), BLANK, dtype=codes.dtype)
        inputs[:-1, :cases] = codes
        rows = np.full(len(self.given), len(codes))
        rows[[self.given[variable] for variable in given]] = [*given.values()]
        outputs, bounds = self._selection(targets)
        out = aligned_floats(len(outputs) * padded).reshape(len(outputs), padded)
        fixed = self._code.stream, self._code.constants, outputs, bounds, weights
        findings = self._input_bounds, rows, inputs
        workspaces: list[Floats] = []

        def run_span(span: slice) -> None:
            try:
                work = workspaces.pop()
            except IndexError:
                work = aligned_floats(words * lanes)
            shape = shape_of(lanes, is_wide)
            run_cases(*fixed, *findings, span.start, span.stop, work, out, shape)
            workspaces.append(work)
            advance(span.stop - span.start)

        step = lanes * (1 + int(_SECONDS_A_TASK / self.seconds_a_row / lanes))
        with progress.task("Computing", cases) as advance:
            in_parallel(run_span, spans(cases, step), threads)
        return out[:, :cases]

    def _selection(self, targets: Sequence[int]) -> tuple[Ints, Ints]:
        """The outputs that hold the total and these targets' beliefs, and the targets' bounds."""
        sizes = [self.targets[variable] for variable in targets]
        bounds = bounds_of(sizes)
        starts = np.array([self._output_start[variable] for variable in targets], dtype=np.int32)
        positions = 1 + np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], sizes)
        return self._code.outputs[np.concatenate([[0], positions])], bounds
