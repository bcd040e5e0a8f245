"""Loopy belief propagation: sum-product's messages, sent again and again whatever the loops."""

import math

import numpy as np

from abduce.errors import AbduceError, amount, counted, warn, whole_number
from abduce.inference.approximate.flat_graph import FlatGraph
from abduce.inference.approximate.results import LoopyPosterior
from abduce.inference.approximate.sweep import sweep
from abduce.inference.clash import clash_in
from abduce.inference.classic.factors import is_certain
from abduce.inference.posterior import Layout
from abduce.model.evidence import Evidence, Findings
from abduce.model.factor_graph import Model, as_model
from abduce.model.space import Names
from abduce.runtime import progress
from abduce.runtime.arrays import Floats, Ints, frozen


class LoopyPropagation:
    """Fast estimates in any model: right on a forest, with no promise elsewhere.

    Args:
        model: A network or a factor graph.
        damping: The share of each old message's logarithm that an iteration keeps, from 0 up to
            but not 1. It can settle messages that oscillate.
        tolerance: Stop once no message's logarithm would change by more than this.
        max_iterations: Stop after this many in any case, with a warning.
    """

    def __init__(
        self,
        model: Model,
        damping: float = 0.0,
        tolerance: float = 1e-8,
        max_iterations: int = 200,
    ) -> None:
        self._damping = _fraction(damping, "the damping")
        self._tolerance = _fraction(tolerance, "the tolerance")
        self._max_iterations = whole_number(max_iterations, "the number of iterations", 1)
        self._model = as_model(model)
        self._graph = FlatGraph(model)
        self._all_targets = self._select(model.variables)

    def marginals(
        self, evidence: Findings | None = None, targets: Names | None = None
    ) -> LoopyPosterior:
        """An estimate of each target's distribution (by default, every variable's).

        Findings are refused as impossible only when they are, but loops can hide that they are.
        """
        layout, wanted = self._all_targets if targets is None else self._select(targets)
        run = _Run(self._graph, Evidence.of(self._model, evidence))
        iterations, residual = 0, math.inf
        with progress.task("Propagating"):
            while residual > self._tolerance and iterations < self._max_iterations:
                residual, _ = run.iterate(self._damping, backwards=iterations % 2 == 1)
                iterations += 1
        probabilities, log_evidence = run.finish()
        if not (converged := residual <= self._tolerance):
            warn(
                f"loopy propagation did not converge in {counted(iterations, 'iteration')}; "
                "try more of them, or some damping"
            )
        return LoopyPosterior(
            layout,
            frozen(probabilities[wanted]),
            log_evidence,
            converged=converged,
            iterations=iterations,
            residual=residual,
        )

    def _select(self, targets: Names) -> tuple[Layout, Ints]:
        """The layout of a result, and where its entries lie among all the beliefs."""
        layout = Layout(self._model, self._model.resolve(targets))
        places = (self._graph.layout.places[name][0] for name in layout.places)
        return layout, np.array([i for at in places for i in range(at.start, at.stop)], np.intp)


class _Run:
    """The logarithms of the beliefs and messages of one query. Messages start out uniform."""

    def __init__(self, graph: FlatGraph, evidence: Evidence) -> None:
        self._graph, self._evidence = graph, evidence
        likelihoods = np.ones(graph.layout.size)
        for name in evidence.variables:
            likelihoods[graph.layout.places[name][0]] = evidence.weights(name)
        with np.errstate(divide="ignore"):
            self._beliefs = np.log(likelihoods)
        messages, incoming, outgoing = np.zeros((3, graph.message_size))
        self._state = self._beliefs, messages, incoming, outgoing, np.empty(graph.work_size)
        self._model = graph.factors, graph.edges, graph.tables, graph.log_tables, graph.log_ranges

    def iterate(self, damping: float, backwards: bool) -> tuple[float, float]:
        residual, log_totals = sweep(*self._model, backwards, damping, *self._state)
        if log_totals + self._graph.log_constant == -math.inf:
            raise clash_in(self._evidence)
        return residual, log_totals + self._graph.log_constant

    def finish(self) -> tuple[Floats, float]:
        """The normalised beliefs, and Bethe's estimate of the log evidence.

        That is the product of the factors' totals, with each variable's total, which all of its
        factors hold, counted only once.
        """
        _, log_factor_totals = self.iterate(damping=1.0, backwards=False)  # Moves no message.
        graph = self._graph
        log_totals = np.logaddexp.reduceat(self._beliefs, graph.starts)
        if log_totals.min() == -math.inf:
            raise clash_in(self._evidence)
        probabilities = np.exp(self._beliefs - log_totals.repeat(graph.sizes))
        if is_certain(self._evidence):
            return probabilities, 0.0
        return probabilities, log_factor_totals + float((1 - graph.degrees) @ log_totals)


def _fraction(value: object, name: str) -> float:
    if (number := amount(value, name, 1)) == 1:
        raise AbduceError(f"{name} must be less than 1")
    return number
