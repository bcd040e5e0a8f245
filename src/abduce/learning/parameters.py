"""From counts to probabilities, for all of a network's rows at once: EM's M-step."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from abduce.errors import AbduceError, listing, located, mend
from abduce.learning.estimates import (
    DEFAULT_PSEUDO_COUNT,
    ESTIMATES,
    Estimate,
    Expert,
    OnePrior,
    pseudo_counts,
)
from abduce.learning.layout import Block, Layout
from abduce.model.matching import matcher_for
from abduce.model.network import Network
from abduce.model.noisy_max import NoisyMax
from abduce.model.variable import Variable
from abduce.runtime.arrays import Bools, Floats


class Parameters:
    """All that is known before the cases, as arrays with an item for each parameter.

    Attributes:
        given: The network's own values, and zero where it has none.
        held: Those that stay as they are given: whole rows, and zeros that were declared.
        earlier: The counts that an update adds to.
    """

    def __init__(
        self,
        network: Network,
        priors: Mapping[str, OnePrior],
        estimate: Estimate,
        fixed: Collection[str],
        updated: Collection[str],
    ) -> None:
        if estimate not in ESTIMATES:
            raise AbduceError(f"no estimate {estimate!r}; {mend(str(estimate), ESTIMATES)}")
        self.layout = layout = Layout(network)
        self.given, self.earlier, self._prior = np.zeros((3, layout.size))
        self.held = np.zeros(layout.size, bool)
        self._variables = dict(network.variables)
        self._updated = updated
        self.fixed = {*fixed, *(name for name, v in self._variables.items() if v.deterministic)}
        self._check_tables(priors)
        for name in self._variables:
            self._set_up(name, priors.get(name))

        blocks = [block for blocks in layout.blocks.values() for block in blocks]
        widths = [len(block.family.states) for block in blocks]
        rows = [(b.span.stop - b.span.start) // w for b, w in zip(blocks, widths, strict=True)]
        self._widths = np.repeat(widths, rows)
        self._starts = np.cumsum(self._widths) - self._widths
        self._free = ~self.held
        self._prior *= self._free
        self.earlier *= self._free
        # Each estimate is the mode under some prior, whose pseudo-counts less one these are.
        bonus = 0.0 if estimate == "likelihood" else self._prior - (estimate == "mode")
        self._bonus: Floats = bonus * self._free

    def estimate(self, counts: Floats) -> Floats:
        """Rows that sum to one. Where there is nothing to go on, a row is the prior's mean."""
        # Below zero, the density is highest where the entry is zero.
        amounts = np.maximum(counts + self.earlier + self._bonus, 0)
        return self.normalised(amounts, counts + self.earlier + self._prior)

    def smoothed(self, counts: Floats) -> Floats:
        """An estimate with no zeros of its own, since EM could never leave one."""
        return self.normalised(counts + self.earlier + self._prior + 1)

    def normalised(self, amounts: Floats, fallback: Floats | float = 1.0) -> Floats:
        """Rows in proportion to `amounts`, or where that is all zero to `fallback`, or uniform."""
        amounts = amounts * self._free
        totals = self.row_totals(amounts)
        for other in (fallback, 1.0):
            if not totals.all():
                amounts = np.where(totals > 0, amounts, other * self._free)
                totals = self.row_totals(amounts)
        return np.divide(amounts, totals, out=self.given.copy(), where=self._free)

    def row_totals(self, amounts: Floats) -> Floats:
        """For each parameter, the sum over its row."""
        return np.repeat(np.add.reduceat(amounts, self._starts), self._widths)

    def log_prior(self, values: Floats) -> float:
        """What the prior and the earlier counts add to the objective, but for a constant."""
        return weighted_log(self.earlier + self._bonus, values)

    def cells(self, blocks: Iterable[Block]) -> Bools:
        """Which parameters lie in these blocks."""
        inside = np.zeros(self.layout.size, bool)
        for block in blocks:
            inside[block.span] = True
        return inside

    def variables(
        self, values: Floats, counts: Floats, expected: Collection[str]
    ) -> Iterator[Variable]:
        """The network's variables with these values. Those in `expected` got counts from EM."""
        counts = (counts + self.earlier) * self._free
        for name, variable in self._variables.items():
            if name in self.fixed:
                yield variable
                continue
            blocks = self.layout.blocks[name]
            tables, tallies, priors = (
                {block.key: block.of(array) for block in blocks}
                for array in (values, counts, self._prior)
            )
            span = slice(blocks[0].span.start, blocks[-1].span.stop)
            prior = self._prior[span][self._free[span] | variable.keep_zeros]
            one_number = float(prior[0]) if prior.min() == prior.max() else None
            learned: dict[str, Any]
            if isinstance(variable.table, NoisyMax):
                leak, order = tables.pop(name), variable.table.order
                stored = priors if one_number is None else one_number
                learned = {"table": NoisyMax(tables, leak, order, tallies, stored)}
                learned |= {"counts": None, "prior": None}
            else:
                learned = {"table": tables[name], "counts": tallies[name]}
                learned["prior"] = priors[name] if one_number is None else one_number
            was_expected = name in self._updated and variable.expected_counts
            yield replace(variable, expected_counts=was_expected or name in expected, **learned)

    def _check_tables(self, priors: Mapping[str, OnePrior]) -> None:
        first = {name: blocks[0] for name, blocks in self.layout.blocks.items()}
        if lacking := [name for name in first if name in self.fixed and first[name].table is None]:
            raise AbduceError(f"there is no table to hold fixed for {listing(lacking)}")
        if uncounted := [
            name
            for name in self._updated
            if first[name].table is not None
            and first[name].counts is None
            and not (name in self.fixed or isinstance(priors.get(name), Expert))
        ]:
            raise AbduceError(
                f"there are no counts to update for {listing(uncounted)}; say how many cases "
                "each table is worth (prior=Expert(n), or --expert), or hold it fixed"
            )

    def _set_up(self, name: str, prior: OnePrior | None) -> None:
        variable, blocks = self._variables[name], self.layout.blocks[name]
        is_update = name in self._updated and blocks[0].counts is not None
        if isinstance(prior, Expert):
            if is_update:  # The table is no longer the expert's, and its prior is stored.
                prior = None
            elif name not in self.fixed and not all(
                b.table is None or b.table.all() for b in blocks
            ):
                self._variables[name] = variable = replace(variable, keep_zeros=True)
        for block in blocks:
            if block.table is not None:
                self.given[block.span] = block.table.ravel()
                block.of(self.held)[...] = name in self.fixed or _held(block, variable)
            if is_update:
                block.of(self.earlier)[...] = block.counts
            block.of(self._prior)[...] = _prior_of(block, prior, is_update)


