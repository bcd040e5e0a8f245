"""The scores that a search can maximise, and cases made ready to be scored."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, get_args

import numpy as np

from abduce.errors import AbduceError, mend
from abduce.learning.estimates import BDeu
from abduce.learning.structure.bits import WORD
from abduce.learning.structure.constraints import Constraints
from abduce.learning.structure.kernel import Problem, Rule, Tally, mark_states, score_neighbours
from abduce.runtime.arrays import Bools, Floats, Ints

ScoreName = Literal["bic", "bdeu", "k2"]
SCORES: tuple[ScoreName, ...] = get_args(ScoreName)

_ROUNDING_A_CASE = 1e-10


@dataclass(frozen=True)
class Score:
    """A sum over families. With no prior and no penalty, it is the log-likelihood."""

    cell_prior: float = 0.0
    table_prior: float = 0.0
    is_penalised: bool = False
    arc_cost: float = 0.0

    @classmethod
    def of(cls, score: ScoreName | BDeu) -> "Score":
        name = str(score).lower()
        if isinstance(score, BDeu) or name == "bdeu":
            size = (score if isinstance(score, BDeu) else BDeu()).equivalent_sample_size
            if not size:
                raise AbduceError("the BDeu score needs an equivalent sample size above 0")
            return cls(table_prior=float(size))
        if name not in SCORES:
            raise AbduceError(f"no score {score!r}; {mend(name, SCORES)}")
        return cls(cell_prior=1.0) if name == "k2" else cls(is_penalised=True)

    def problem(self, codes: Ints, constraints: Constraints, copies: int = 1) -> Problem:
        """The search for a graph over complete cases, in which each real case has `copies`."""
        cases = codes.shape[1] / copies
        weights = np.arange(codes.shape[1] + 1) / copies
        n_log_n = weights * np.log(np.maximum(weights, 1 / copies))
        penalty = math.log(cases) / 2 if self.is_penalised else 0.0
        return Problem(
            _tally(codes, constraints.sizes),
            Rule(1 / copies, self.cell_prior, self.table_prior, penalty, self.arc_cost, n_log_n),
            constraints.allowed & ~constraints.required,
            constraints.max_parents,
            _ROUNDING_A_CASE * max(cases, 1000),
        )


def cost_against_chance(variables: int, cases: int) -> float:
    """What an arc must cost, on top of BIC's penalty, for about one pair in all to pass by chance.

    BIC allows for the number of cases, but not for the number of pairs that are tried. Between
    independent two-state variables, twice the gain in log-likelihood is a squared normal.

    >>> cost_against_chance(20, 20_000), round(cost_against_chance(200, 20_000), 1)
    (0.0, 3.3)
    """
    pairs = max(math.comb(variables, 2), 1)
    return max(0.0, (NormalDist().inv_cdf(0.5 / pairs) ** 2 - math.log(cases)) / 2)


def neighbours(problem: Problem, arcs: Bools, child: int) -> Floats:
    """The score of `child` in a graph, at its own position, and with each arc into it toggled.

    A graph is a matrix that is true at (child, parent).
    """
    scores = np.empty(len(arcs))
    score_neighbours(problem, child, arcs[child].nonzero()[0], scores)
    return scores


def _tally(codes: Ints, sizes: Ints) -> Tally:
    ends = np.cumsum(sizes - 1)
    words = int(ends[-1]) // WORD + 1
    marks, totals = np.zeros((words, codes.shape[1]), np.uint64), np.zeros(words * WORD, np.int32)
    tally = Tally(codes.astype(np.uint16, order="C"), sizes, ends - (sizes - 1), marks, totals)
    mark_states(tally)
    return tally
