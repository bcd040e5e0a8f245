"""What a server allows its clients."""

from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any

from abduce.errors import AbduceError
from abduce.inference.limits import Limits
from abduce.runtime.memory import memory_limit

WORKERS = 8
"""The requests that are worked on at once. The others wait their turn."""


@dataclass(frozen=True)
class Settings:
    """The address that a server listens on, and the limits of each request.

    Attributes:
        host: The address. By default only this computer can reach it.
        allowed_hosts: Other names that clients may call the server by, such as a proxy's.
        uploads: Whether clients may send files. By default, only if the server is private.
        upload_limit: The largest file that they may send, both as sent and unpacked.
        memory: The most that one query may hold. By default the workers share the usual limit.
        time_limit: The seconds that one query, or the work on one table of cases, may take.
    """

    host: str = "127.0.0.1"
    allowed_hosts: tuple[str, ...] = ()
    uploads: bool | None = None
    upload_limit: float | str = "100MB"
    memory: float | str | None = None
    time_limit: float = 30

    def __post_init__(self) -> None:
        Limits.of(self.memory, None, self.time_limit)
        try:
            memory_limit(self.upload_limit)
        except AbduceError:
            raise AbduceError(
                f"the upload limit must be an amount such as '100MB', not {self.upload_limit!r}"
            ) from None

    @property
    def takes_uploads(self) -> bool:
        private = _is_loopback(self.host) and not self.allowed_hosts
        return private if self.uploads is None else self.uploads

    @property
    def upload_bytes(self) -> int:
        return memory_limit(self.upload_limit)

    def answers_to(self, name: str) -> bool:
        """Whether a client may call the server by this name.

        Another site can point a name of its own at our address, but not a bare address.

        >>> Settings().answers_to("localhost"), Settings().answers_to("example.com")
        (True, False)
        """
        if _is_loopback(name) or name in map(str.lower, (self.host, *self.allowed_hosts)):
            return True
        return _is_address(name) and not _is_loopback(self.host)

    @property
    def limits(self) -> dict[str, Any]:
        """The options that keep an engine to its share."""
        return {"memory": self.memory or memory_limit() // WORKERS, "time_limit": self.time_limit}


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _is_loopback(name: str) -> bool:
    return name == "localhost" or (_is_address(name) and ip_address(name).is_loopback)
