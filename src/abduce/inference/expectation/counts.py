"""Expected counts by whichever path is quickest, and always by one that is safe."""

import math
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from abduce.execution.tape.compiler import forward_circuit
from abduce.execution.tape.costs import (
    COMPILING_SECONDS_A_TERM,
    LEAST_TABLES_TO_WIDEN,
    NODE_COST,
    SAFE_TOTAL,
)
from abduce.execution.tape.counts import CountingTape
from abduce.inference.direct import planning_seconds
from abduce.inference.expectation.dense import DenseCounts
from abduce.inference.expectation.tables import Tables
from abduce.inference.limits import Limits
from abduce.planning.plan import Problem
from abduce.planning.search import Stakes, best_plan, quick_plan
from abduce.runtime import progress
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.start_up import KERNELS_SECONDS

_SECONDS_A_TERM = 0.4e-9  # Of the forward pass, for both passes of one case among many.
_PATIENCE = 3.0
_SAVING_OF_SEARCH = 100  # The most that a search is expected to gain on the first plan.


class Expectation:
    """The E-step for tables of these shapes. It is prepared once, and can be pickled.

    The entries are probabilities. To count a family that is no table of the model, add it as a
    table of ones.

    >>> tables = Tables(sizes=[2, 2], scopes=[(0,), (0, 1)])
    >>> step = Expectation(tables, ["rain", "wet"], 2, [], Limits.of(None, 1, 60), runs=1)
    >>> entries = np.array([0.5, 0.5, 0.75, 0.25, 0, 1])
    >>> counts, log_evidence = step.counts(entries, np.array([[-1], [1]], np.int8), np.ones(1))
    >>> tables.views(counts), np.exp(log_evidence)
    ([array([0.2, 0.8]), array([[0. , 0.2],
           [0. , 0.8]])], array([0.625]))

    Args:
        names: What messages call each variable.
        recorded: How many of the first variables have a row in the codes. The rest are hidden.
        complete: Variables that are blank in no case. Naming them makes the work smaller.
        runs: About how many cases there will be, over all calls together.
    """

    def __init__(
        self,
        tables: Tables,
        names: Sequence[str],
        recorded: int,
        complete: Collection[int],
        limits: Limits,
        runs: float,
    ) -> None:
        self._limits = limits
        self._starts = np.array([span.start for span in tables.spans])
        self._dense = DenseCounts(tables, names, limits)
        self._tape = _tape(tables, recorded, set(complete), limits, runs)

    def counts(self, entries: Floats, codes: Ints, weights: Floats) -> tuple[Floats, Floats]:
        """The expected count of each entry, and the log probability of each case.

        `codes` has a column for each case, and `weights` are positive. A case that is impossible
        counts for nothing.
        """
        if self._tape is None:
            return self._dense.counts(entries, codes, weights)
        run = partial(self._tape.run, threads=self._limits.threads, memory=self._limits.memory)
        counts, log_evidence = run(entries, codes, weights)
        unsafe = np.flatnonzero(log_evidence <= math.log(SAFE_TOTAL))
        if len(unsafe) and not self._zero_is_exact(entries):
            fits_tape = entries.min(where=entries > 0, initial=1) > SAFE_TOTAL
            is_wide = fits_tape and len(self._starts) >= LEAST_TABLES_TO_WIDEN
            again = partial(run, is_wide=True) if is_wide else self._dense.counts
            more, log_evidence[unsafe] = again(entries, codes[:, unsafe], weights[unsafe])
            counts += more
        return counts, log_evidence

    def _zero_is_exact(self, entries: Floats) -> bool:
        """Whether only the impossible cases can fall short of a safe total."""
        least = np.minimum.reduceat(np.where(entries > 0, entries, 1), self._starts)
        return bool(np.log(least).sum() > 1 + math.log(SAFE_TOTAL))


def _tape(
    tables: Tables, recorded: int, complete: set[int], limits: Limits, runs: float
) -> CountingTape | None:
    """A tape, if it fits in memory and beats a dense plan made for each case."""
    sizes = list(tables.sizes)
    row_of = {variable: variable for variable in range(recorded) if variable not in complete}

    def apart(variable: int) -> int:
        """A variable that is always seen ties no tables together, so each gets its own copy."""
        if variable not in complete:
            return variable
        row_of[len(sizes)] = variable
        sizes.append(sizes[variable])
        return len(sizes) - 1

    scopes = [tuple(map(apart, scope)) for scope in tables.scopes]
    problem = Problem(sizes, [(), *scopes, *((variable,) for variable in row_of)])
    dense_seconds = 1 + 2 * runs * planning_seconds(len(scopes))
    most_terms = dense_seconds / (_SECONDS_A_TERM * runs + COMPILING_SECONDS_A_TERM)
    if quick_plan(problem).terms > _SAVING_OF_SEARCH * most_terms:
        return None
    stakes = Stakes(NODE_COST, _SECONDS_A_TERM * runs, _PATIENCE, start_up=KERNELS_SECONDS)
    plan = best_plan(problem, stakes)
    if plan.terms > most_terms:
        return None
    with progress.task("Compiling the model"):
        # Half of the memory, since every entry has a derivative to keep.
        forward = forward_circuit(plan, [np.ones(())], limits.memory // 2)
        if forward is None:
            return None
        return CountingTape(forward, [*row_of.values()], [sizes[variable] for variable in row_of])
