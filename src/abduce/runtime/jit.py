"""Compiling kernels with Numba.

Importing this module takes half a second, so code that one-off queries run imports the modules
that use it only at the point of need.
"""

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

from abduce.runtime import progress

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile `function` on first use, and keep the machine code on disk for later runs."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    with suppress(RuntimeError):  # No folder is writable: each process compiles for itself.
        compiled._cache = _BestEffortCache(function)
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """Mark a helper that only kernels call, and that should cost them no call."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(_Function, numba.njit(function, error_model="numpy", **options))


def specialised(function: _Function, *arguments: object) -> _Function:
    """A kernel's machine code for arguments of exactly these types, which it will not check."""
    return cast(_Function, cast(Any, function).compile(tuple(map(numba.typeof, arguments))))


class _BestEffortCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache lets a full disk fail the call that it was only meant to speed up."""

    def save_overload(self, signature: object, compiled: object) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError:
            with suppress(OSError):
                self.flush()  # The index is written first, and may now name outdated code.


class _CompilationNotice(event.Listener, threading.local):  # type: ignore[misc]
    """Tells whoever watches progress why a first run pauses."""

    def __init__(self) -> None:
        self._depth = 0
        self._task = ExitStack()

    def on_start(self, _: object) -> None:
        if self._depth == 0:
            self._task.enter_context(progress.task("Compiling a kernel (first run only)"))
        self._depth += 1

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._task.close()


event.register("numba:compile", _CompilationNotice())
