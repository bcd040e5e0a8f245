"""`fit`: a network's probabilities from a table of cases."""

import warnings
from collections.abc import Sequence

import numpy as np

from abduce.cases import Batch, Cases, CaseSource, open_cases
from abduce.errors import AbduceError, AbduceWarning, listing
from abduce.learning.estimates import DEFAULT_PSEUDO_COUNT, Estimate, Estimator, Prior
from abduce.learning.network_counts import NetworkCounts
from abduce.learning.notes import Notes
from abduce.model.matching import BLANK
from abduce.model.network import Network
from abduce.runtime import progress
from abduce.runtime.arrays import Floats, Ints
from abduce.runtime.threads import thread_count


def fit(
    network: Network,
    cases: Cases,
    *,
    prior: Prior = DEFAULT_PSEUDO_COUNT,
    estimate: Estimate = "mean",
    weight: str | None = None,
    threads: int | None = None,
) -> Network:
    """A network like this one, with its tables learned from cases.

    Its `fit_report` says which rows rest on no data, and what else deserves a look.

    Args:
        network: A structure, or a network whose tables are to be replaced. Deterministic variables
            stay as they are. A variable that lists no states gets those in its column.
        cases: A path, "-" for standard input, a pandas, Polars or Arrow frame, or a NumPy matrix
            with its columns in the variables' order.
        prior: The pseudo-count of each cell, a `BDeu`, or by variable either of these, a row of
            pseudo-counts, or a table of them.
        estimate: The posterior's "mean" or "mode", or the maximum of the "likelihood".
        weight: The column that says how many cases each row stands for.
        threads: How many cores may count. The result does not depend on it.

    >>> import polars as pl
    >>> from abduce import Variable
    >>> log = pl.DataFrame({"pump": ["ok", "dead", "ok"]})
    >>> fitted = fit(Network([Variable("pump")]), log)
    >>> fitted.states("pump"), fitted.table("pump")
    (('dead', 'ok'), array([0.4, 0.6]))
    """
    if not isinstance(network, Network):
        raise AbduceError(f"fit needs a Network, not a {type(network).__name__}")
    threads = thread_count(threads)
    estimator = Estimator(network, prior, estimate)
    names = list(network.variables)
    source = open_cases(cases, network)
    weight = None if weight is None else _weight_header(source, weight)
    carry = [] if weight is None else [weight]
    source.require_columns(names, exempt=carry)
    source = source.with_states_shown()
    if source.space is not network:
        network = network.with_variables(*source.space.variables.values())

    counts = NetworkCounts(network, estimator)
    rows = used = 0
    with progress.task("Counting cases", source.estimated_rows()) as advance:
        for batch in source.batches(names, carry):
            codes, weights = _complete_cases(source, names, batch, weight)
            counts.add(codes, weights, threads)
            rows += batch.codes.shape[1]
            used += codes.shape[1]
            advance(batch.codes.shape[1])
    if not used:
        with source.in_errors():
            raise AbduceError("there are no cases under the header to learn from")

    notes = Notes()
    variables = list(counts.learned_variables(notes))
    ignored = [header for header in source.other_columns if header != weight]
    if ignored:
        message = f"ignored columns that name no variable: {listing(map(repr, ignored))}"
        warnings.warn(message, AbduceWarning, stacklevel=2)
    return Network(variables, network.name, fit_report=notes.report(used, rows - used, ignored))


def _weight_header(source: CaseSource, weight: str) -> str:
    header = source.header(weight)
    if header not in source.other_columns:
        with source.in_errors():
            raise AbduceError(f"the column {header!r} holds a variable, so it cannot be the weight")
    return header


def _complete_cases(
    source: CaseSource, names: Sequence[str], batch: Batch, weight: str | None
) -> tuple[Ints, Floats | None]:
    """A batch's codes and weights, less the rows in which every variable is blank."""
    codes = batch.codes
    weights = None if weight is None else source.weights(batch, weight)
    if codes.min(initial=0) != BLANK and (weights is None or not np.isnan(weights).any()):
        return codes, weights
    filled = codes.max(axis=0) != BLANK
    if (gaps := filled & (codes.min(axis=0) == BLANK)).any():
        row = int(np.argmax(gaps))
        header = source.column_of[names[int(np.argmin(codes[:, row]))]]
        cause = "it is blank, and fit needs complete cases; fill it in, or remove the row"
        raise source.cell_error(batch.first_row + row, header, cause)
    if weight is None or weights is None:
        return codes[:, filled], None
    if (gaps := filled & np.isnan(weights)).any():
        row = batch.first_row + int(np.argmax(gaps))
        raise source.cell_error(row, weight, "the weight is blank")
    return codes[:, filled], weights[filled]
