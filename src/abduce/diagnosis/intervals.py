"""How far the faults' probabilities could be off, given the cases that the tables rest on."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from abduce.diagnosis.faults import Fault
from abduce.diagnosis.records import Ranking, Record
from abduce.errors import TooCostly, listing
from abduce.execution.tensor import ONE, Tensor
from abduce.inference.direct import Direct
from abduce.inference.limits import in_time
from abduce.inference.product import Product
from abduce.model.evidence import Evidence
from abduce.model.noisy_max import NoisyMax
from abduce.model.text import printable, probability
from abduce.model.variable import Variable
from abduce.planning.plan import Problem
from abduce.runtime import progress
from abduce.runtime.arrays import Floats

LEVEL = 0.95

_SECONDS_A_GAMMA = 30e-9
_ENTRIES_AT_A_TIME = 2**20
_LEAST_ENTRY = 1e-300
_ASSUMED_PRIOR = 1.0  # For counts that were stored without theirs.


class Interval(Record, frozen=True):
    """The central 95% of a fault's probability, over the tables that the counts make credible."""

    variable: str
    state: str
    low: float
    high: float

    def __repr__(self) -> str:
        span = f"{probability(self.low)} to {probability(self.high)}"
        return printable(f"{span}  {self.variable}={self.state}")


def is_learned(variable: Variable) -> bool:
    counted = variable.table if isinstance(variable.table, NoisyMax) else variable
    return counted.counts is not None and not variable.deterministic


def objection(variables: Sequence[Variable]) -> str | None:
    """Why the counts of these learned variables would not give honest intervals, if so."""
    if names := [variable.name for variable in variables if variable.expected_counts]:
        return (
            f"the counts of {listing(names, 3)} come from cases with blanks, and would overstate "
            "how sure the tables are"
        )
    if names := [variable.name for variable in variables if isinstance(variable.table, NoisyMax)]:
        return (
            f"no case shows which cause acted on {listing(names, 3)}, so the counts would "
            "overstate how sure the noisy-MAX parameters are"
        )
    return None


def credible_intervals(
    direct: Direct, evidence: Evidence, faults: Sequence[Fault], draws: int, seed: int
) -> Ranking[Interval]:
    """An interval for each fault. The drawn tables are one batch: the draw is one more variable."""
    product = direct.product
    targets = product.numbers(
        dict.fromkeys(fault.variable for fault in faults if fault.variable not in evidence.observed)
    )
    drawn = dict(zip(targets, _posteriors(direct, evidence, targets, draws, seed), strict=True))
    intervals = []
    for fault in faults:
        name, state = fault.variable, fault.state
        low = high = fault.probability
        if name not in evidence.observed:
            chances = drawn[product.number[name]][product.model.states(name).index(state)]
            low, high = np.quantile(chances, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist()
        intervals.append(Interval(name, state, low, high))
    return Ranking(intervals)


def _posteriors(
    direct: Direct, evidence: Evidence, targets: Sequence[int], draws: int, seed: int
) -> list[Floats]:
    """For each target, its states' probabilities (rows) under each set of tables (columns)."""
    product, draw = direct.product, len(direct.product.sizes)
    seen = {product.number[name]: code for name, code in evidence.observed.items()}
    fixed, learned = _factors(product, evidence, seen, targets)
    entries = sum(tensor.entries.mantissa.size for tensor in learned)
    drawing_seconds = _SECONDS_A_GAMMA * entries * draws
    _check_time(drawing_seconds, direct, draws)
    result_bytes = 16 * draws * sum(product.sizes[target] for target in targets)
    direct.limits.check_result(result_bytes, "ask for fewer draws")
    room = min(_ENTRIES_AT_A_TIME, direct.limits.memory // 64)
    runs = math.ceil(draws / max(1, room // (1 + entries)))
    width = math.ceil(draws / runs)
    fixed += [Tensor.of((draw,), np.ones(width)), ONE]

    scopes = [*(t.scope for t in fixed), *((*t.indexed(seen).scope, draw) for t in learned)]
    problem = Problem([*product.sizes, width], scopes, frozenset([draw]))
    schedule = direct.schedule(direct.plan(problem, runs), targets)
    _check_time(drawing_seconds + runs * schedule.seconds, direct, draws)

    rng, found = np.random.default_rng(seed), []
    with progress.task("Drawing tables", runs) as advance:
        for _ in range(runs):
            tables = [_drawn(rng, tensor, draw, width).indexed(seen) for tensor in learned]
            _, *beliefs = direct.run(schedule, [*fixed, *tables])
            pairs = zip(targets, beliefs, strict=True)
            found.append([b.spread_over((t, draw)).normalised(0).floats() for t, b in pairs])
            advance(1)
    return [np.hstack(parts)[:, :draws] for parts in zip(*found, strict=True)]


def _factors(
    product: Product, evidence: Evidence, seen: Mapping[int, int], targets: Sequence[int]
) -> tuple[list[Tensor], list[Tensor]]:
    """The factors that stay as they are, and the Dirichlet parameters of the rows to draw.

    Only what was seen is cut out: a state that the tables rule out, a draw may allow.
    """
    fixed = [Tensor.of((product.number[name],), w) for name, w in evidence.likelihoods.items()]
    learned = []
    for position in product.relevant([*targets, *product.numbers(evidence.variables)]):
        tensor, variable = (
            product.tensors[position],
            product.model.variable(product.names[position]),
        )
        if is_learned(variable):
            parents = {axis: seen[axis] for axis in tensor.scope[:-1] if axis in seen}
            learned.append(Tensor.of(tensor.scope, _dirichlet(variable)).indexed(parents))
        else:
            fixed.append(tensor.indexed(seen))
    return fixed, learned


def _check_time(seconds: float, direct: Direct, draws: int) -> None:
    if seconds > direct.limits.seconds:
        raise TooCostly(
            f"{draws:,} draws of the tables would take at least {in_time(seconds)}; "
            "ask for fewer, or raise the time limit"
        )


def _dirichlet(variable: Variable) -> Floats:
    """The parameters of each row's posterior. A row with nothing to go on gets a flat one."""
    prior = _ASSUMED_PRIOR if variable.prior is None else variable.prior
    amounts = np.asarray(variable.counts) + np.asarray(prior)
    return np.where(amounts.any(axis=-1, keepdims=True), amounts, 1.0)


def _drawn(rng: np.random.Generator, dirichlet: Tensor, axis: int, draws: int) -> Tensor:
    """Tables drawn from a Dirichlet distribution for each row, along a new last axis."""
    amounts = dirichlet.entries.floats()[..., None]
    shape = (*amounts.shape[:-1], draws)
    if amounts.min() >= 1:
        gammas = rng.standard_gamma(amounts, shape)
    else:
        # Gamma(a) is Gamma(a + 1) U^(1/a), which for a small `a` only logarithms can hold.
        logs = np.log(rng.standard_gamma(amounts + 1, shape))
        logs -= rng.standard_exponential(shape) / np.maximum(amounts, _LEAST_ENTRY)
        gammas = np.exp(logs - logs.max(axis=-2, keepdims=True)) + _LEAST_ENTRY * (amounts > 0)
    return Tensor.of((*dirichlet.scope, axis), gammas / gammas.sum(axis=-2, keepdims=True))
