"""`abduce serve`."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Annotated

from abduce.cli import arguments
from abduce.cli.output import show, show_json
from abduce.cli.signature import Argument, Option
from abduce.runtime.extras import require


def serve(
    model: Annotated[
        str | None,
        Argument(metavar="[MODEL]", help="A model file or an example. [default: a choice]"),
    ] = None,
    port: Annotated[int, Option(metavar="N", help="0 picks a free one.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="0.0.0.0 lets other computers in.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Another name for this server. Repeat for more."),
    ] = None,
    uploads: Annotated[
        bool | None,
        Option(help="Whether clients may send files. [default: if only this computer can]"),
    ] = None,
    upload_limit: Annotated[str, Option(metavar="SIZE", help="The largest file.")] = "100MB",
    memory: Annotated[
        str | None,
        Option(metavar="SIZE", help="The limit of one query. [default: a sixteenth of all]"),
    ] = None,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="The limit of one request's work.")
    ] = 30,
    browser: Annotated[
        bool | None,
        Option(help="Whether to open the page. [default: if run from a terminal]"),
    ] = None,
    as_json: arguments.AsJson = False,
) -> None:
    """A page for troubleshooting and exploring a model in the browser, and a JSON API.

    Example: abduce serve coffee
    """
    for module in ("fastapi", "uvicorn", "pygraphviz"):
        require(module, "web")
    import webbrowser

    from abduce.examples import example, example_files
    from abduce.model.factor_graph import Model
    from abduce.web.app import create_app
    from abduce.web.server import Server
    from abduce.web.settings import Settings

    settings = Settings(host, tuple(allow_host or ()), uploads, upload_limit, memory, time_limit)
    served: Mapping[str, Model]
    if model is None:  # The fullest example comes first.
        served = {name: example(name) for name in sorted(example_files(), key="coffee".__ne__)}
    else:
        served = {Path(model.removesuffix(".gz")).stem: arguments.model_at(model)}
    server = Server(create_app(served, settings), host, port)
    if as_json:
        show_json({"url": server.url})
    else:
        show(f"Serving at {server.url} until you press Ctrl+C.")
    sys.stdout.flush()
    if sys.stdout.isatty() if browser is None else browser:
        # On a thread, as a browser that lives in the terminal returns only when it is closed.
        Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run_until_stopped()
