"""The same case with a supposition added, or with one finding after another withdrawn."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from abduce.inference.engine import Engine, rows_of
from abduce.model.evidence import Evidence
from abduce.model.matching import BLANK
from abduce.runtime.arrays import Bools, Floats
from abduce.runtime.threads import spans

Supposition = Mapping[str, Bools]
"""For some variables, the states that they are supposed to be among."""

_CODES_AT_A_TIME = 2**22


def supposed(evidence: Evidence, supposition: Supposition) -> Evidence:
    """The findings, and the supposition as well."""
    narrowed = {
        name: np.where(allowed, evidence.likelihoods.get(name, 1.0), 0.0)
        for name, allowed in supposition.items()
    }
    return replace(evidence, likelihoods={**evidence.likelihoods, **narrowed})


def withdrawn(evidence: Evidence, name: str) -> Evidence:
    """The findings on all other variables."""
    return evidence.only(other for other in evidence.variables if other != name)


def answer(engine: Engine, evidence: Evidence, targets: Sequence[str] = ()) -> Floats:
    """The targets' probabilities end to end, then the log evidence, which may be minus infinity."""
    return rows_of(engine, evidence, (), targets).solve(np.empty((0, 1), np.int32))[:, 0]


def chances_alone(engine: Engine, evidence: Evidence, supposition: Supposition) -> Floats:
    """Each finding's probability given only the supposition, or NaN if that is impossible."""
    names = evidence.variables
    probabilities = answer(engine, supposed(evidence.only(()), supposition), names)
    if probabilities[-1] == -np.inf:
        return np.full(len(names), np.nan)
    weights = list(map(evidence.weights, names))
    starts = np.cumsum([0, *map(len, weights[:-1])])
    return np.add.reduceat(probabilities[:-1] * np.concatenate(weights), starts)


def log_evidence_without_each(
    engine: Engine, evidence: Evidence, supposition: Supposition
) -> tuple[float, Floats]:
    """The log probability of the supposition with all the findings, and with all but each one."""
    names, codes = list(evidence.observed), np.array([*evidence.observed.values()], np.int32)
    rows = rows_of(engine, supposed(evidence.only(evidence.likelihoods), supposition), names, ())
    logs = []
    for span in spans(1 + len(names), 1 + _CODES_AT_A_TIME // (1 + len(names))):
        is_withdrawn = np.eye(len(names), span.stop - span.start, 1 - span.start, dtype=np.bool_)
        logs.append(rows.solve(np.where(is_withdrawn, BLANK, codes[:, None]))[-1])
    for name in evidence.likelihoods:
        logs.append(answer(engine, supposed(withdrawn(evidence, name), supposition)))
    joined = np.concatenate(logs)
    return float(joined[0]), joined[1:]
