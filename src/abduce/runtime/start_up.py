"""What it costs to turn to compiled kernels."""

import sys

KERNELS_SECONDS = 0.4
"""The time that importing Numba and loading a cached kernel takes."""


def kernels_seconds_left() -> float:
    """The part of that time which this process has yet to spend."""
    return 0.02 if "numba" in sys.modules else KERNELS_SECONDS
