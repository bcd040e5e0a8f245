"""`evaluate`: diagnosing past cases with their faults withheld."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from abduce.cases import Cases, open_cases
from abduce.cases.distinct import distinct_cases
from abduce.cases.log import Blanks, Log
from abduce.diagnosis.evaluation.advice import Follower
from abduce.diagnosis.evaluation.columns import findings_in, narrowed
from abduce.diagnosis.evaluation.lookalikes import lookalikes
from abduce.diagnosis.evaluation.parts import share
from abduce.diagnosis.evaluation.past import PastCases
from abduce.diagnosis.evaluation.ranking import Ranker, Suspects
from abduce.diagnosis.evaluation.refitting import Refitter
from abduce.diagnosis.evaluation.results import Evaluation
from abduce.diagnosis.evaluation.scores import Scorer
from abduce.diagnosis.repair.advice import CONFIDENCE, checked_confidence
from abduce.diagnosis.roles import Roles
from abduce.errors import AbduceError, TooCostly, counted, listing, warn, whole_number
from abduce.inference.engine import Engine, direct_of
from abduce.inference.limits import Limits
from abduce.learning.estimates import Prior
from abduce.model.factor_graph import as_network
from abduce.model.fault_names import FaultNames
from abduce.model.network import Network
from abduce.model.space import Names
from abduce.runtime import progress


def evaluate(
    model: Engine | Network,
    cases: Cases,
    *,
    faults: FaultNames | None = None,
    tests: Names | None = None,
    observe_costs: Mapping[str, float] | None = None,
    weight: str | None = None,
    blanks: Blanks = None,
    fault_column: str | None = None,
    folds: int | None = None,
    learn: Mapping[str, Any] | None = None,
    prior: Prior | None = None,
    fixed: Names = (),
    confidence: float = CONFIDENCE,
    advice_cases: int = 1000,
    seed: int = 0,
    memory: float | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
) -> Evaluation:
    """Diagnose each case from its findings alone, and compare that with its recorded faults.

    The findings are the columns of the tests and of the variables that have no role.

    >>> import abduce
    >>> coffee = abduce.example("coffee")
    >>> result = evaluate(coffee, abduce.sample(coffee, 20_000))
    >>> f"{result.top1:.0%} against {result.baseline.top1:.0%} by guessing"
    '94% against 52% by guessing'

    Args:
        model: A network, or an engine for one. With `folds`, a structure will do.
        cases: A path or a frame, that records the faults.
        faults, tests, observe_costs: As for `diagnose`. Named `tests` are the only findings.
        weight, blanks, fault_column: How the table is to be read, as for `fit`.
        folds: Split the cases into this many parts, and diagnose each by a fit to the others.
        learn: Find the arrows anew for each fold too, with these options of `learn`. A model
            whose arrows were learned from the same cases needs this for honest scores.
        prior, fixed: For those fits, as for `fit`.
        confidence: The advice stops once some fault, or none at all, is this likely.
        advice_cases: If the cases show more different sets of findings than this, the advice is
            followed on a sample of this size. 0 leaves it out.
        seed: Decides the folds, the starts of EM and that sample.
        memory, threads, time_limit: As for an `Engine`. One that is given has its own.
    """
    _check_options(folds, confidence, advice_cases)
    if folds is None and (prior is not None or fixed or learn is not None):
        raise AbduceError("a prior, fixed tables and learning are for refitting, which needs folds")
    if not isinstance(learn, Mapping | None):
        raise AbduceError(f"learn takes a mapping of options, which may be empty, not {learn!r}")
    engine_for, limits = _engines_like(model, memory=memory, threads=threads, time_limit=time_limit)
    rng = np.random.default_rng(whole_number(seed, "the seed", 0))
    network = _network_in(model, fitting=folds is not None)
    source = open_cases(cases, network)
    log = Log.of(network, weight, fault_column, blanks)
    network = log.with_states_shown(network, partial(log.shown, [source]))
    roles = Roles.of(network, faults, tests, observe_costs)
    log = Log.of(roles.network, weight, fault_column, blanks)
    suspects, given = Suspects(roles.faults), findings_in(source, log, roles, tests is not None)
    past, blank_rows = PastCases.read(log if folds else narrowed(log, given), source)

    refitted = Refitter(network, learn, prior, fixed, blanks is not None, seed, limits)
    engine = engine_for(refitted(past) if folds else network)
    parts: Iterable[tuple[Engine, PastCases]] = [(engine, past)]
    if folds:
        parts = ((engine_for(refitted(rest)), part) for rest, part in past.folds(folds, rng))
    recorded = [test for test in roles.tests if test.name in given]
    scorer, follower = Scorer(suspects), Follower(recorded, confidence)
    follows = bool(recorded and advice_cases)
    samples = follows and distinct_cases(past.of(given))[0].shape[1] > advice_cases
    sample_size = math.ceil(advice_cases / (folds or 1))
    omitted: dict[str, str] = {}
    alike = None
    with progress.task("Evaluating", folds) as advance:
        for part_engine, part in parts:
            ranker = Ranker(part_engine, suspects, given)
            scorer.add(ranker, part)
            if follows and not omitted:
                with _unless_too_costly("testing", omitted):
                    follower.add(ranker, part.sample(sample_size, rng) if samples else part)
            advance(1)
    with _unless_too_costly("lookalikes", omitted):
        alike = tuple(lookalikes(engine, suspects, given))
    if scorer.impossible:
        warn(
            f"the findings of {counted(scorer.impossible, 'case')} cannot happen under the model; "
            f"the first is {source.place(min(scorer.impossible_rows))}"
        )

    scores, calibration = scorer.informed.scores(), scorer.calibration()
    errors = sum(part.predictions * abs(part.predicted - part.observed) for part in calibration)
    sampled = sample_size * (folds or 1) if samples else None
    return Evaluation(
        cases=float(past.weights.sum()),
        cases_with_fault=float(scorer.informed.with_fault),
        given=tuple(given),
        folds=folds,
        arrows_relearned=learn is not None,
        blank_rows=blank_rows,
        impossible_cases=float(scorer.impossible),
        partly_known_cases=float(scorer.partly_known),
        top1=scores.top1,
        top3=scores.top3,
        log_loss=scores.log_loss,
        baseline=scorer.uninformed.scores(),
        faults=tuple(scorer.by_fault()),
        confusion=scorer.confusion(),
        calibration=tuple(calibration),
        calibration_error=share(errors, sum(part.predictions for part in calibration)),
        testing=follower.testing(sampled) if follows and "testing" not in omitted else None,
        lookalikes=alike,
        omitted=omitted,
    )


@contextmanager
def _unless_too_costly(part: str, omitted: dict[str, str]) -> Iterator[None]:
    """Cases with few findings can be far harder than those that were recorded."""
    try:
        yield
    except TooCostly as error:
        omitted[part] = str(error)


def _check_options(folds: object, confidence: object, cases: object) -> None:
    if folds is not None:
        whole_number(folds, "the number of folds", 2)
    whole_number(cases, "the number of cases to follow the advice on", 0)
    checked_confidence(confidence)


def _engines_like(model: object, **options: Any) -> tuple[Callable[[Network], Engine], Limits]:
    """What makes an engine for each network that is tried, and their limits."""
    given = {name: value for name, value in options.items() if value is not None}
    if not isinstance(model, Engine):
        return partial(Engine, **given), Limits.of(**given)
    if given:
        raise AbduceError(f"an engine has its own {listing(given)}; set that where it is made")
    return model.with_model, direct_of(model).limits


def _network_in(model: object, fitting: bool) -> Network:
    network = as_network(model.model if isinstance(model, Engine) else model, "an evaluation")
    if not fitting and any(variable.table is None for variable in network.variables.values()):
        raise AbduceError(
            "the model lacks some tables; fit it first, or cross-validate it with --folds 5 "
            "(in Python, folds=5)"
        )
    return network
