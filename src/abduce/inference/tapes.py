"""When to compile, and keeping what was compiled.

Like renting skis: a kind of query goes the slow way until that has cost as much as compiling it
would, so no program pays more than about twice what foresight would have.
"""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from abduce.errors import ImpossibleEvidence
from abduce.execution.tape.costs import COMPILING_SECONDS_A_TERM
from abduce.inference.cost import cost_of_query
from abduce.inference.direct import Direct, planning_seconds
from abduce.inference.limits import Limits
from abduce.inference.product import Product
from abduce.model.evidence import Evidence
from abduce.planning.plan import Problem, as_float
from abduce.planning.search import quick_plan
from abduce.runtime.start_up import kernels_seconds_left

if TYPE_CHECKING:
    from abduce.inference.compiled import Compiled, CompiledTape

_MOST_REMEMBERED = 32
_RUNS_WHEN_RENTING = 1e3
_RUNS_WHEN_ASKED = 1e6


class _Size(NamedTuple):
    tensors: int
    terms: float


class Tapes:
    """An engine's circuits and tapes. Threads may race here: at worst they compile twice.

    Attributes:
        general: The tape for any findings and any targets, once there is one.
        single: The same, unless whole arrays on all cores are quicker for one case.
    """

    def __init__(self, product: Product, limits: Limits) -> None:
        self._product, self._limits = product, limits
        self._everything = frozenset(product.number.values())
        self._circuits: dict[frozenset[int], Compiled] = {}
        self._tapes: dict[Hashable, CompiledTape] = {}
        self._rent: dict[Hashable, float] = {}
        self._sizes: dict[frozenset[int], _Size] = {}
        self.general: CompiledTape | None = None
        self.single: CompiledTape | None = None

    def limits_left(self) -> Limits:
        """The limits, less the memory that is kept here."""
        circuits = (compiled.circuit for compiled in list(self._circuits.values()))
        kept = sum(circuit.nbytes for circuit in circuits if circuit is not None)
        tapes = [*self._tapes.values(), self.general]
        kept += sum(compiled.tape.nbytes for compiled in tapes if compiled is not None)
        return replace(self._limits, memory=self._limits.memory - kept) if kept else self._limits

    def compile(self) -> None:
        """Make the general tape now, if it fits in memory."""
        if self.general is None:
            self._buy_general(_RUNS_WHEN_ASKED)

    def rent_general(self, seconds: float) -> None:
        """Note that a single query took this long without the general tape."""
        if self.general is None and self._worth_buying(None, self._everything, seconds):
            self._buy_general(_RUNS_WHEN_RENTING)

    def owned(self, given: Sequence[int], targets: Sequence[int]) -> "CompiledTape | None":
        """The tape that was made for exactly these variables, if there is one."""
        return self._tapes.get((frozenset(given), frozenset(targets)))

    def rent(
        self, given: Sequence[int], targets: Sequence[int], seconds: float, cases: int
    ) -> "CompiledTape | None":
        """A tape for these variables, if sparing `seconds` on these cases makes it worthwhile."""
        key = frozenset(given), frozenset(targets)
        if not self._worth_buying(key, key[0] | key[1], seconds):
            return None
        tape = self._tape(*key, runs=cases)
        if tape is not None:
            self._tapes[key] = tape
        return tape

    def terms(self, variables: frozenset[int]) -> float:
        """The multiply-adds of a first plan for findings on these variables."""
        return self._size(variables).terms

    def _size(self, variables: frozenset[int]) -> _Size:
        if (size := self._sizes.get(variables)) is None:
            product = self._product
            scopes = [product.tensors[position].scope for position in product.relevant(variables)]
            plan = quick_plan(Problem(product.sizes, [*scopes, (), ()]))
            self._sizes[variables] = size = _Size(len(scopes), as_float(plan.terms))
        return size

    def _buy_general(self, runs: float) -> None:
        self.general = tape = self._tape(self._everything, self._everything, runs)
        if tape is not None:
            on_arrays = planning_seconds(len(self._product.tensors))
            if tape.tape.seconds_a_case > on_arrays:
                direct = Direct(self._product, self.limits_left())
                with suppress(ImpossibleEvidence):  # A Markov network may be zero everywhere.
                    nothing = Evidence.of(self._product.model, None)
                    on_arrays += cost_of_query(direct, nothing, sorted(self._everything)).seconds
            self.single = tape if tape.tape.seconds_a_case <= on_arrays else None

    def _worth_buying(self, key: Hashable, variables: frozenset[int], seconds: float) -> bool:
        if len(self._rent) > 100 * _MOST_REMEMBERED:
            self._rent, self._sizes = {}, {}
        self._rent[key] = paid = self._rent.get(key, 0) + seconds
        paid -= kernels_seconds_left()
        if paid < 0 or paid < self._price(variables):
            return False
        self._rent[key] = 0
        return True

    def _price(self, variables: frozenset[int]) -> float:
        if (compiled := self._circuits.get(variables)) is not None:
            terms = float("inf") if compiled.circuit is None else len(compiled.circuit.terms)
            return COMPILING_SECONDS_A_TERM * terms
        size = self._size(variables)
        return COMPILING_SECONDS_A_TERM * size.terms + 4 * planning_seconds(size.tensors)

    def _tape(
        self, given: frozenset[int], targets: frozenset[int], runs: float
    ) -> "CompiledTape | None":
        from abduce.inference.compiled import Compiled

        crowded = self.limits_left().memory < self._limits.memory / 2
        if crowded or len(self._tapes) >= _MOST_REMEMBERED:
            self._tapes = {}
            self._circuits = {
                k: v for k, v in list(self._circuits.items()) if k == self._everything
            }
        variables = given | targets
        compiled = self._circuits.get(variables)
        if compiled is None:
            compiled = Compiled(self._product, variables, self.limits_left(), runs)
            self._circuits[variables] = compiled
        return None if compiled.circuit is None else compiled.tape(given, targets)
