"""The bytes of a table, wherever they are: in a file, in an archive, or coming down a pipe."""

import gzip
import lzma
import os
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, cast

from abduce.errors import AbduceError, listing

STANDARD_STREAM = "-"

_GZIP, _ZIP = b"\x1f\x8b", b"PK"
_ZIP_RECORDS = (_ZIP + b"\x03\x04", _ZIP + b"\x05\x06")
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".arff", ".parquet", ".xlsx"}
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError)


class Content:
    """Bytes that can be read from the start any number of times.

    Attributes:
        size: Their number, if that is known without reading them.
    """

    def __init__(self, path: str) -> None:
        self._member: str | None = None
        self._gzipped = False
        if path == STANDARD_STREAM:
            self._path = self._copy_of(sys.stdin.buffer)
        elif (file := Path(path).expanduser()).is_file():
            self._path = file.absolute()
        else:
            with file.open("rb") as pipe:
                self._path = self._copy_of(pipe)
        self.size: int | None = self._path.stat().st_size
        if self.starts_with(*_ZIP_RECORDS):
            with _damage_reported(), zipfile.ZipFile(self._path) as archive:
                if "[Content_Types].xml" not in archive.namelist():  # Else it is a workbook.
                    member = _only_table(archive)
                    self._member, self.size = member.filename, member.file_size
        if self.starts_with(_GZIP):
            self._gzipped, self.size = True, None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _damage_reported(), ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(self._path.open("rb"))
            if self._member is not None:
                archive = stack.enter_context(zipfile.ZipFile(stream))
                stream = stack.enter_context(archive.open(self._member))
            if self._gzipped:
                stream = cast(IO[bytes], stack.enter_context(gzip.open(stream)))
            yield stream

    def starts_with(self, *signatures: bytes) -> bool:
        with self.open() as stream:
            return stream.read(max(map(len, signatures))).startswith(signatures)

    def as_file(self) -> str:
        """A plain file with these bytes, for readers that jump about. It lasts while this does."""
        if self._member is not None or self._gzipped:
            with self.open() as stream:
                self._path = self._copy_of(stream)
            self._member, self._gzipped = None, False
        return str(self._path)

    def _copy_of(self, stream: IO[bytes]) -> Path:
        descriptor, name = tempfile.mkstemp(prefix="abduce-")
        weakref.finalize(self, Path(name).unlink, missing_ok=True)
        with os.fdopen(descriptor, "wb") as copy:
            shutil.copyfileobj(stream, copy)
        return Path(name)


def _only_table(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    """The member that holds the cases, leaving aside notes and what file managers add."""
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir()
        and not any(p.startswith((".", "__MACOSX")) for p in PurePosixPath(member.filename).parts)
    ]
    tables = [file for file in files if _TABLE_SUFFIXES & {*Path(file.filename.lower()).suffixes}]
    candidates = tables or files
    if not candidates:
        raise AbduceError("the archive is empty")
    if len(candidates) > 1:
        names = listing(repr(member.filename) for member in candidates)
        raise AbduceError(f"the archive holds several files ({names}); unpack the one to read")
    if candidates[0].flag_bits & 1:
        raise AbduceError("the archive is protected by a password; unpack it first")
    return candidates[0]


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise AbduceError(f"the compressed file is damaged or cut short ({error})") from error
    except NotImplementedError as error:
        raise AbduceError(f"the archive cannot be read ({error}); unpack it first") from error
