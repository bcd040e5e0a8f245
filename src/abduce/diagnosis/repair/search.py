"""A best-first search, of bounded effort, through the tree of actions and their outcomes.

Each round follows the best moves down to the likeliest outcome whose cost is only guessed, looks at
the moves from there, and passes the news back up. It is AO* with guesses that are no lower bounds.
"""

import math
from typing import NamedTuple

from abduce.diagnosis.repair.belief import Belief
from abduce.diagnosis.repair.guess import Guess
from abduce.diagnosis.repair.job import Job
from abduce.diagnosis.repair.moves import Branch, Move, Mover

# Effort is counted in beliefs looked at, never in seconds, so that a plan is repeatable.
_EFFORT_A_PART = 65
_LEAST_EFFORT, _MOST_EFFORT = 450, 1200
_MULTIPLICATIONS_AN_EFFORT = 8e6
_EFFORT_A_ROUND = 0.05
_EFFORT_WITHOUT_CHECKS = 60

# What guesses are multiplied by, and the share of the effort that is spent by each stage's end.
# Dear guesses keep the search to the plan that it has; cheap ones make it try the rivals.
_STAGES = ((1.45, 0.25), (0.8, 0.35), (1.45, 0.55))
_SETTLED = 0.004
_TIE = 1e-9
_RANKS = {"service": 0, "symptom": 1, "repair": 2, "check": 3}
_DEEPEST = 100
_LONGEST_COURSE = 20


class _Place(NamedTuple):
    """Where a job stands. The findings between two repairs are a set, as their order is moot."""

    depth: int
    past: tuple[int, ...]
    seen: int
    unseen: int
    unrepaired: int


def best_move(job: Job, belief: Belief, guess: Guess) -> Move:
    """The first move of the best plan that was found. The rest hangs from its branches."""
    search = _Search(job, belief, guess)
    effort = min(max(_EFFORT_A_PART * len(job.parts), _LEAST_EFFORT), _MOST_EFFORT)
    for markup, share in _STAGES:
        search.reprice(markup)
        search.deepen(share * effort)
    search.deepen(effort, may_switch=False)
    # If little is left to guess, take the best plan that needs no guess. A sample has none.
    if search.is_settled and belief.least_chance == 0:
        search.reprice(math.inf)
    else:  # Hopeful guesses can make useless checks look cheaper than a plan that is known.
        search.complete_course()
        search.explore_without_checks()
        search.prefer_certainty()
    search.complete_course()
    return search.root[0]


def _likeliest(move: Move) -> Branch | None:
    """The likeliest way for the job to go on after a move."""
    return max(move.branches, key=lambda branch: branch.probability, default=None)


