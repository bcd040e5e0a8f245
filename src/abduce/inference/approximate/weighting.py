"""Likelihood weighting: draw cases that agree with the findings, weighted by how well they do."""

import math
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from abduce.errors import AbduceError, counted, warn, whole_number
from abduce.inference.approximate.results import SampledPosterior
from abduce.inference.clash import clash_in
from abduce.inference.posterior import Layout
from abduce.inference.sampling.sampler import Sampler, drawable
from abduce.model.evidence import Evidence, Findings
from abduce.model.network import Network, with_ancestors
from abduce.model.space import Names
from abduce.runtime import progress
from abduce.runtime.arrays import Floats, Ints, frozen
from abduce.runtime.jit import kernel
from abduce.runtime.threads import in_parallel, spans, thread_count

_MOST_CASES_A_TASK = 2**14
_MOST_BYTES_A_TASK = 2**24
_TASKS_A_ROUND = 64
_FEW_SAMPLES = 30  # An effective size under this makes the standard errors meaningless.


class LikelihoodWeighting:
    """Estimates of the posteriors in any network. They are poor where the findings are unlikely."""

    def __init__(self, network: Network, samples: int = 100_000, seed: int = 0) -> None:
        self._network = drawable(network)
        self._samples = whole_number(samples, "the number of samples", 1)
        self._seed = whole_number(seed, "the seed", 0)

    def marginals(
        self, evidence: Findings | None = None, targets: Names | None = None
    ) -> SampledPosterior:
        """An estimate of each target's distribution (by default, every variable's)."""
        checked = Evidence.of(self._network, evidence)
        layout = Layout(self._network, self._network.resolve(targets))
        if not all(weights.any() for weights in checked.likelihoods.values()):
            raise clash_in(checked)
        tally = self._tally(checked, layout)
        if tally.log_unit == -math.inf:
            raise AbduceError(
                f"no sample out of {self._samples:,} fits the findings, which are impossible or "
                "very unlikely; draw more samples, or use an exact method"
            )
        posterior = _estimate(tally, layout, self._samples)
        if posterior.effective_sample_size < min(_FEW_SAMPLES, self._samples / 2):
            warn(
                f"the weights are so uneven that {counted(self._samples, 'sample')} are worth "
                f"{posterior.effective_sample_size:.1f}; the estimates may be far off"
            )
        return posterior

    def _tally(self, evidence: Evidence, layout: Layout) -> "_Tally":
        needed = with_ancestors(self._network, {*layout.places, *evidence.variables})
        names = [name for name in self._network.topological_order if name in needed]
        likelihoods = {name: evidence.weights(name) for name in evidence.variables}
        sampler = Sampler(self._network, names, self._seed, likelihoods)
        row = {name: position for position, name in enumerate(names)}
        places = [(row[name], place.start) for name, (place, _) in layout.places.items()]
        work = partial(_tally_of, sampler, np.array(places, np.uint64).reshape(-1, 2), layout.size)
        # The tasks and the order of adding them are fixed, so the thread count changes nothing.
        step = min(_MOST_CASES_A_TASK, _MOST_BYTES_A_TASK // max(sampler.bytes_per_case, 1) + 1)
        tally = _Tally(-math.inf, np.zeros((layout.size + 1, 2)))
        with progress.task("Sampling", self._samples) as advance:
            for start in range(0, self._samples, step * _TASKS_A_ROUND):
                count = min(step * _TASKS_A_ROUND, self._samples - start)
                tasks = in_parallel(partial(work, start), spans(count, step), thread_count())
                tally = reduce(_Tally.merged, tasks, tally)
                advance(count)
        return tally


class _Tally(NamedTuple):
    """Weights and squared weights, summed for each state and, in the last row, for all cases.

    They are in units of the greatest weight, which may itself be too small for a float.
    """

    log_unit: float
    sums: Floats

    def merged(self, other: "_Tally") -> "_Tally":
        small, large = sorted((self, other), key=lambda tally: tally.log_unit)
        if small.log_unit == -math.inf:
            return large
        ratio = math.exp(small.log_unit - large.log_unit)
        return _Tally(large.log_unit, large.sums + small.sums * (ratio, ratio * ratio))


def _tally_of(sampler: Sampler, places: Ints, size: int, first_case: int, span: slice) -> _Tally:
    count = span.stop - span.start
    codes, log_weights, sums = sampler.empty(count), np.zeros(count), np.zeros((size + 1, 2))
    sampler.draw(codes, first_case + span.start, slice(0, count), log_weights)
    log_unit = float(log_weights.max())
    if log_unit > -math.inf:
        _add_up(codes, np.exp(log_weights - log_unit), places, sums)
    return _Tally(log_unit, sums)


@kernel
def _add_up(codes: Ints, weights: Floats, places: Ints, sums: Floats) -> None:
    """`places` pairs each target's row of `codes` with its first row of `sums`."""
    for case in range(len(weights)):
        weight = weights[case]
        if weight > 0:
            sums[-1, 0] += weight
            sums[-1, 1] += weight * weight
            for target in range(len(places)):
                state = places[target, 1] + np.uint64(codes[places[target, 0], case])
                sums[state, 0] += weight
                sums[state, 1] += weight * weight


def _estimate(tally: _Tally, layout: Layout, samples: int) -> SampledPosterior:
    (weights, squares), (total, total_squares) = tally.sums[:-1].T, tally.sums[-1]
    shares = weights / total
    # The delta method for a ratio: each case adds (weight * (in the state - share) / total) ** 2.
    spread = squares * (1 - shares) ** 2 + (total_squares - squares) * shares**2
    return SampledPosterior(
        layout,
        frozen(shares),
        tally.log_unit + math.log(total / samples),
        standard_errors=frozen(np.sqrt(spread) / total),
        samples=samples,
        effective_sample_size=float(total**2 / total_squares),
    )
