"""The page and the API, put together."""

import mimetypes
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from anyio.to_process import current_default_process_limiter
from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI

from abduce.model.factor_graph import Model
from abduce.web import models, queries, uploads
from abduce.web.guard import Guard
from abduce.web.notes import routing_warnings
from abduce.web.replies import Refusal, Reply, explain_failures
from abduce.web.settings import WORKERS, Settings
from abduce.web.shelf import Shelf


def create_app(served: Mapping[str, Model], settings: Settings | None = None) -> FastAPI:
    """An ASGI application that answers about these models, each under its key."""
    settings = settings or Settings()
    app = FastAPI(
        title="abduce",
        summary="Posteriors and diagnoses from discrete Bayesian networks",
        version=version("abduce"),
        docs_url=None,  # Both of these pages fetch their scripts from another host.
        redoc_url=None,
        default_response_class=Reply,
        responses={"4XX": {"model": Refusal, "description": "Bad input, or past a limit"}},
        lifespan=_running,
    )
    app.state.shelf = Shelf(served, settings)
    app.add_middleware(Guard, settings=settings)
    explain_failures(app)
    for routes in (models, queries, uploads):
        app.include_router(routes.router)
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may say otherwise.
    app.frontend("/", directory=Path(__file__).with_name("page"), fallback=None)
    return app


@asynccontextmanager
async def _running(app: FastAPI) -> AsyncIterator[None]:
    # Each route that computes is a plain function, which FastAPI runs on one of these threads.
    current_default_thread_limiter().total_tokens = WORKERS
    current_default_process_limiter().total_tokens = WORKERS
    # Or a stray random.py in the working directory would run in the workers that make layouts.
    os.environ["PYTHONSAFEPATH"] = "1"
    with routing_warnings():
        yield
