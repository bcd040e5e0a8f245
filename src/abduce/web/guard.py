"""The checks that every request passes, and the headers that every reply carries."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from abduce.errors import TooCostly
from abduce.inference.limits import in_time
from abduce.runtime import progress
from abduce.runtime.memory import in_bytes
from abduce.web.replies import refusal
from abduce.web.settings import Settings

UPLOADS = "/api/uploads"
"""Where the requests whose body is a file begin."""

_QUERY_BYTES = 1_000_000
_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # Another model, or another version, may come to this address.
}


class Guard:
    """Middleware that turns away other sites' requests, large bodies and long work."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers, upload = Headers(scope=scope), scope["path"].startswith(UPLOADS)
        if (objection := self._objection(headers, upload)) is not None:
            return await refusal(403, objection)(scope, receive, send_with_headers)
        limit = self._settings.upload_bytes if upload else _QUERY_BYTES
        declared = int(headers.get("content-length", 0))
        with progress.listening(_Deadline(self._settings.time_limit)):
            return await self._app(scope, _within(limit, declared, receive), send_with_headers)

    def _objection(self, headers: Headers, upload: bool) -> str | None:
        host = headers.get("host", "").lower()
        match = _HOST.fullmatch(host)
        if match is None or not self._settings.answers_to(match["address"] or match["name"]):
            return f"this server is not called {host!r}; to add a name, start it with --allow-host"
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return f"pages from {origin!r} may not call this server"
        if upload and not self._settings.takes_uploads:
            return "uploads are turned off; to turn them on, start the server with --uploads"
        return None


def _within(limit: int, declared: int, receive: Receive) -> Receive:
    """`receive`, until the body turns out to be longer than `limit` bytes."""
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if max(declared, received) > limit:
            raise HTTPException(413, f"the request is past the limit of {in_bytes(limit)}")
        return message

    return counting


def out_of_time(seconds: float) -> TooCostly:
    return TooCostly(
        f"the work is past the server's time limit of {in_time(seconds)}; "
        "use the abduce command, or start the server with a larger --time-limit"
    )


class _Deadline:
    """Stops a request's long work at its first report of progress after the time is up."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end: float | None = None

    @contextmanager
    def __call__(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        # The clock starts with the work: a slow line or a queue is not the request's doing.
        self._end = end = self._end or time.monotonic() + self._seconds

        def advance(amount: float) -> None:
            if time.monotonic() > end:
                raise out_of_time(self._seconds)

        yield advance