class _Search:
    def __init__(self, job: Job, belief: Belief, guess: Guess) -> None:
        self._job, self._mover = job, Mover(job, guess)
        self._beliefs: dict[_Place, Belief] = {}
        self._moves: dict[_Place, list[Move]] = {}
        self._spent, self._markup, self._may_check = 0.0, 1.0, True
        self._start = _Place(0, (), 0, job.unseen, (1 << len(job.parts)) - 1)
        self.root = self._look_at(self._start, belief)

    @property
    def is_settled(self) -> bool:
        """Whether the guesses that can still be looked into hardly matter."""
        best = self.root[0]
        return best.doubt * self._job.service_cost <= _SETTLED * best.value

    def reprice(self, markup: float) -> None:
        self._markup = markup
        for place in sorted(self._moves, reverse=True):
            self._reprice(self._moves[place])

    def deepen(self, effort: float, may_switch: bool = True) -> None:
        while self._spent < effort and not self.is_settled:
            self._round(may_switch)

    def complete_course(self) -> None:
        """Plan the likeliest course further, as it is the one that people read."""
        place, self._markup = self._start, 1.0
        for _ in range(_LONGEST_COURSE):
            move = self._moves[place][0]
            if (branch := _likeliest(move)) is None or not branch.is_plannable:
                return
            place = self._follow(place, move, branch)

    def explore_without_checks(self) -> None:
        """Look for the plan that any check must beat, and leave the chosen moves as they are."""
        orders = [(moves, moves.copy()) for moves in self._moves.values()]
        self._may_check = False
        self.reprice(1.0)
        self.deepen(self._spent + _EFFORT_WITHOUT_CHECKS)
        self._may_check = True
        for moves, order in orders:
            moves[:] = order

    def prefer_certainty(self) -> None:
        """Drop each move that, even on its guesses, costs more than a rival does without any."""
        service, ceilings = self._job.service_cost, dict[int, float]()

        def ceiling(move: Move) -> float:
            rests = (b.probability * ceilings.get(id(b.then), service) for b in move.branches)
            return move.cost + sum(rests)

        for place in sorted(self._moves, reverse=True):
            moves = self._moves[place]
            self._price(moves[0])
            surest = min(moves, key=ceiling)
            ceilings[id(moves)] = least = ceiling(surest)
            if least * (1 + _TIE) < moves[0].value:
                moves.insert(0, moves.pop(moves.index(surest)))
                self._price(surest)

    def _round(self, may_switch: bool) -> None:
        self._spent += _EFFORT_A_ROUND
        place, path, is_known = self._start, [], True
        while is_known and (moves := self._moves[place])[0].doubt > 0:
            path.append(moves)
            branch = max(moves[0].branches, key=_doubt)
            is_known = branch.then is not None
            place = self._follow(place, moves[0], branch)
        for moves in reversed(path):
            self._price(moves[0])
            if may_switch or moves[0].value > self._job.service_cost:
                _put_best_first(moves)

    def _follow(self, place: _Place, move: Move, branch: Branch) -> _Place:
        depth, past, seen, unseen, unrepaired = place
        bit, belief = 1 << move.index, self._beliefs[place]
        if move.kind == "repair":
            unseen |= self._job.reopened[move.index]
            after = _Place(depth + 1, (*past, seen, move.index), 0, unseen, unrepaired & ~bit)
        else:
            after = _Place(depth + 1, past, seen | 1 << branch.outcome, unseen & ~bit, unrepaired)
        if after not in self._moves:
            is_repair = move.kind == "repair"
            belief = belief.repairing(move.index) if is_repair else belief.seeing(branch.outcome)
            self._look_at(after, belief)
        branch.then = self._moves[after]
        return after

    def _look_at(self, place: _Place, belief: Belief) -> list[Move]:
        moves, multiplications = self._mover.moves(belief, place.unseen, place.unrepaired)
        self._spent += 1 + multiplications / _MULTIPLICATIONS_AN_EFFORT
        if place.depth >= _DEEPEST:  # A deeper plan could not be pickled.
            for branch in (branch for move in moves for branch in move.branches):
                branch.is_plannable = False
        self._beliefs[place], self._moves[place] = belief, moves
        self._reprice(moves)
        return moves

    def _reprice(self, moves: list[Move]) -> None:
        for move in moves:
            self._price(move)
        _put_best_first(moves)

    def _price(self, move: Move) -> None:
        value, doubt = move.cost if self._may_check or move.kind != "check" else math.inf, 0.0
        for branch in move.branches:
            rest = branch.then[0].value if branch.then else self._marked_up(branch.guess)
            value += branch.probability * rest
            doubt += _doubt(branch)
        move.value, move.doubt = value, doubt

    def _marked_up(self, guess: float) -> float:
        """The markup multiplies the guess's odds against service, so it never prompts a call."""
        service = self._job.service_cost
        if guess >= service or self._markup == math.inf:
            return service
        return self._markup * guess / (1 + (self._markup - 1) * guess / service)


def _doubt(branch: Branch) -> float:
    rest = branch.then[0].doubt if branch.then else branch.is_plannable
    return branch.probability * rest


def _put_best_first(moves: list[Move]) -> None:
    """A tie goes against a check: it is advised only if it lowers the cost."""
    least = min([move.value for move in moves]) * (1 + _TIE)
    _, at = min([(_RANKS[move.kind], at) for at, move in enumerate(moves) if move.value <= least])
    moves[0], moves[at] = moves[at], moves[0]
