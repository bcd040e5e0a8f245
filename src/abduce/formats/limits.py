"""How large and how deep a model file may be."""

from abduce.errors import AbduceError

MAX_BYTES = 500_000_000
"""A file's size, once decompressed."""

MAX_ENTRIES = 100_000_000
"""The entries of all the tables that a file declares. A short file can declare any number."""

MAX_STATES = 2_000_000
"""The states of all the variables, where a file gives their number in place of their names."""

MAX_AXES = 64
"""The variables of one table: NumPy's limit."""

MAX_DEPTH = 100
"""Blocks within blocks, or elements within elements."""

TOO_DEEP = f"the nesting is past the limit of {MAX_DEPTH} levels"


def require_within(limit: int, amount: float, things: str) -> None:
    """Refuse an amount that is past its limit."""
    if amount > limit:
        raise AbduceError(f"the model is past the limit of {limit:,} {things}")
