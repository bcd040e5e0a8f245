"""The routes whose body is a file."""

from pathlib import PurePosixPath

from fastapi import APIRouter

from abduce.diagnosis.evaluation import evaluate
from abduce.diagnosis.evaluation.results import sections_of, summary_of
from abduce.diagnosis.records import plain
from abduce.errors import located
from abduce.formats.catalogue import format_of
from abduce.formats.storage import read_bytes
from abduce.learning import fit
from abduce.web.guard import UPLOADS
from abduce.web.notes import noting
from abduce.web.receiving import Received
from abduce.web.replies import Reply
from abduce.web.shelf import Chosen, TheShelf

router = APIRouter(prefix=UPLOADS, tags=["uploads"])

_FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


@router.post("/model", openapi_extra=_FILE_BODY)
def upload_model(shelf: TheShelf, upload: Received) -> Reply:
    """Read a model in any format. Gives its `id`, and `notes` on anything doubtful."""
    with noting() as notes, located(upload.name):
        model = format_of(upload.name).read(read_bytes(upload.path))
    name = PurePosixPath(upload.name.removesuffix(".gz")).stem
    return Reply({"id": shelf.add(upload.key(name), name, model).id, "notes": notes})


@router.post("/fit", openapi_extra=_FILE_BODY)
def fit_model(shelf: TheShelf, entry: Chosen, upload: Received) -> Reply:
    """Fit a model to cases. Gives the new `id` and `name`, a `report`, its `text` and `notes`."""
    with noting() as notes, upload.named():
        fitted = fit(entry.network, upload.path)
    name = f"{entry.name.removesuffix('-fitted')}-fitted"
    added = shelf.add(upload.key(entry.id), name, fitted)
    report = {"report": plain(fitted.fit_report), "text": repr(fitted.fit_report)}
    return Reply({"id": added.id, "name": name, **report, "notes": notes})


@router.post("/evaluate", openapi_extra=_FILE_BODY)
def evaluate_model(entry: Chosen, upload: Received) -> Reply:
    """Replay cases through a model. Gives the `evaluation`, its `summary`, `sections`, `notes`."""
    with noting() as notes, upload.named():
        found = evaluate(entry.network, upload.path, **entry.settings.limits)
    words = {"summary": summary_of(found), "sections": [s._asdict() for s in sections_of(found)]}
    return Reply({"evaluation": found.to_dict(), **words, "notes": notes})
