"""Answering queries on tapes, which work in plain floats and so must know when to give way."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from heapq import nsmallest

import numpy as np

from abduce.execution.tape.circuit import Circuit, bounds_of
from abduce.execution.tape.compiler import forward_circuit, tape_of
from abduce.execution.tape.costs import LEAST_TABLES_TO_WIDEN, NODE_COST, SAFE_TOTAL
from abduce.execution.tape.kernels import most_probable_cases
from abduce.execution.tape.tape import Tape
from abduce.inference.limits import Limits
from abduce.inference.posterior import Layout, Posterior
from abduce.inference.product import Product
from abduce.model.evidence import Evidence, Findings
from abduce.model.matching import matcher_for
from abduce.model.wide import Wide
from abduce.planning.plan import Problem
from abduce.planning.search import Stakes, candidate_plans
from abduce.runtime import progress
from abduce.runtime.arrays import Bools, Floats, Ints
from abduce.runtime.caching import cached_property
from abduce.runtime.threads import in_parallel, spans

_LOG_SAFE_TOTAL = math.log(SAFE_TOTAL)
_LOG_SMALLEST_FLOAT = math.log(1e-300)
_SECONDS_A_TERM = 1e-9
_PATIENCE = 3.0
_TERMS_UNROLLED = 3e7  # To find which of the best plans has the most zeros.
_MOST_PLANS_UNROLLED = 8
_TERMS_A_TASK = 2**22
_NUMBERS_AT_A_TIME = 2**21


class Compiled:
    """A product unrolled into a circuit, with an indicator for each state of some variables.

    In a network no node and no derivative exceeds 1, so what underflows is lost from a total far
    above it without effect. Markov networks are scaled to come as near to that as they can. Each
    answer whose total is not safely large is found again in wide numbers, or else withheld for the
    dense path to give.
    """

    def __init__(
        self, product: Product, variables: Iterable[int], limits: Limits, runs: float
    ) -> None:
        """If the model cannot be compiled within the limits, `circuit` is None."""
        self.product, self.limits = product, limits
        self.sizes = {variable: product.sizes[variable] for variable in sorted(variables)}
        self._bounds = bounds_of(self.sizes.values())
        self._first_input = dict(zip(self.sizes, self._bounds.tolist(), strict=False))
        tensors = [product.tensors[position] for position in product.relevant(self.sizes)]
        self._log_least_entries: list[float] = []
        self.log_scale, log_reach = 0.0, 0.0
        tables = [self._at_most_one(tensor.entries) for tensor in tensors]
        if not product.is_directed:
            log_reach = math.fsum(map(math.log, product.sizes))
        self.log_safe_total = _LOG_SAFE_TOTAL + log_reach
        self.circuit: Circuit | None = None
        if self.log_safe_total < 0:
            scopes = [*(tensor.scope for tensor in tensors), *((v,) for v in self.sizes)]
            problem = Problem(product.sizes, scopes)
            self.circuit = self._shortest_circuit(problem, tables, runs)

    def tape(self, given: Iterable[int], targets: Iterable[int]) -> "CompiledTape":
        assert self.circuit is not None
        with progress.task("Compiling the model"):
            return CompiledTape(
                self, tape_of(self.circuit, self.sizes, sorted(given), sorted(targets))
            )

    def most_probable(self, evidence: Evidence, codes: Ints) -> tuple[Floats, Bools]:
        """Fill the blanks of `codes`, which has a row for each variable of the circuit.

        Returns each completion's log posterior probability, and where that is not to be trusted.
        """
        circuit = self.circuit
        assert circuit is not None
        weights = np.ones(circuit.inputs)
        for name, likelihoods in evidence.likelihoods.items():
            first = self._first_input[self.product.number[name]]
            weights[first : first + len(likelihoods)] = likelihoods / (likelihoods.max() or 1)
        fixed = circuit.starts, circuit.terms, circuit.constants, int(circuit.outputs[0]), weights

        def complete(span: slice) -> Floats:
            part, found = codes[:, span].copy(), np.empty((2, span.stop - span.start))
            most_probable_cases(*fixed, self._bounds, part, found)
            codes[:, span] = part
            return found

        step = 1 + _TERMS_A_TASK // (1 + len(circuit.terms))
        best, total = np.hstack(
            in_parallel(complete, spans(codes.shape[1], step), self.limits.threads)
        )
        safe = math.exp(self.log_safe_total)
        return np.log(np.maximum(best, safe) / np.maximum(total, safe)), best <= safe

    @cached_property
    def zero_is_exact(self) -> bool:
        """Whether no product of the tables' entries is small enough to underflow."""
        return sum(self._log_least_entries) > _LOG_SMALLEST_FLOAT

    @cached_property
    def suits_wide_numbers(self) -> bool:
        """Whether they are worth their kernel, and no table lost anything as plain floats."""
        logs = self._log_least_entries
        return len(logs) >= LEAST_TABLES_TO_WIDEN and min(logs) > _LOG_SMALLEST_FLOAT

    def _at_most_one(self, entries: Wide) -> Floats:
        """A table as plain floats. A Markov network's is divided by its greatest entry."""
        if self.product.is_directed:
            self._log_least_entries.append(entries.low * math.log(2))
            return entries.floats()
        shares, logs = entries.normalised().floats(), entries.log()
        if not shares.any():
            return shares
        self.log_scale += float(logs.max())
        self._log_least_entries.append(logs[logs > -np.inf].min() - logs.max())
        return np.asarray(shares / shares.max())

    def _shortest_circuit(
        self, problem: Problem, tables: Sequence[Floats], runs: float
    ) -> Circuit | None:
        stakes = Stakes(NODE_COST, _SECONDS_A_TERM * runs, _PATIENCE, self.limits.seconds)
        plans = nsmallest(_MOST_PLANS_UNROLLED, candidate_plans(problem, stakes), stakes.seconds)
        if plans[0].terms > self.limits.memory:
            return None
        with progress.task("Compiling the model"):
            tried = plans[: 1 + int(_TERMS_UNROLLED / plans[0].terms)]
            circuits = (forward_circuit(plan, tables, self.limits.memory) for plan in tried)
            return min(
                (circuit for circuit in circuits if circuit is not None),
                key=lambda circuit: len(circuit.terms) + NODE_COST * circuit.nodes,
                default=None,
            )


