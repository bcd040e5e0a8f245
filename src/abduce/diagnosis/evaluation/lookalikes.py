"""The faults that no test can tell apart."""

from collections.abc import Sequence

import numpy as np

from abduce.diagnosis.evaluation.parts import Lookalikes
from abduce.diagnosis.evaluation.ranking import Suspects
from abduce.diagnosis.faults import NO_FAULT, fault_label
from abduce.diagnosis.information import States
from abduce.inference.engine import Engine, rows_of
from abduce.model.evidence import Evidence
from abduce.model.matching import BLANK
from abduce.runtime.arrays import Ints

_ALIKE_WITHIN = 0.05


def lookalikes(engine: Engine, suspects: Suspects, given: Sequence[str]) -> list[Lookalikes]:
    """The pairs of faults, or of a fault and none, under which each test behaves much the same.

    Each fault is supposed alone or, if it cannot happen alone, with whatever else it brings.
    """
    rows = rows_of(engine, Evidence.of(engine.model, None), suspects.names, given)
    sound = _likeliest_sound_states(engine, suspects)
    count = len(suspects.faulty)
    own = suspects.owner[suspects.faulty], np.arange(count)
    alone = sound[:, None].repeat(count + 1, axis=1)
    in_company = np.full_like(alone, BLANK)
    alone[own] = in_company[own] = suspects.code[suspects.faulty]
    results = rows.solve(alone)
    again = np.flatnonzero(results[-1, :count] == -np.inf)
    results[:, again] = rows.solve(in_company[:, again])
    possible = results[-1] > -np.inf
    possible[count] &= BLANK not in sound

    labels = [*(fault_label(*entry) for entry in suspects.entries), NO_FAULT]
    labels = [label for label, kept in zip(labels, possible, strict=True) if kept]
    outcomes = results[:-1, possible]
    starts = States([engine.model.variables[name] for name in given]).starts
    pairs = []
    for first, label in enumerate(labels[:-1]):
        differences = np.abs(outcomes[:, first + 1 :] - outcomes[:, [first]])
        gaps = np.add.reduceat(differences, starts).max(axis=0) / 2
        others = zip(labels[first + 1 :], gaps.tolist(), strict=True)
        pairs += [Lookalikes(label, other, gap) for other, gap in others if gap < _ALIKE_WITHIN]
    return sorted(pairs, key=lambda pair: pair.gap)


def _likeliest_sound_states(engine: Engine, suspects: Suspects) -> Ints:
    """A code for each fault variable: blank for one whose states are all faulty."""
    prior, codes = engine.marginals(None, suspects.names), []
    for fault in suspects.variables:
        sound = [state for state in fault.states if state not in fault.faulty]
        codes.append(
            fault.states.index(max(sound, key=prior[fault.name].__getitem__)) if sound else BLANK
        )
    return np.array(codes, dtype=np.int32)
