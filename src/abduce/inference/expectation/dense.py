"""Expected counts on whole arrays: for models too large for a tape, and cases that underflow.

The case is one more variable, which is kept. A variable that all the cases of a group have seen
is looked up in the tables and leaves the problem, so a few blanks are cheap in any network.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from abduce.cases.distinct import distinct_cases
from abduce.execution.dense.runner import run
from abduce.execution.tensor import Tensor
from abduce.inference.direct import planning_seconds
from abduce.inference.expectation.tables import Tables
from abduce.inference.limits import Limits
from abduce.model.matching import BLANK
from abduce.planning.fitting import fitted_schedule
from abduce.planning.plan import Plan, Problem
from abduce.planning.schedule import ENTRY_COST, SECONDS_A_TERM, Belief, Schedule
from abduce.planning.search import Stakes, best_plan, quick_plan
from abduce.runtime import progress
from abduce.runtime.arrays import Bools, Floats, Ints
from abduce.runtime.threads import spans

_SECONDS_A_TERM = 3 * SECONDS_A_TERM  # Forwards, and backwards to each of two operands.
_PATIENCE = 3.0
_ENTRIES_IN_CACHE = 2**16
_MOST_CASES_AT_ONCE = 4096


@dataclass(frozen=True)
class DenseCounts:
    """Like `Expectation`, with an exponent beside the floats wherever one is needed."""

    tables: Tables
    names: Sequence[str]
    limits: Limits

    def counts(self, entries: Floats, codes: Ints, weights: Floats) -> tuple[Floats, Floats]:
        counts, log_evidence = np.zeros(len(entries)), np.empty(len(weights))
        tables, totals = self.tables.views(entries), self.tables.views(counts)
        with progress.task("Computing", len(weights)) as advance:
            for group, cases in self._groups(codes):
                schedule = group.schedule(len(cases), self.limits)
                self.limits.check(schedule, self.names)
                for span in spans(len(cases), schedule.plan.problem.sizes[-1]):
                    part = cases[span]
                    log_evidence[part] = group.count(
                        schedule, tables, codes[:, part], weights[part], totals, self.limits.threads
                    )
                    advance(len(part))
        return counts, log_evidence

    def _groups(self, codes: Ints) -> Iterator[tuple["_Group", Ints]]:
        """All the cases together if that is cheap, and else those that have the same blanks."""
        is_blank = codes == BLANK
        everyone = _Group(self.tables, is_blank)
        seconds = _SECONDS_A_TERM * quick_plan(everyone.problem).cost(ENTRY_COST)
        if seconds < 2 * planning_seconds(len(self.tables.scopes)):
            yield everyone, np.arange(codes.shape[1])
            return
        _, which = distinct_cases(is_blank.view(np.int8))
        for cases in np.split(np.argsort(which, kind="stable"), np.bincount(which).cumsum()[:-1]):
            yield _Group(self.tables, is_blank[:, cases]), cases


class _Group:
    """Some cases that go through one plan."""

    def __init__(self, tables: Tables, is_blank: Bools) -> None:
        self._case = case = len(tables.sizes)
        ever, always = is_blank.any(axis=1), is_blank.all(axis=1)
        seen = set(np.flatnonzero(~ever).tolist())
        self._partly_seen: list[int] = np.flatnonzero(ever & ~always).tolist()
        self._seen = [[v for v in scope if v in seen] for scope in tables.scopes]
        self._open = [tuple(v for v in scope if v not in seen) for scope in tables.scopes]
        self._axes = [np.argsort([v not in seen for v in s], stable=True) for s in tables.scopes]
        self._unsettled = [table for table, scope in enumerate(self._open) if scope]
        scopes = [(case,) * bool(self._seen[t]) + self._open[t] for t in self._unsettled]
        scopes += [*((case, variable) for variable in self._partly_seen), (case,), ()]
        self.problem = Problem([*tables.sizes, 1], scopes, frozenset([case]))

    def schedule(self, cases: int, limits: Limits) -> Schedule:
        """Both passes, for as many cases at a time as stay in cache and within the limits."""
        stakes = Stakes(ENTRY_COST, _SECONDS_A_TERM * cases, _PATIENCE, limits.seconds * cases)
        plan = best_plan(self.problem, stakes)
        beliefs = [Belief(leaf, self._open[table]) for leaf, table in enumerate(self._unsettled)]
        single = fitted_schedule(plan, beliefs, limits.memory, limits.seconds)
        room = min(_ENTRIES_IN_CACHE // max(plan.entries), limits.memory // single.peak_bytes)
        width = min(cases, room, _MOST_CASES_AT_ONCE)
        if width <= 1:
            return single
        wide = replace(self.problem, sizes=[*self.problem.sizes[:-1], width])
        return replace(single, plan=Plan(wide, plan.pairs))

    def count(
        self,
        schedule: Schedule,
        tables: list[Floats],
        codes: Ints,
        weights: Floats,
        counts: list[Floats],
        threads: int,
    ) -> Floats:
        """Add these cases to `counts`, and return their log probabilities."""
        places = [tuple(codes[variable] for variable in seen) for seen in self._seen]
        rows = [t.transpose(a)[p] for t, a, p in zip(tables, self._axes, places, strict=True)]
        allowed = [self._allowed(variable, codes[variable]) for variable in self._partly_seen]
        arrays = [*(rows[t] for t in self._unsettled), *allowed, np.ones(len(weights)), 1.0]
        factors = list(map(Tensor.of, self.problem.scopes, arrays))
        total, *beliefs = run(schedule, factors, threads)
        belief_of = dict(zip(self._unsettled, beliefs, strict=True))
        with np.errstate(divide="ignore"):
            settled = (np.log(row) for table, row in enumerate(rows) if table not in belief_of)
            log_evidence: Floats = sum(settled, total.entries.log())

        weights = np.where(log_evidence > -np.inf, weights, 0)
        for table, scope in enumerate(self._open):
            shares = weights.reshape(-1, *[1] * len(scope))
            if scope:
                belief = belief_of[table].spread_over((self._case, *scope))
                shares = shares * belief.normalised(tuple(range(1, 1 + len(scope)))).floats()
            if places[table]:
                np.add.at(counts[table].transpose(self._axes[table]), places[table], shares)
            else:
                counts[table] += shares.sum(axis=0)
        return log_evidence

    def _allowed(self, variable: int, codes: Ints) -> Floats:
        states = np.arange(self.problem.sizes[variable])
        return np.asarray((codes[:, None] == states) | (codes[:, None] == BLANK), np.float64)
