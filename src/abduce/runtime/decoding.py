"""Turning a file's bytes into text."""

import math

from abduce.errors import AbduceError

_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32"]


def encoding_of(data: bytes) -> str:
    """The first encoding that fits: models and tables hold no prose to judge by."""
    from charset_normalizer import from_bytes  # ASCII files do without its start-up time.

    match = from_bytes(
        data,
        cp_isolation=_ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise AbduceError("this is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return match.encoding
