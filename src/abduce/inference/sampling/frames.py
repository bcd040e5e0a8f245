"""Cases drawn from a network, as Polars frames."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from abduce.cases.columns import state_column
from abduce.errors import TooCostly, whole_number
from abduce.inference.sampling.sampler import Sampler, drawable
from abduce.model.network import Network
from abduce.model.variable import Variable
from abduce.runtime.memory import in_bytes, memory_limit
from abduce.runtime.threads import in_parallel, spans, thread_count

_BYTES_A_BATCH = 2**24
_BYTES_A_TASK = 2**20


def sample(network: Network, n: int, seed: int = 0) -> pl.DataFrame:
    """`n` independent cases, with an Enum column for each variable.

    The rows depend only on the network and the seed, and a larger `n` only adds rows.
    """
    frames, n = _Frames(network, seed), whole_number(n, "the number of cases", 0)
    needed, limit = 2 * n * frames.bytes_per_case, memory_limit()  # The codes, and their frame.
    if needed > limit:
        raise TooCostly(
            f"{n:,} cases would not fit in the memory limit of {in_bytes(limit)}; "
            "draw fewer, or write them to a file with the command 'abduce sample'"
        )
    return frames.between(0, n)


def sample_batches(network: Network, n: int, seed: int = 0) -> Iterator[pl.DataFrame]:
    """The rows of `sample` as one or more frames of bounded size."""
    frames, n = _Frames(network, seed), whole_number(n, "the number of cases", 0)
    step = frames.cases_in(_BYTES_A_BATCH)
    return (frames.between(start, min(start + step, n)) for start in range(0, max(n, 1), step))


class _Frames:
    """The endless table of cases that a network and a seed define."""

    def __init__(self, network: Network, seed: int) -> None:
        self._network = drawable(network)
        self._sampler = Sampler(
            network, network.topological_order, whole_number(seed, "the seed", 0), {}
        )
        self.bytes_per_case = self._sampler.bytes_per_case

    def cases_in(self, size: int) -> int:
        return max(size // self.bytes_per_case, 256)

    def between(self, start: int, stop: int) -> pl.DataFrame:
        codes = self._sampler.empty(stop - start)
        tasks = spans(stop - start, self.cases_in(_BYTES_A_TASK))
        threads = thread_count() if len(tasks) > 1 else 1
        in_parallel(partial(self._sampler.draw, codes, start), tasks, threads)
        drawn = dict(zip(self._network.topological_order, codes, strict=True))

        def column(variable: Variable) -> pl.Series:
            return state_column(variable.name, variable.states, drawn[variable.name])

        return pl.DataFrame(in_parallel(column, self._network.variables.values(), threads))
