"""An arithmetic circuit in which every node is a sum of products of two operands."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from abduce.runtime.arrays import Floats, Ints

ZERO, ONE = -1, -2
"""The operands of the first two constants."""


class Circuit(NamedTuple):
    """An operand `i` is node `i` if it is 0 or more, and otherwise `constants[~i]`.

    Attributes:
        inputs: How many of the first nodes are inputs. They have no terms.
        starts: Node `i` is the sum of `terms[starts[i]:starts[i + 1]]`.
        terms: Pairs of operands, which come before the node that they make.
        constants: Begins with 0 and 1.
        outputs: The operands that are wanted. The first is the total weight.
    """

    inputs: int
    starts: Ints
    terms: Ints
    constants: Floats
    outputs: Ints

    @property
    def nodes(self) -> int:
        return len(self.starts) - 1

    @property
    def nbytes(self) -> int:
        return self.starts.nbytes + self.terms.nbytes + self.constants.nbytes


def bounds_of(sizes: Iterable[int]) -> Ints:
    """Where groups of these sizes begin when laid end to end, and where the last one ends."""
    return np.cumsum([0, *sizes], dtype=np.int32)
