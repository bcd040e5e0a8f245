"""The routes that describe a model: its variables, their tables, its picture and its file."""

from typing import Annotated, Any

from anyio import fail_after, to_process, to_thread
from fastapi import APIRouter, HTTPException, Query

from abduce.drawing.layout import Layout, Sketch, neighbourhood
from abduce.formats.catalogue import FORMATS, format_of
from abduce.model.summary import Summary
from abduce.web.guard import out_of_time
from abduce.web.replies import Reply
from abduce.web.shelf import Chosen, Entry, TheShelf
from abduce.web.tables import table_page

router = APIRouter(prefix="/api/models", tags=["models"])

_VARIABLE_FIELDS = (
    *("name", "label", "states", "parents"),
    *("role", "faulty", "observe_cost", "repair_cost"),
)


@router.get("")
async def list_models(shelf: TheShelf) -> Reply:
    """`models` that are always here, the `formats` of model files, and the `upload_limit`.

    The limit is in bytes, and null if uploads are turned off.
    """
    settings = shelf.settings
    return Reply(
        {
            "models": [_heading(entry) for entry in shelf.fixed],
            "formats": list(FORMATS),
            "upload_limit": settings.upload_bytes if settings.takes_uploads else None,
        }
    )


@router.get("/{model}")
def describe_model(entry: Chosen) -> Reply:
    """A `summary` as from `abduce info`, the `variables`, and whether it was `learned`."""
    variables = [
        {field: getattr(variable, field) for field in _VARIABLE_FIELDS}
        for variable in entry.model.variables.values()
    ]
    learned = any(variable.counts is not None for variable in entry.model.variables.values())
    return Reply(_heading(entry) | {"variables": variables, "learned": learned})


@router.get("/{model}/table")
def read_table(entry: Chosen, variable: str, start: Annotated[int, Query(ge=0)] = 0) -> Reply:
    """Up to 64 `rows` of a variable's table, from row `start`, and the `total` number of rows.

    Each has the parents' states (`given`), `probabilities`, and the `cases` behind it if known.
    If `noisy_max` is true, the rows are its parameters: the leak's, whose `given` is empty, and
    then one for each state of each cause, whose `given` is that cause and that state.
    """
    return Reply(table_page(entry.network, variable, start))


@router.get("/{model}/layout")
async def lay_out(
    entry: Chosen, around: str | None = None, steps: Annotated[int, Query(ge=0, le=9)] = 1
) -> Reply:
    """Boxes and edges for the whole model, or for what is within `steps` edges of `around`."""
    if around is None:
        placed = entry.whole_layout = entry.whole_layout or await _laid_out(entry, None)
    else:
        near = await to_thread.run_sync(neighbourhood, entry.model, around, steps)
        placed = await _laid_out(entry, near)
    return Reply(await to_thread.run_sync(placed.to_dict))


@router.get("/{model}/file")
def write_model(entry: Chosen, suffix: str = ".toml") -> Reply:
    """The `text` of the model's file in a format, with `notes` on what the format cannot hold."""
    text, notes = format_of(f"model.{suffix.removeprefix('.')}").write(entry.model)
    return Reply({"text": text, "notes": notes})


async def _laid_out(entry: Entry, only: tuple[str, ...] | None) -> Layout:
    """In a process: on a thread, Graphviz would hold up all requests, and could not be stopped."""
    sketch = await to_thread.run_sync(Sketch.of, entry.model, only)
    try:
        with fail_after(entry.settings.time_limit):
            return await to_process.run_sync(sketch.laid_out, cancellable=True)
    except TimeoutError:
        raise out_of_time(entry.settings.time_limit) from None
    except KeyboardInterrupt:  # The worker's: a terminal's Ctrl+C reaches it too.
        raise HTTPException(503, "the server is stopping") from None


def _heading(entry: Entry) -> dict[str, Any]:
    return {"id": entry.id, "name": entry.name, "summary": Summary.of(entry.model).to_dict()}
