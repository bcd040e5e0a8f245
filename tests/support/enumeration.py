"""Answers by writing out the whole joint distribution. It shares no code with the product."""

import numpy as np
import pytest

from abduce import ImpossibleEvidence, Network


def joint_weights(model, findings=None):
    """P(every variable, the findings), with an axis for each variable in the model's order."""
    axis = {name: position for position, name in enumerate(model.variables)}
    if isinstance(model, Network):
        tables = [((*model.parents(name), name), model.table(name)) for name in axis]
    else:
        tables = [(factor.variables, factor.values) for factor in model.factors]
    for name in axis:
        states = model.states(name)
        finding = (findings or {}).get(name, set(states))
        if not isinstance(finding, dict):
            allowed = finding if isinstance(finding, set) else {finding}
            finding = {state: float(state in allowed) for state in states}
        tables.append(((name,), np.array([finding[state] for state in states])))
    operands = [part for scope, table in tables for part in (table, [axis[n] for n in scope])]
    return np.einsum(*operands, list(axis.values()))


def joint_over(model, names, findings=None):
    """P(the named variables, the findings), with their axes in the order given."""
    axis = list(model.variables)
    return np.einsum(joint_weights(model, findings), range(len(axis)), list(map(axis.index, names)))


def assert_matches_enumeration(query, model, findings, targets=None):
    """`query()` gives the right posterior, or refuses findings that are impossible."""
    total = joint_weights(model, findings).sum()
    if total == 0:
        with pytest.raises(ImpossibleEvidence):
            query()
        return
    posterior = query()
    assert list(posterior) == list(model.variables if targets is None else targets)
    assert posterior.log_evidence == pytest.approx(np.log(total), abs=1e-11)
    for name, marginal in posterior.items():
        expected = joint_over(model, [name], findings) / total
        np.testing.assert_allclose(np.asarray(marginal), expected, rtol=1e-11, atol=1e-15)
