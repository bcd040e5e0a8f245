"""Polars's threads do not survive a fork, and a query in the child then waits for ever.

So frames in memory are read and built without queries. Files need them, and ask here first.
"""

import os
from functools import cache

from abduce.errors import AbduceError


@cache
def _first_process() -> int:
    return os.getpid()


def queries_work() -> bool:
    """Whether this process is not a fork of one in which we ran a query."""
    return _first_process() == os.getpid()


def require_queries() -> None:
    if not queries_work():
        raise AbduceError(
            "Polars cannot read or write this in a process forked from one that has used it; "
            "start workers with 'spawn' or 'forkserver', or hand them frames"
        )
