"""How a variable's box shows its role and its probabilities, in every format."""

from collections.abc import Sequence
from typing import NamedTuple

from abduce.drawing.shapes import BLUE, FAINT, INK, LINE, ORANGE, PAPER
from abduce.inference.posterior import Posterior
from abduce.model.evidence import Evidence
from abduce.model.variable import Variable


class Look(NamedTuple):
    """Kinds differ in outline as well as colour, so that they can be told apart in grey."""

    meaning: str
    heading: str
    outline: str
    radius: float = 7
    dashed: bool = False
    weight: float = 1
    ink: str = INK


OBSERVED = Look("observed", INK, INK, weight=2, ink=PAPER)
BY_ROLE = {
    "fault": Look("fault", "#fce5d4", ORANGE, radius=0),
    "test": Look("test", "#dcebfb", BLUE),
    "internal": Look("internal", FAINT, LINE, dashed=True),
    None: Look("", FAINT, LINE),
}


class Bar(NamedTuple):
    """One state's row. Without a posterior it has no probability."""

    probability: float | None
    colour: str
    is_observed: bool


def look_of(variable: Variable, evidence: Evidence) -> Look:
    is_seen = variable.name in evidence.observed or variable.name in evidence.likelihoods
    return OBSERVED if is_seen else BY_ROLE[variable.role]


def bars_of(variable: Variable, evidence: Evidence, posterior: Posterior | None) -> Sequence[Bar]:
    marginal = {} if posterior is None else posterior[variable.name].to_dict()
    observed = evidence.observed.get(variable.name)
    sound = LINE if variable.faulty else BLUE
    return [
        Bar(
            marginal.get(state),
            INK if code == observed else ORANGE if state in variable.faulty else sound,
            code == observed,
        )
        for code, state in enumerate(variable.states)
    ]
