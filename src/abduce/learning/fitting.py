"""`fit`: a network's probabilities from a log of cases."""

import operator
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

from abduce.cases import Cases
from abduce.cases.cluster import is_dask_frame
from abduce.cases.log import Blanks, Log, Shown
from abduce.cases.parts import open_parts
from abduce.errors import AbduceError, listing, located, warn
from abduce.inference.limits import Limits
from abduce.learning.blanks import NO_CASES, check_blanks
from abduce.learning.e_step import EStep
from abduce.learning.em import EM
from abduce.learning.estimates import Estimate, Prior, priors_by_name
from abduce.learning.kept import Shelf, Store
from abduce.learning.notes import fit_report
from abduce.learning.parameters import Parameters
from abduce.learning.rates import KnownRates, Rates
from abduce.learning.survey import Tally, survey
from abduce.model.factor_graph import as_network
from abduce.model.network import Network
from abduce.model.space import Names
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats


def fit(
    network: Network,
    cases: Cases,
    *,
    prior: Prior | None = None,
    estimate: Estimate = "mean",
    weight: str | None = None,
    update: bool = False,
    fixed: Names = (),
    latent: Names = (),
    blanks: Blanks = None,
    fault_column: str | None = None,
    rates: Rates | None = None,
    restarts: int | None = None,
    seed: int = 0,
    max_iterations: int = 10_000,
    tolerance: float = 1e-6,
    threads: int | None = None,
    memory: float | str | None = None,
) -> Network:
    """A network like this one, with its tables learned from cases.

    Complete cases are counted. Blanks, latent variables and noisy-MAX tables call for EM, which
    then runs. The result's `fit_report` says how that went, and what deserves a look.

    Args:
        network: A structure, or a network whose tables are to be replaced. Deterministic variables
            stay as they are. A variable that lists no states gets those in its column.
        cases: A path, a glob or a list of paths; "-" for standard input; a pandas, Polars, Arrow
            or Dask frame; or a NumPy matrix with its columns in the variables' order.
        prior: The pseudo-count of each cell, a `BDeu` or an `Expert`; or by variable one of these,
            a row of pseudo-counts, or a table of them. By default 1, or in an update as stored.
        estimate: The posterior's "mean" or "mode", or the maximum of the "likelihood".
        weight: The column that says how many cases each row stands for.
        update: Add these cases to the counts that the network holds.
        fixed: The variables whose tables stay as they are.
        latent: The variables that are never recorded, besides those that the network declares.
        blanks: What a blank means, by column or for all: a state, or "not observed".
        fault_column: The column that names the faults found, for faults with no column.
        rates: The true rates of some faults, where the log over-represents them.
        restarts: How many starts EM tries for latent variables. By default 5, or 1 if their tables
            are given.
        seed: The seed of those starts.
        max_iterations: When EM gives up.
        tolerance: EM stops once no probability moves by this much.
        threads: How many cores may work. The result does not depend on it.
        memory: The most that EM's inference may hold, as for an `Engine`.

    >>> import polars as pl
    >>> from abduce import Variable
    >>> log = pl.DataFrame({"pump": ["ok", "dead", "ok"]})
    >>> fitted = fit(Network([Variable("pump")]), log)
    >>> fitted.states("pump"), fitted.table("pump")
    (('dead', 'ok'), array([0.4, 0.6]))
    """
    network = as_network(network, "fit")
    on_cluster = is_dask_frame(cases)  # There, Dask runs a task on each core and manages memory.
    new_store: Callable[[], Store] = list if on_cluster else Shelf
    limits = Limits.of(memory, 1 if on_cluster and threads is None else threads)
    em, priors = EM(restarts, seed, max_iterations, tolerance), priors_by_name(network, prior)
    with located("fixed"):
        fixed = network.resolve(fixed or ())
    network = declared = _with_latent(network, latent)
    log = Log.of(network, weight, fault_column, blanks)
    parts = open_parts(cases, network)
    network = log.with_states_shown(network, partial(parts.total, log.shown, Shown.merged))
    log = replace(log, space=network)
    known = KnownRates(network, rates)
    if both := [name for name in fixed if name in known.of]:
        raise AbduceError(f"{listing(both)} cannot both be fixed and be corrected to a rate")
    updated = _updated(network, known.of) if update else {}
    parameters = Parameters(network, priors, estimate, fixed, updated)

    surveyed = parts.map(partial(survey, log, parameters.layout, new_store, limits.threads))
    tally: Tally = surveyed.total(operator.itemgetter(0), operator.add)
    if not tally.cases:
        raise AbduceError(NO_CASES)
    check_blanks(_unexplained(declared, log, tally))
    if tally.kept:
        expect = EStep(parameters.layout, tally, surveyed, new_store, limits, max_iterations)
        del surveyed  # The E-step has its own copy of the cases.
        shown = zip(network.variables, tally.shown, strict=True)
        unrecorded = {name for name, weights in shown if not weights[1:].any()}
        values, counts, course = em.run(parameters, expect, unrecorded)
        uncertain = expect.uncertain
    else:
        counts, course, uncertain = tally.counts[: parameters.layout.size], None, set()
        values = parameters.estimate(counts)

    variables, corrections = known.corrected([*parameters.variables(values, counts, uncertain)])
    if tally.ignored:
        warn(f"ignored columns that name no recorded variable: {listing(map(repr, tally.ignored))}")
    report = fit_report(network, parameters, tally, values, counts, uncertain, corrections, course)
    return Network(variables, network.name, fit_report=report)


def _with_latent(network: Network, latent: Names) -> Network:
    with located("latent"):
        hidden = [replace(network.variable(n), latent=True) for n in network.resolve(latent or ())]
    return network.with_variables(*hidden) if hidden else network


def _updated(network: Network, corrected: Collection[str]) -> Collection[str]:
    """All the variables, except the roots whose rates are known and that so need no counts."""
    return {
        name: None
        for name, variable in network.variables.items()
        if name not in corrected or variable.parents or variable.counts is not None
    }


def _unexplained(
    declared: Network, log: Log, tally: Tally
) -> Iterator[tuple[Variable, float, Floats]]:
    """The columns whose blanks could mean something, and about which nothing was said."""
    for (name, variable), shown in zip(log.space.variables.items(), tally.shown, strict=True):
        is_answered = name in log.blanks or (variable.role == "fault" and log.fault_blank)
        if not (is_answered or variable.latent or len(declared.states(name)) == 1):
            yield variable, shown[0] + tally.blank_weight, shown[1:]
