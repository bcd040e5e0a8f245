"""Polars's threads do not survive a fork, and a query in the child then waits for ever.

So frames in memory are read and built without queries. Files need them, and ask here first.
"""

import os
from functools import cache

from abduce.errors import AbduceError

_IMPORTED_IN = os.getpid()


def queries_are_safe() -> bool:
    """Whether this is no fork of a process that may have run one: for work that can do without."""
    _first_to_query()
    return os.getpid() == _IMPORTED_IN


def require_queries() -> None:
    """Refuse work that would be sure to hang."""
    if _first_to_query() != os.getpid():
        raise AbduceError(
            "Polars cannot read or write this in a process forked from one that has used it; "
            "start workers with 'spawn' or 'forkserver', or hand them frames"
        )


@cache
def _first_to_query() -> int:
    return os.getpid()
