"""A request's body as a file. Its name tells its format and appears in messages, no more."""

import hashlib
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple
from zipfile import BadZipFile, ZipFile

from fastapi import Depends, HTTPException, Query, Request

from abduce.cases.content import Content
from abduce.cases.frames import ParquetTable
from abduce.errors import AbduceError
from abduce.runtime.files import about_file
from abduce.runtime.memory import in_bytes
from abduce.web.shelf import TheShelf


class Upload(NamedTuple):
    """A request's body in a file that lasts as long as the request."""

    name: str
    path: Path
    digest: str

    def key(self, context: str) -> str:
        """The same file gets the same `id`, so sending it again brings old links back to life."""
        return hashlib.sha256(f"{context!a} {self.digest}".encode()).hexdigest()[:16]

    @contextmanager
    def named(self) -> Iterator[None]:
        """Make the errors raised inside call the file what the client calls it."""
        try:
            yield
        except AbduceError as error:
            if type(error) is AbduceError:
                error.args = (str(error).replace(str(self.path), self.name),)
            raise


async def _received(
    request: Request, name: Annotated[str, Query(max_length=255, description="The file's name.")]
) -> AsyncIterator[Upload]:
    with TemporaryDirectory(prefix="abduce-") as folder:
        path, digest = Path(folder, "upload"), hashlib.sha256()
        with path.open("wb") as stream:
            async for chunk in request.stream():
                stream.write(chunk)
                digest.update(chunk)
        yield Upload(name, path, digest.hexdigest())


def _within_limit(shelf: TheShelf, upload: Annotated[Upload, Depends(_received)]) -> Upload:
    """The guard has counted the bytes that were sent. This counts what they unpack to."""
    limit = shelf.settings.upload_bytes
    with about_file(upload.name):
        if _unpacks_past(limit, upload.path):
            raise HTTPException(413, f"{upload.name} unpacks past the limit of {in_bytes(limit)}")
    return upload


def _unpacks_past(limit: int, path: Path) -> bool:
    content = Content(str(path))
    with content.open() as stream:
        chunks = iter(lambda: stream.read(2**20), b"")
        if any(size > limit for size in accumulate(map(len, chunks))):
            return True
    with suppress(BadZipFile), ZipFile(content.as_file()) as workbook:
        return sum(member.file_size for member in workbook.infolist()) > limit
    # Parquet's own sizes say little, as it stores a run of equal cells in a few bytes.
    with suppress(AbduceError):
        parquet = ParquetTable(content)
        return parquet.estimated_rows() * len(parquet.columns) > limit
    return False


Received = Annotated[Upload, Depends(_within_limit)]
