"""EM's E-step over a whole log.

A table whose variables are never blank is counted once. The others fall into groups that share no
hidden variable, and each group goes over the different cases of its own columns alone.
"""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

import numpy as np

from abduce.cases.parts import Parts
from abduce.inference.expectation import Expectation, Tables
from abduce.inference.limits import Limits
from abduce.learning.kept import Store, merged
from abduce.learning.layout import Layout, Table
from abduce.learning.parameters import weighted_log
from abduce.learning.survey import EntryCounts, Tally
from abduce.model import graph
from abduce.runtime.arrays import Floats, Ints

_USUAL_ITERATIONS = 30
_NEARLY_ZERO = 1e-100


class EStep:
    """Takes parameters to their expected counts and the log-likelihood.

    A case that a kept zero rules out is explained with as few such zeros as can be. It is counted
    on them, for the report, and they are left out of its likelihood.

    Attributes:
        uncertain: The names of the variables whose counts are expected ones.
    """

    def __init__(
        self,
        layout: Layout,
        tally: Tally,
        surveyed: Parts[tuple[Tally, Store]],
        new_store: Callable[[], Store],
        limits: Limits,
        max_iterations: int,
    ) -> None:
        self._layout = layout
        recorded = {variable for variable, shown in enumerate(tally.shown) if shown[1:].any()}
        complete = {variable for variable in recorded if not tally.shown[variable][0]}
        settled = [table for table in layout.tables if complete.issuperset(table.scope)]
        unsettled = [table for table in layout.tables if not complete.issuperset(table.scope)]
        self.uncertain = {layout.names[table.scope[-1]] for table in unsettled}
        runs = min(_USUAL_ITERATIONS, max_iterations) * tally.kept
        groups = [
            _Group(layout, tables, recorded, complete, limits, runs)
            for tables in _connected(unsettled, complete)
        ]
        self._shares = surveyed.map(partial(_share, layout, settled, groups, new_store))
        self.certain = tally.counts + self._shares.total(_settled_counts, operator.add)
        """The counts of the entries that do not depend on the parameters."""

    def __call__(self, values: Floats) -> tuple[Floats, float]:
        layout, lenient = self._layout, np.where(values > 0, values, _NEARLY_ZERO)
        entries = layout.entries(values)
        totals = self._shares.total(
            partial(_expected, entries, layout.entries(lenient)), operator.add
        )
        counts, certain = layout.parameter_counts(lenient, totals[:-1]), self.certain[: layout.size]
        on_zeros = math.log(_NEARLY_ZERO) * counts[values == 0].sum()
        return counts + certain, float(totals[-1] - on_zeros) + weighted_log(certain, values)


class _Group:
    """Some tables that hidden variables tie together.

    Attributes:
        columns: The recorded variables that they mention.
        entries: Where their entries lie in the layout.
    """

    def __init__(
        self,
        layout: Layout,
        tables: Sequence[Table],
        recorded: set[int],
        complete: set[int],
        limits: Limits,
        runs: float,
    ) -> None:
        variables = {variable for table in tables for variable in table.scope}
        self.columns = sorted(variables & recorded)
        own = {v: at for at, v in enumerate([*self.columns, *sorted(variables - recorded)])}
        self.entries = np.hstack([np.arange(t.span.start, t.span.stop) for t in tables])
        scopes = [tuple(own[variable] for variable in table.scope) for table in tables]
        shapes = Tables([layout.sizes[variable] for variable in own], scopes)
        names, seen = [layout.names[v] for v in own], [own[v] for v in variables & complete]
        self._expectation = Expectation(shapes, names, len(self.columns), seen, limits, runs)

    def add(
        self, entries: Floats, lenient: Floats, codes: Ints, weights: Floats, totals: Floats
    ) -> None:
        """Add these cases' counts to `totals`, and their log-likelihood to its last item."""
        counts, log_evidence = self._expectation.counts(entries[self.entries], codes, weights)
        if len(ruled_out := np.flatnonzero(log_evidence == -np.inf)):
            more, log_evidence[ruled_out] = self._expectation.counts(
                lenient[self.entries], codes[:, ruled_out], weights[ruled_out]
            )
            counts += more
        totals[self.entries] += counts
        totals[-1] += np.sum(weights * log_evidence)


_Share = tuple[Floats, Sequence[_Group], Store]
"""Of one part of the log: the settled counts, the groups, and each group's codes and weights."""


def _connected(tables: Sequence[Table], complete: Collection[int]) -> Iterator[list[Table]]:
    # Table i is node i, and variable v is node ~v.
    edges: dict[int, list[int]] = defaultdict(list)
    for node, table in enumerate(tables):
        for variable in table.scope:
            if variable not in complete:
                edges[node].append(~variable)
                edges[~variable].append(node)
    placed: set[int] = set()
    for node in range(len(tables)):
        if node not in placed:
            placed |= (reached := graph.reachable(edges, [node]))
            yield [tables[other] for other in sorted(reached) if other >= 0]


def _share(
    layout: Layout,
    settled: Sequence[Table],
    groups: Sequence[_Group],
    new_store: Callable[[], Store],
    surveyed: tuple[Tally, Store],
) -> _Share:
    counts, store = EntryCounts(layout, settled), new_store()
    for codes, weights in surveyed[1]:
        counts.add(codes, weights)
        store.append([part for group in groups for part in merged(codes[group.columns], weights)])
    return counts.entries(), groups, store


def _settled_counts(share: _Share) -> Floats:
    return share[0]


def _expected(entries: Floats, lenient: Floats, share: _Share) -> Floats:
    _, groups, store = share
    totals = np.zeros(len(entries) + 1)
    for arrays in store:
        for group, codes, weights in zip(groups, arrays[::2], arrays[1::2], strict=True):
            group.add(entries, lenient, codes, weights, totals)
    return totals
