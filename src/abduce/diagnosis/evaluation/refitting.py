"""Learning a model anew from the cases outside a fold."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from abduce.diagnosis.evaluation.past import PastCases
from abduce.inference.limits import Limits
from abduce.learning import fit
from abduce.learning.estimates import Prior
from abduce.model.network import Network
from abduce.model.space import Names
from abduce.model.variable import UNLEARNED

_BYTES_A_CELL = 16  # Of a table that is searched for a graph, with the search's own copies.


@dataclass(frozen=True)
class Refitter:
    """See `evaluate` for the attributes. `blanks_are_known` says that none needs explaining."""

    network: Network
    learn: Mapping[str, Any] | None
    prior: Prior | None
    fixed: Names
    blanks_are_known: bool
    seed: int
    limits: Limits

    def __call__(self, training: PastCases) -> Network:
        frame = training.frame(self.network)
        return fit(
            self.network if self.learn is None else self._structure(training, self.learn),
            frame,
            weight=frame.columns[-1],
            blanks="not observed" if self.blanks_are_known else None,
            prior=self.prior,
            fixed=self.fixed,
            seed=self.seed,
            memory=self.limits.memory,
            threads=self.limits.threads,
        )

    def _structure(self, training: PastCases, options: Mapping[str, Any]) -> Network:
        """The same variables, with the arrows that a search finds in these cases alone."""
        from abduce.learning.structure import Learner

        cells = int(training.weights.sum()) * len(training.names)
        self.limits.check_result(_BYTES_A_CELL * cells, "learn the arrows from fewer cases")
        frame = training.unmerged().frame(self.network)[:, :-1]
        usual: dict[str, Any] = {"seed": self.seed, "blanks": dict.fromkeys(training.names)}
        parents = Learner(frame, **usual | dict(options)).parents()
        bare = {"table": None, "deterministic": False, **UNLEARNED}
        return Network(
            replace(variable, parents=tuple(parents.get(name, ())), **bare)
            for name, variable in self.network.variables.items()
        )