class CompiledTape:
    """A tape, with what it takes to turn findings into its inputs and its results into answers."""

    def __init__(self, source: Compiled, tape: Tape) -> None:
        self.source, self.tape = source, tape
        self._product = source.product
        self._for_targets = lru_cache(maxsize=64)(self._runner_and_layout)

    def marginals(self, evidence: Evidence, targets: tuple[str, ...]) -> Posterior | None:
        """The posterior, unless the findings are impossible or need the dense path."""
        run, layout = self._for_targets(targets)
        weights, log_scale = self._weights(evidence)
        observed = self._product.numbers(evidence.observed)
        result = run(
            weights, b"".join(map(self.tape.finding, observed, evidence.observed.values()))
        )
        if result.item(-1) > self.source.log_safe_total:
            is_certain = self._product.is_directed and not evidence.variables
            return Posterior(layout, result, 0.0 if is_certain else result.item(-1) + log_scale)
        if not self._suits_wide_numbers(evidence):
            return None
        numbers, one_case = self._product.numbers(targets), np.empty((0, 1), np.int8)
        results, _ = self.rows(evidence, {}, one_case, numbers, self.source.limits)
        if results.item(-1) == -math.inf:
            return None
        return Posterior(layout, results.ravel(), results.item(-1))

    @cached_property
    def quick_marginals(self) -> Callable[[Findings], Posterior | None]:
        """`marginals` of all variables for plainly spelled findings; None for anything else.

        On a small network every attribute lookup shows, hence the closure.
        """
        run, layout = self._for_targets(tuple(self._product.number))
        encode, join = self._plain_findings().__getitem__, b"".join
        log_safe_total, log_scale = self.source.log_safe_total, self.source.log_scale
        ones, undirected = self.tape.ones, not self._product.is_directed

        def marginals(findings: Findings) -> Posterior | None:
            try:
                encoded = join(map(encode, findings.items()))
            except (KeyError, TypeError, AttributeError):
                return None
            result = run(ones, encoded)
            log_total = result.item(-1)
            if log_total > log_safe_total:
                return Posterior(
                    layout, result, log_total + log_scale if encoded or undirected else 0.0
                )
            return None

        return marginals

    def rows(
        self,
        evidence: Evidence,
        given: Mapping[int, int],
        codes: Ints,
        targets: Sequence[int],
        limits: Limits,
    ) -> tuple[Floats, Ints]:
        """Probabilities over log evidence, a column a case; and the cases that need another try."""
        weights, log_scale = self._weights(evidence)
        for name, code in evidence.observed.items():
            inputs = weights[self.tape.inputs_of(self._product.number[name])]
            inputs[:code] = inputs[code + 1 :] = 0
        options = targets, limits.threads, limits.memory
        results = self.tape.run_rows(weights, given, codes, *options)
        logs = results[-1]
        unsafe = np.flatnonzero(logs <= self.source.log_safe_total)
        if self.source.zero_is_exact and not evidence.likelihoods:
            unsafe = unsafe[logs[unsafe] > -np.inf]
        if len(unsafe) and self._suits_wide_numbers(evidence):
            for span in spans(len(unsafe), 1 + _NUMBERS_AT_A_TIME // len(results)):
                part = codes[:, unsafe[span]]
                results[:, unsafe[span]] = self.tape.run_rows(weights, given, part, *options, True)
            unsafe = unsafe[:0]
        if log_scale:
            logs += log_scale
        return results, unsafe

    def _suits_wide_numbers(self, evidence: Evidence) -> bool:
        """They lose nothing that was not lost before the tape runs."""
        likelihoods = evidence.likelihoods.values()
        in_range = all((w[w > 0] / w.max() > SAFE_TOTAL).all() for w in likelihoods)
        return in_range and self.source.suits_wide_numbers and self.tape.has_whole_constants

    def _weights(self, evidence: Evidence) -> tuple[Floats, float]:
        """The likelihoods as inputs of at most 1, and the logarithm of all scaling."""
        weights, log_scale = self.tape.ones.copy(), self.source.log_scale
        for name, likelihoods in evidence.likelihoods.items():
            greatest = likelihoods.max() or 1
            weights[self.tape.inputs_of(self._product.number[name])] = likelihoods / greatest
            log_scale += math.log(greatest)
        return weights, log_scale

    def _runner_and_layout(
        self, targets: tuple[str, ...]
    ) -> tuple[Callable[[Floats, bytes], Floats], Layout]:
        runner = self.tape.case_runner(self._product.numbers(targets))
        return runner, Layout(self._product.model, targets)

    def _plain_findings(self) -> dict[tuple[str, object], bytes]:
        findings: dict[tuple[str, object], bytes] = {}
        for name, variable in self._product.model.variables.items():
            truths = () if matcher_for(variable.states).yes is None else (False, True)
            for value in (*variable.states, *truths):
                code = matcher_for(variable.states).code(value, name)
                findings[name, value] = self.tape.finding(self._product.number[name], code)
        return findings
