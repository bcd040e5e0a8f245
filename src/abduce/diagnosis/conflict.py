"""Findings that are possible, but hard to believe together."""

import math

import numpy as np

from abduce.diagnosis.records import Record
from abduce.diagnosis.supposing import answer, chances_alone, log_evidence_without_each, withdrawn
from abduce.diagnosis.why import times
from abduce.inference.engine import Engine
from abduce.model.evidence import Evidence
from abduce.model.text import printable, probability

# By Markov's inequality, at most one case in this many that the model itself produces is this many
# times rarer than its findings would be if they were unrelated.
_ALARMING_RATIO = 10


class Misreading(Record, frozen=True):
    """The finding that is likeliest to be a mistake.

    Attributes:
        probability: That of the finding, given all the others.
        likelier_state: What the others suggest in its place.
    """

    variable: str
    state: str
    probability: float
    likelier_state: str
    label: str


class Conflict(Record, frozen=True):
    """A warning that a finding may be wrong, or the case be one that the model does not cover.

    Attributes:
        bits: log2 of how much rarer the findings are together than if they were unrelated: all of
            them (Jensen's measure), or else one of them and the rest, whichever is greater.
    """

    bits: float
    misreading: Misreading
    sentence: str

    def __repr__(self) -> str:
        return printable(self.sentence)


def conflict_in(engine: Engine, evidence: Evidence) -> Conflict | None:
    """The conflict among findings that are possible, if there is one."""
    names = evidence.variables
    if len(names) < 2:
        return None
    log_evidence, without = log_evidence_without_each(engine, evidence, {})
    given_the_rest = log_evidence - without
    with np.errstate(divide="ignore"):
        alone = np.log(chances_alone(engine, evidence, {}))
    overall = math.fsum(alone) - log_evidence
    # Findings that agree can hide one that does not, so each is also held against the rest.
    surprises = alone - given_the_rest
    if max(overall, surprises.max() - math.log(len(names))) <= math.log(_ALARMING_RATIO):
        return None

    # If all readings are equally reliable, the least probable is the likeliest to be wrong; but
    # one that the rest do nothing to discredit is merely rare.
    chances = np.exp(given_the_rest - np.log([evidence.weights(name).max() for name in names]))
    suspect = int(np.lexsort((chances, surprises < surprises.max() / 2))[0])
    misreading = _misreading(engine, evidence, names[suspect], float(chances[suspect]))
    bits = float(max(overall, surprises.max())) / math.log(2)
    sentence = (
        f"The findings conflict: together they are {times(bits)} rarer than if they were "
        f'unrelated. Check "{misreading.label}: {misreading.state}" again: the others give it a '
        f'probability of {probability(misreading.probability)}, and suggest "'
        f'{misreading.likelier_state}".'
    )
    return Conflict(bits, misreading, sentence)


def _misreading(engine: Engine, evidence: Evidence, name: str, chance: float) -> Misreading:
    variable, weights = evidence.space.variable(name), evidence.weights(name)
    expected = answer(engine, withdrawn(evidence, name), [name])[:-1]
    likelier = variable.states[np.argmax(expected * (weights.max() - weights))]
    return Misreading(name, evidence.described()[name], chance, likelier, variable.title)
