"""The routes that describe a model: its variables, their tables, its picture and its file."""

import math
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query

from abduce.drawing.layout import layout, neighbourhood
from abduce.errors import TooCostly
from abduce.formats.catalogue import FORMATS, format_of
from abduce.model.noisy_max import NoisyMax
from abduce.model.summary import Summary
from abduce.web.replies import Reply
from abduce.web.shelf import Chosen, Entry, TheShelf

router = APIRouter(prefix="/api/models", tags=["models"])

_PAGE_ROWS = 64
_LARGEST_WRITTEN_OUT = 1_000_000  # Entries of a noisy-MAX's full table.
_VARIABLE_FIELDS = (
    *("name", "title", "states", "parents"),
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
    """
    network = entry.network
    own, family = network.variable(variable), network.family(variable)
    if isinstance(own.table, NoisyMax) and math.prod(family.shape) > _LARGEST_WRITTEN_OUT:
        raise TooCostly(f"{own.name} is a noisy-MAX whose full table is too large to show")
    table = network.table(variable).reshape(-1, len(own.states))
    counts = None if own.counts is None else np.reshape(np.asarray(own.counts), table.shape)
    rows = [
        {
            "given": list(family.row_states(row).values()),
            "probabilities": table[row].tolist(),
            "cases": None if counts is None else counts[row].sum().item(),
        }
        for row in range(start, min(start + _PAGE_ROWS, len(table)))
    ]
    return Reply({"parents": own.parents, "states": own.states, "rows": rows, "total": len(table)})


@router.get("/{model}/layout")
def lay_out(
    entry: Chosen, around: str | None = None, steps: Annotated[int, Query(ge=0, le=9)] = 1
) -> Reply:
    """Boxes and edges for the whole model, or for what is within `steps` edges of `around`."""
    if around is None:
        return Reply(entry.whole_layout.to_dict())
    return Reply(layout(entry.model, neighbourhood(entry.model, around, steps)).to_dict())


@router.get("/{model}/file")
def write_model(entry: Chosen, suffix: str = ".toml") -> Reply:
    """The `text` of the model's file in a format, with `notes` on what the format cannot hold."""
    text, notes = format_of(f"model{suffix}").write(entry.model)
    return Reply({"text": text, "notes": notes})


def _heading(entry: Entry) -> dict[str, Any]:
    return {"id": entry.id, "name": entry.name, "summary": Summary.of(entry.model).to_dict()}
