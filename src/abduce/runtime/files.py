"""Reading and writing files, so that a failure is a clear error and damages nothing."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from abduce.errors import AbduceError, located

PathLike = str | os.PathLike[str]


@contextmanager
def about_file(path: PathLike) -> Iterator[None]:
    """Name `path` in the errors raised inside, and turn the system's errors into ours."""
    with located(path):
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise AbduceError(error.strerror or str(error)) from error


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file to write that takes the place of `path` only once it is complete."""
    if Path(path).exists() and not Path(path).is_file():
        # A pipe or a device has no old content to protect, and must not be renamed over.
        with Path(path).open("wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    draft = target.with_name(f".abduce-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
