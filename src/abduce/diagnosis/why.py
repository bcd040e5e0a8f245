"""The findings that speak for and against a fault."""

import math

import numpy as np

from abduce.diagnosis.faults import Fault, hypotheses
from abduce.diagnosis.records import Ranking, Record
from abduce.diagnosis.supposing import chances_alone, log_evidence_without_each
from abduce.inference.engine import Engine
from abduce.model.evidence import Evidence
from abduce.model.text import printable
from abduce.runtime.arrays import Floats

_ROUNDING_BITS = 1e-11
_NEGLIGIBLE_BITS = 0.1
_STRENGTHS = {100: " very strongly", 10: " strongly", 3: "", 1: " weakly"}  # By likelihood ratio.


class Reason(Record, frozen=True):
    """A finding's weight of evidence: log2 of P(finding | fault) / P(finding | not that fault).

    Attributes:
        bits: The weight given all the other findings: what withdrawing this one would take from
            the fault's log odds. It is infinite if the finding settles the matter, and 0 if the
            others have.
        bits_alone: The weight if it were the only finding.
    """

    variable: str
    state: str
    bits: float
    bits_alone: float
    sentence: str

    def __repr__(self) -> str:
        return printable(f"{self.bits:+6.2f} bits  {self.sentence}")


def reasons(engine: Engine, evidence: Evidence, fault: Fault) -> Ranking[Reason]:
    """Every finding, from the one that speaks most for the fault to the one most against it."""
    if not evidence.variables:
        return Ranking()
    sides = hypotheses(evidence.space, fault)
    with_fault, without = (log_evidence_without_each(engine, evidence, side) for side in sides)
    with np.errstate(invalid="ignore", divide="ignore"):
        weights = _in_bits((with_fault[0] - without[0]) - (with_fault[1] - without[1]))
        chances = [chances_alone(engine, evidence, side) for side in sides]
        alone = _in_bits(np.log(chances[0]) - np.log(chances[1]))
    entries, about = [], f'"{fault.label}"'
    for (name, state), bits, bits_alone in zip(
        evidence.described().items(), weights, alone, strict=True
    ):
        finding = f'"{evidence.space.variable(name).title}: {state}"'
        sentence = f"{finding} {_verdict(bits, bits_alone, about)}."
        entries.append(Reason(name, state, bits, bits_alone, sentence))
    return Ranking(sorted(entries, key=lambda entry: (-entry.bits, -entry.bits_alone)))


def _in_bits(logs: Floats) -> list[float]:
    """Where both sides of a difference were infinite, the matter was settled already."""
    return [bits if abs(bits) > _ROUNDING_BITS else 0.0 for bits in (logs / math.log(2)).tolist()]


def _verdict(bits: float, bits_alone: float, fault: str) -> str:
    if abs(bits) >= _NEGLIGIBLE_BITS:
        return _weighed(bits, fault)
    if abs(bits_alone) < _NEGLIGIBLE_BITS:
        return f"says next to nothing about {fault}"
    return (
        f"adds next to nothing to the other findings, but by itself {_weighed(bits_alone, fault)}"
    )


def _weighed(bits: float, fault: str) -> str:
    if math.isinf(bits):
        return f"proves {fault}" if bits > 0 else f"rules out {fault}"
    strength = next(words for ratio, words in _STRENGTHS.items() if abs(bits) >= math.log2(ratio))
    side, sides = (
        ("for", "with it than without") if bits > 0 else ("against", "without it than with")
    )
    return f"speaks{strength} {side} {fault}: it is {times(abs(bits))} likelier {sides}"


def times(bits: float) -> str:
    """A ratio of 2**bits, for a sentence.

    >>> times(1.5), times(13), times(5000)
    ('2.8 times', '8,192 times', 'over a million times')
    """
    if bits > math.log2(1e6):
        return "over a million times"
    return f"{2**bits:,.{1 if bits < math.log2(10) else 0}f} times"
