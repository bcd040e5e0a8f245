"""The routes whose body is a file. Its name tells its format and appears in messages, no more."""

import hashlib
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple
from zipfile import BadZipFile, ZipFile

from fastapi import APIRouter, Depends, HTTPException, Query, Request

from abduce.errors import AbduceError, located
from abduce.formats.catalogue import format_of
from abduce.formats.storage import read_bytes
from abduce.runtime.files import about_file
from abduce.runtime.memory import in_bytes
from abduce.web.guard import UPLOADS
from abduce.web.notes import noting
from abduce.web.replies import Reply
from abduce.web.shelf import Chosen, TheShelf

router = APIRouter(prefix=UPLOADS, tags=["uploads"])

_FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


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
    from abduce.cases.content import Content

    content = Content(str(path))
    with content.open() as stream:
        chunks = iter(lambda: stream.read(2**20), b"")
        if any(size > limit for size in accumulate(map(len, chunks))):
            return True
    with suppress(BadZipFile), ZipFile(content.as_file()) as workbook:
        return sum(member.file_size for member in workbook.infolist()) > limit
    return False


Received = Annotated[Upload, Depends(_within_limit)]


@router.post("/model", openapi_extra=_FILE_BODY)
def upload_model(shelf: TheShelf, upload: Received) -> Reply:
    """Read a model in any format. Gives its `id`, and `notes` on anything doubtful."""
    with noting() as notes, located(upload.name):
        model = format_of(upload.name).read(read_bytes(upload.path))
    name = PurePosixPath(upload.name.removesuffix(".gz")).stem
    return Reply({"id": shelf.add(upload.key(name), name, model).id, "notes": notes})


@router.post("/fit", openapi_extra=_FILE_BODY)
def fit_model(shelf: TheShelf, entry: Chosen, upload: Received) -> Reply:
    """Learn a model's tables from cases. Gives the new `id` and `name`, a `report` and `notes`."""
    from abduce.learning import fit

    with noting() as notes, upload.named():
        fitted = fit(entry.network, upload.path)
    name = f"{entry.name.removesuffix('-fitted')}-fitted"
    added = shelf.add(upload.key(entry.id), name, fitted)
    return Reply({"id": added.id, "name": name, "report": repr(fitted.fit_report), "notes": notes})


@router.post("/evaluate", openapi_extra=_FILE_BODY)
def evaluate_model(entry: Chosen, upload: Received) -> Reply:
    """Replay cases through a model. Gives the `evaluation`, its `summary`, `sections`, `notes`."""
    from abduce.diagnosis.evaluation import evaluate

    with noting() as notes, upload.named():
        found = evaluate(entry.network, upload.path, **entry.settings.limits)
    words = {"summary": found.summary(), "sections": [s._asdict() for s in found.sections()]}
    return Reply({"evaluation": found.to_dict(), **words, "notes": notes})
