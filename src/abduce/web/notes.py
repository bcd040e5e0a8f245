"""Sending the library's warnings to the client whose request caused them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from abduce.errors import AbduceWarning

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


@contextmanager
def routing_warnings() -> Iterator[None]:
    """Let `noting` work inside. Warnings are the whole process's, so this is entered only once."""
    with warnings.catch_warnings(action="always", category=AbduceWarning):
        show = warnings.showwarning

        def route(message: Warning | str, category: type[Warning], *place: Any) -> None:
            notes = _notes.get()
            if notes is not None and issubclass(category, AbduceWarning):
                notes.append(str(message))
            else:
                show(message, category, *place)

        warnings.showwarning = route  # type: ignore[assignment]
        yield


@contextmanager
def noting() -> Iterator[list[str]]:
    """A list that gains each warning that this thread issues inside."""
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)
