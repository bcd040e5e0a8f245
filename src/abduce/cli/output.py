"""What commands print: results on standard output, and everything else on standard error."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from abduce.errors import AbduceWarning
from abduce.model.text import printable

_warnings: list[str] = []


def show(text: object) -> None:
    """Print a result. Text from users' files should have passed through `printable`."""
    _flush_warnings()
    print(text)


def show_json(document: Any) -> None:
    """Print strict JSON at full precision, with null for infinite and undefined numbers."""
    import msgspec

    _flush_warnings()
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(document)) + b"\n")


def say(message: str) -> None:
    """Tell the user something that is no part of the result."""
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)


@contextmanager
def deferred_warnings() -> Iterator[None]:
    """Hold warnings back until there is a result, so that a failure prints only its error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal may lack a character of a label.
    _warnings.clear()
    with warnings.catch_warnings(action="always", category=AbduceWarning):
        warnings.showwarning = lambda message, *_: _warnings.append(str(message))
        yield
    _flush_warnings()


def _flush_warnings() -> None:
    for message in dict.fromkeys(_warnings):
        say(f"warning: {message}")
    _warnings.clear()
