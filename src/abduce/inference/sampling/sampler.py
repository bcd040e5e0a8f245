"""A network laid out in flat arrays for the kernel that draws cases."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from abduce.inference.sampling.kernel import draw_cases
from abduce.model.factor_graph import as_network
from abduce.model.network import Network, require_tables
from abduce.model.noisy_max import NoisyMax, links_of
from abduce.model.wide import Wide
from abduce.runtime.arrays import Floats, Ints

_BLOCK = 512  # Cases drawn together: few enough for the scratch arrays to stay in the first cache.
_UNWEIGHTED = np.empty(0)


class Sampler:
    """Draws some variables, which come each after its parents, in steps of one table each.

    A state is drawn by counting the running sums of its row that a uniform number reaches. That
    number depends only on the seed, the step and the case's number, so cases can be drawn in any
    batches and on any threads.

    A variable with `likelihoods` is drawn from its row times them, and the case is weighted by
    the sum of that product.
    """

    def __init__(
        self, network: Network, names: Sequence[str], seed: int, likelihoods: Mapping[str, Floats]
    ) -> None:
        place = {name: position for position, name in enumerate(names)}
        steps: list[tuple[int, ...]] = []
        inputs: list[tuple[int, int]] = []
        thresholds, log_totals, offset = [], [], 0
        for name in names:
            for parents, table, weights in _draws(network, name, likelihoods.get(name)):
                first_input, stride = len(inputs), table.size
                for parent, size in zip(parents, table.shape, strict=False):
                    stride //= size
                    inputs.append((place[parent], stride))
                states, weighted = table.shape[-1], weights is not None
                steps.append((place[name], states, offset, first_input, len(inputs), weighted))
                rows, logs = _weighed(table.reshape(-1, states), weights)
                thresholds.append(_running_sums(rows).ravel())
                log_totals.append(logs.repeat(states))
                offset += table.size
        self._arrays = (
            np.array(steps, dtype=np.uint64).reshape(-1, 6),
            np.array(inputs, dtype=np.uint64).reshape(-1, 2),
            np.concatenate([_UNWEIGHTED, *thresholds]),
            np.concatenate([_UNWEIGHTED, *log_totals]),
            np.random.SeedSequence(seed).generate_state(len(steps), np.uint64),
        )
        self._count = len(names)
        self._code_type = np.min_scalar_type(max((step[1] for step in steps), default=1))

    @property
    def bytes_per_case(self) -> int:
        return self._count * self._code_type.itemsize

    def empty(self, cases: int) -> Ints:
        """Room for the state codes of some cases: a row a variable, a column a case."""
        return np.empty((self._count, cases), self._code_type)

    def draw(
        self, codes: Ints, first_case: int, span: slice, log_weights: Floats = _UNWEIGHTED
    ) -> None:
        """Fill a span of the columns of `codes`, whose column 0 is case number `first_case`."""
        first, start, stop = map(np.uint64, (first_case, span.start, span.stop))
        rows, entries = np.empty((2, _BLOCK), np.uint64)
        chances = np.empty(_BLOCK)
        draw_cases(*self._arrays, first, start, stop, codes, log_weights, rows, entries, chances)


def drawable(network: object) -> Network:
    """The network, checked to be one that cases can be drawn from."""
    network = as_network(network, "sampling")
    require_tables(network)
    return network


def _draws(
    network: Network, name: str, likelihood: Floats | None
) -> Iterator[tuple[tuple[str, ...], Floats, Floats | None]]:
    """The steps that draw a variable: what each reads, its table, and its states' likelihoods."""
    variable = network.variable(name)
    table = variable.table
    if not isinstance(table, NoisyMax) or not variable.parents:
        yield variable.parents, network.table(name), likelihood
        return
    # The variable holds the gravest degree so far, and each cause in turn may raise it.
    allowed = None
    if likelihood is not None:
        # As it never falls, a degree graver than the finding allows would waste the case.
        rank = np.array([table.order.index(state) for state in variable.states])
        allowed = 1.0 * (rank <= rank.max(where=likelihood > 0, initial=0))
    yield (), table.leak, allowed
    for cause, link in zip(variable.parents, links_of(table, variable.states), strict=True):
        yield (name, cause), link, likelihood if cause == variable.parents[-1] else allowed


def _weighed(rows: Floats, likelihood: Floats | None) -> tuple[Floats, Floats]:
    """The rows given a finding, and the logarithm of the finding's probability in each."""
    if likelihood is None:
        return rows, np.zeros(len(rows))
    product = Wide.of(rows) * Wide.of(likelihood)
    return product.normalised(1).floats(), product.sum(1).log()


def _running_sums(rows: Floats) -> Floats:
    """Sums that end at exactly one, so that rounding leaves no room for an impossible state."""
    sums = rows.cumsum(axis=1)
    sums /= np.maximum(sums[:, -1:], 0.5)  # A row that a finding rules out sums to zero.
    return sums
