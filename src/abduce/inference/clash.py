"""Narrowing impossible findings down to a set in which every one is needed for the clash."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from abduce.errors import ImpossibleEvidence, TooCostly
from abduce.inference.direct import Direct
from abduce.inference.limits import Limits
from abduce.inference.product import Product
from abduce.model.evidence import Evidence

_SECONDS_A_TRIAL = 2.0


def clash_in(evidence: Evidence, direct: Direct | None = None) -> ImpossibleEvidence:
    """The error for findings that are known to be impossible.

    This is Junker's QuickXplain: a few findings among n take a few times log n queries. Where a
    query would be slow its findings stay in, so the set always clashes but may not be minimal.
    """
    direct = direct or Direct(Product(evidence.space), Limits.of())
    trials = direct.within(_SECONDS_A_TRIAL)

    def clashes(names: Sequence[str]) -> bool:
        try:
            with suppress(TooCostly):
                trials.marginals(evidence.only(names), ())
        except ImpossibleEvidence:
            return True
        return False

    def needed(settled: list[str], candidates: Sequence[str], is_new: bool) -> list[str]:
        """Which candidates must join `settled`, given that all of them together clash."""
        if is_new and clashes(settled):
            return []
        if len(candidates) <= 1:
            return list(candidates)
        first, second = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
        from_second = needed([*settled, *first], second, True)
        return needed(settled + from_second, first, bool(from_second)) + from_second

    return evidence.only(needed([], evidence.variables, True)).impossible()


@contextmanager
def naming_the_clash(evidence: Evidence, direct: Direct) -> Iterator[Direct]:
    """Let an `ImpossibleEvidence` raised inside name only the findings that clash."""
    try:
        yield direct
    except ImpossibleEvidence:
        raise clash_in(evidence, direct) from None