def weighted_log(amounts: Floats, values: Floats) -> float:
    """The sum of `amounts` times the logarithms of `values`, leaving out those that are zero."""
    return float(np.sum(amounts * np.log(np.where(values > 0, values, 1))))


def _prior_of(block: Block, prior: OnePrior | None, is_update: bool) -> Floats | float:
    if prior is not None:
        if block.title == block.family.name:
            return pseudo_counts(prior, block.family, block.table)
        with located(f"{block.family.name} is a noisy-MAX, whose prior is one number or one row"):
            return pseudo_counts(prior, block.family, block.table)
    if not is_update:
        return DEFAULT_PSEUDO_COUNT
    if block.prior is not None:
        return block.prior
    # Other programs' counts have their prior in them. A row with none is worth one case.
    return np.where(np.any(block.counts, axis=-1, keepdims=True), 0, np.asarray(block.table))


def _held(block: Block, variable: Variable) -> Bools:
    """The declared zeros, and the row of a cause that is absent, which must have no effect."""
    table = np.asarray(block.table)
    held: Bools = (table == 0) & variable.keep_zeros
    if isinstance(block.prior, np.ndarray):  # Zeros that were learned were not declared.
        held &= block.prior == 0
    if isinstance(variable.table, NoisyMax) and block.family.parents:
        normal = variable.states.index(variable.table.order[0])
        if len(inert := np.flatnonzero(~np.delete(table, normal, axis=1).any(axis=1))):
            held[inert[-1 if matcher_for(block.family.parents[block.key]).yes == 0 else 0]] = True
    return held
