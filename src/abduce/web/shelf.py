"""The models that a server answers about."""

from collections.abc import Mapping
from dataclasses import dataclass
from threading import Lock
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from abduce.drawing.layout import Layout
from abduce.errors import AbduceError, listing
from abduce.inference.engine import Engine
from abduce.model.factor_graph import Model
from abduce.model.network import Network
from abduce.model.summary import Summary
from abduce.runtime.caching import cached_property
from abduce.web.settings import Settings

MOST_UPLOADS = 8
"""Past this number of uploaded models, the oldest is forgotten."""

_MOST_WARMED_VARIABLES = 500
_WARMED_SECONDS = 0.05  # Of one query before compiling.


@dataclass
class Entry:
    """A model with the name that people see and the `id` that addresses hold."""

    id: str
    name: str
    model: Model
    settings: Settings
    whole_layout: Layout | None = None  # Kept once it is made, as every visitor asks for it.

    @cached_property
    def engine(self) -> Engine:
        """Made on first use, as a structure that waits for its cases can have none."""
        return Engine(self.model, **self.settings.limits)

    def warm_up(self) -> None:
        """Compile a small model now, or its engine would pause to do so under someone's click."""
        size = Summary.of(self.model)
        is_small = size.variables <= _MOST_WARMED_VARIABLES and not size.without_tables
        if is_small and (cost := self.engine.cost()).feasible and cost.seconds < _WARMED_SECONDS:
            self.engine.compile()

    @property
    def network(self) -> Network:
        if not isinstance(self.model, Network):
            raise AbduceError(f"this needs a Bayesian network, and {self.name} is a Markov network")
        return self.model


class Shelf:
    """The models that the server was started with, and the latest few that were uploaded."""

    def __init__(self, models: Mapping[str, Model], settings: Settings) -> None:
        self.settings = settings
        self._fixed = {key: Entry(key, key, model, settings) for key, model in models.items()}
        self._uploaded: dict[str, Entry] = {}  # Replaced whole, so that readers need no lock.
        self._adding = Lock()
        for entry in self.fixed:
            entry.warm_up()

    @property
    def fixed(self) -> list[Entry]:
        return list(self._fixed.values())

    def add(self, key: str, name: str, model: Model) -> Entry:
        entry = Entry(key, name, model, self.settings)
        with self._adding:
            others = [other for other in self._uploaded.values() if other.id != key]
            self._uploaded = {kept.id: kept for kept in [*others, entry][-MOST_UPLOADS:]}
        return entry

    def find(self, key: str) -> Entry:
        entry = self._fixed.get(key) or self._uploaded.get(key)
        if entry is None:
            known = listing(map(repr, self._fixed))
            raise HTTPException(404, f"no model {key!r}; upload it again, or choose from {known}")
        return entry


async def _shelf(request: Request) -> Shelf:
    shelf: Shelf = request.app.state.shelf
    return shelf


TheShelf = Annotated[Shelf, Depends(_shelf)]


async def _chosen(model: str, shelf: TheShelf) -> Entry:
    return shelf.find(model)


Chosen = Annotated[Entry, Depends(_chosen)]
"""The entry that a request's `model` names."""
