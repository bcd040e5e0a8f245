"""Listening on an address."""

import os
import socket

import uvicorn
from fastapi import FastAPI

from abduce.errors import AbduceError


class Server(uvicorn.Server):
    """Takes its port when it is made, so that a port in use is a plain error and 0 picks one."""

    def __init__(self, app: FastAPI, host: str, port: int) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning", ws="none"))
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except (OSError, OverflowError, TypeError) as error:
            code = getattr(error, "errno", None) or 0
            cause = os.strerror(code) if code > 0 else error
            raise AbduceError(
                f"cannot listen on {host}, port {port}: {cause}; choose another --host or --port"
            ) from None
        # Connections inherit this. Without it each reply's body would wait 40 ms behind its head.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = {"0.0.0.0": "localhost", "::": "[::1]"}.get(
            host, f"[{host}]" if ":" in host else host
        )
        self.url = f"http://{name}:{self._socket.getsockname()[1]}/"

    def run_until_stopped(self) -> None:
        """Serve until an interrupt comes, or another thread sets `should_exit`."""
        with self._socket:
            self.run([self._socket])
