"""How much memory the process may use, and how people write such amounts."""

import math
import os
import re
import sys
from contextlib import suppress
from numbers import Real
from pathlib import Path

from abduce.errors import AbduceError

_UNITS = {"B": 1, "kB": 10**3, "MB": 10**6, "GB": 10**9, "TB": 10**12}
_BINARY_UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40}
_BYTES_IN = {unit.lower(): size for unit, size in (_UNITS | _BINARY_UNITS).items()}
_M_ARENA_MAX = -8


def memory_limit(memory: float | str | None = None) -> int:
    """The bytes that `memory` stands for; by default, half of what the process may use.

    >>> memory_limit("1.5 GB")
    1500000000
    """
    if memory is None:
        return min(_system_limits()) // 2
    amount = math.nan
    if isinstance(memory, Real):
        amount = float(memory) if abs(memory) <= sys.float_info.max else math.inf
    elif match := re.fullmatch(r"\s*(\d+\.?\d*)\s*([a-z]*?)b?\s*", str(memory).lower()):
        amount = float(match[1]) * _BYTES_IN.get(match[2] + "b", math.nan)
    if not 1 <= amount < math.inf:
        raise AbduceError(f"memory must be an amount such as '500MB' or '8GB', not {memory!r}")
    return int(amount)


def in_bytes(amount: float) -> str:
    """An amount of memory for a person to read.

    >>> in_bytes(1_234_000)
    '1.23 MB'
    """
    amount = min(amount, sys.float_info.max)  # An integer may be greater.
    fitting = [unit for unit, size in _UNITS.items() if amount >= 0.9995 * size]
    unit = fitting[-1] if fitting else "B"
    return f"{amount / _UNITS[unit]:.3g} {unit}"


def spare_address_space() -> None:
    """Under `ulimit -v`, keep threads from reserving a gigabyte of it that they will never use.

    The native libraries then abort or spin, where a lack of real memory is a clear error.
    """
    if sys.platform != "linux":
        return
    import resource

    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        with suppress(AttributeError):  # Only the GNU C library has it, or needs it.
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _system_limits() -> list[int]:
    """What the machine has, and what `ulimit` and the process's control groups allow."""
    if sys.platform == "win32":
        import psutil

        return [psutil.virtual_memory().total]
    import resource

    limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for file in _control_group_files():
        with suppress(OSError, ValueError):  # Absent, or the word "max".
            limits.append(int(file.read_text()))
    return [limit for limit in limits if limit > 0]


def _control_group_files() -> list[Path]:
    """Where versions 1 and 2 of Linux's control groups keep a group's and its parents' limits."""
    try:
        lines = Path("/proc/self/cgroup").read_text().splitlines()
    except OSError:
        return []
    files = []
    for _, controller, group in (line.split(":", 2) for line in lines):
        if controller in ("", "memory"):
            name = "memory.limit_in_bytes" if controller else "memory.max"
            inner = Path(group.lstrip("/"))
            files += [Path("/sys/fs/cgroup", controller, g, name) for g in (inner, *inner.parents)]
    return files
