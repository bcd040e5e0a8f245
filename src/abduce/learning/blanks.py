"""EM takes blanks to be random. A column that holds only what was found is far from that."""

from collections.abc import Iterable
from itertools import compress

from abduce.errors import AbduceError, listing
from abduce.model.variable import Variable
from abduce.runtime.arrays import Floats

NO_CASES = "there are no cases under the header to learn from"


def check_blanks(columns: Iterable[tuple[Variable, float, Floats]]) -> None:
    """Each column is a variable, the weight of its blanks, and that of each of its states."""
    suspects = [
        (variable, [*compress(variable.states, shown)])
        for variable, blank, shown in columns
        if blank > shown.sum() and (shown > 0).sum() <= 1
    ]
    if not suspects:
        return
    (variable, seen), *others = suspects
    name, state = variable.name, next((s for s in variable.states if s not in seen), "no")
    holds = f"mostly blank and otherwise holds only {seen[0]!r}" if seen else "all blank"
    also = f" The same goes for {listing(other.name for other, _ in others)}." if others else ""
    raise AbduceError(
        f"the column for {name} is {holds}: what does a blank mean there? Name a state, as in "
        f"blanks={{{name!r}: {state!r}}} or --blank {name}={state}, or else 'not observed'.{also}"
    )
