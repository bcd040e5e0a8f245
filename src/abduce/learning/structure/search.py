"""A search for a graph, with or without blanks in the cases."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from abduce.errors import AbduceError, amount, mend
from abduce.learning.estimates import BDeu
from abduce.learning.structure.constraints import Constraints
from abduce.learning.structure.hill_climbing import hill_climb
from abduce.learning.structure.imputation import Imputation
from abduce.learning.structure.kernel import Problem
from abduce.learning.structure.ordering import search_orderings
from abduce.learning.structure.scores import Score, ScoreName, cost_against_chance
from abduce.learning.structure.tree import augment_with_tree
from abduce.model.matching import BLANK
from abduce.runtime import progress
from abduce.runtime.arrays import Bools, Ints

Method = Literal["ordering", "hill-climbing", "tan"]
METHODS: tuple[Method, ...] = get_args(Method)

_MOST = 1e9
_EM_ROUNDS = 10
_EFFORT_A_ROUND = 0.2


@dataclass(frozen=True)
class Search:
    """A method and what it maximises. See `Learner` for the options."""

    method: Method
    score: Score
    effort: float
    arc_cost: float | None

    @classmethod
    def of(
        cls, method: Method, score: ScoreName | BDeu, effort: float, arc_cost: float | None
    ) -> "Search":
        if method not in METHODS:
            raise AbduceError(f"no search {method!r}; {mend(str(method), METHODS)}")
        effort = amount(effort, "the effort", _MOST)
        arc_cost = None if arc_cost is None else amount(arc_cost, "the cost of an arc", _MOST)
        checked = Score.of(score)
        if method == "tan":
            if checked != Score.of("bic") or arc_cost is not None:
                raise AbduceError("'tan' takes the likeliest tree, and so no score or cost of arcs")
            checked = Score()
        return cls(method, checked, effort, arc_cost)

    def run(self, cases: Ints, constraints: Constraints, random: np.random.Generator) -> Bools:
        """The best graph found: a matrix, true at (child, parent). No case is all blank."""
        score = replace(self.score, arc_cost=self._arc_cost(*cases.shape))
        arcs = constraints.required
        if cases.min() != BLANK:
            return self._from(arcs, score.problem(cases, constraints), constraints, 1, random)
        imputation = Imputation(cases, constraints.sizes, random)
        with progress.task("Structural EM", _EM_ROUNDS) as advance:
            for number in range(_EM_ROUNDS):
                if number:
                    imputation.redraw(arcs)
                problem = score.problem(imputation.codes, constraints, imputation.copies)
                arcs = self._from(arcs, problem, constraints, _EFFORT_A_ROUND, random)
                advance(1)
        return arcs

    def _arc_cost(self, variables: int, cases: int) -> float:
        if self.arc_cost is not None:
            return self.arc_cost
        is_default = self.method == "ordering" and self.score.is_penalised
        return cost_against_chance(variables, cases) if is_default else 0.0

    def _from(
        self,
        start: Bools,
        problem: Problem,
        constraints: Constraints,
        share: float,
        random: np.random.Generator,
    ) -> Bools:
        if self.method == "tan":
            return augment_with_tree(problem, constraints.required)
        arcs = hill_climb(problem, start)
        if self.method == "hill-climbing":
            return arcs
        return search_orderings(problem, arcs, self.effort * share, random)
