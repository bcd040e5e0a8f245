"""The actions that are worth a look from one belief, each with a guess at what follows it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from abduce.diagnosis.repair.belief import Belief
from abduce.diagnosis.repair.guess import ANY_FAULT, Guess
from abduce.diagnosis.repair.job import Job
from abduce.diagnosis.roles import cost_of
from abduce.runtime.arrays import Floats
from abduce.runtime.threads import spans

_BREADTH = 6
_ROUNDING = 1e-12
_UNTHREADED_PRODUCT = 2**18
_THINNEST_PIECE = 16


@dataclass(slots=True, eq=False)
class Branch:
    """An outcome after which the job goes on.

    Attributes:
        guess: Of the cost from there on.
        is_plannable: Whether enough would be known there to plan on.
        then: The moves from there, best first, once the search has come to them.
    """

    outcome: int
    probability: float
    guess: float
    is_plannable: bool = True
    then: "list[Move] | None" = None


@dataclass(slots=True, eq=False)
class Move:
    """An action on the job's check or part number `index`.

    Attributes:
        cures: For the symptom, the chance of each outcome that ends the job.
        fault_remains: The chance that the job ends here with a fault left in the machine.
        value: The expected cost from here on, as far as the search knows.
        doubt: The chance of then coming to a guess that could be looked into.
    """

    kind: Literal["service", "symptom", "repair", "check"]
    index: int
    cost: float
    branches: tuple[Branch, ...] = ()
    cures: tuple[tuple[int, float], ...] = ()
    fault_remains: float = 0.0
    value: float = 0.0
    doubt: float = 0.0


class Mover:
    """Lists the moves from a belief. All their outcomes are priced as one batch."""

    def __init__(self, job: Job, guess: Guess) -> None:
        self._job, self._guess = job, guess
        self._check_costs = np.array(list(map(cost_of, job.checks)))
        self._repair_costs = np.array([part.repair_cost for part in job.parts], np.float64)
        self._starts = np.array([outcomes.start for outcomes in job.outcomes])

    def moves(self, belief: Belief, unseen: int, unrepaired: int) -> tuple[list[Move], int]:
        """The moves, and the number of multiplications that it took to find them."""
        job, guess, symptom = self._job, self._guess, self._job.outcomes[0]
        weights, likelihoods, traits = belief.arrays()
        chances = _inner(likelihoods, weights[None])[:, 0]
        by_symptom = _inner(likelihoods[symptom] * weights, traits)
        may_be_cured = unseen & 1
        if may_be_cured:  # Only the worlds that would still show the symptom need more work.
            weights = weights * (job.complaint @ likelihoods[symptom])
        by_outcome = _inner(likelihoods, traits * weights)
        whole = by_outcome[symptom].sum(axis=0)
        by_outcome[symptom] = by_symptom
        costs = guess.costs(np.vstack([by_outcome, guess.after_each_repair(whole)]), unrepaired)
        seeing, repairing = costs[: len(chances)], costs[len(chances) :] + self._check_costs[0]
        if may_be_cured:
            seeing[symptom.stop :] += self._check_costs[0] * chances[symptom.stop :]

        def branches(check: int) -> list[Branch]:
            span = job.outcomes[check]
            found = zip(chances[span].tolist(), seeing[span].tolist(), strict=True)
            return [
                Branch(outcome, chance, cost / chance, chance >= belief.least_chance)
                for outcome, (chance, cost) in enumerate(found, span.start)
                if chance > 0
            ]

        moves = [Move("service", 0, job.service_cost)]
        if may_be_cured:
            moves.append(self._symptom_move(branches(0), by_symptom))
        for part in _cheapest(self._repair_costs + repairing, unrepaired):
            only = Branch(0, 1.0, repairing.item(part))
            moves.append(Move("repair", part, self._repair_costs.item(part), (only,)))
        # A check that is independent of every fault is no help, even if it is free.
        sway = np.abs(by_outcome - chances[:, None] * whole).max(axis=1)
        helps = np.maximum.reduceat(sway, self._starts) > _ROUNDING
        totals = np.where(helps, self._check_costs + np.add.reduceat(seeing, self._starts), np.inf)
        for check in _cheapest(totals, unseen & ~1):
            moves.append(Move("check", check, self._check_costs.item(check), (*branches(check),)))
        return moves, likelihoods.size * len(traits)

    def _symptom_move(self, outcomes: list[Branch], traits: Floats) -> Move:
        complaint = self._job.complaint
        persists = tuple(branch for branch in outcomes if complaint[branch.outcome])
        cures = tuple((b.outcome, b.probability) for b in outcomes if not complaint[b.outcome])
        remains = float(traits[~complaint, ANY_FAULT].sum())
        return Move("symptom", 0, self._check_costs.item(0), persists, cures, remains)


def _inner(left: Floats, right: Floats) -> Floats:
    """Each row of one times each row of the other, in pieces too small for BLAS to share out.

    On a busy machine, waking its threads takes a hundred times as long as such a product.
    """
    step = _UNTHREADED_PRODUCT // (len(left) * len(right))
    if step < _THINNEST_PIECE:  # Adding up the pieces would be most of the work.
        return left @ right.T
    product = np.zeros((len(left), len(right)))
    for span in spans(left.shape[1], step):
        product += left[:, span] @ right[:, span].T
    return product


def _cheapest(costs: Floats, allowed: int) -> list[int]:
    ranked = np.argsort(costs, kind="stable")[: np.count_nonzero(costs < np.inf)].tolist()
    return [index for index in ranked if allowed >> index & 1][:_BREADTH]
