"""What the parts of a report share: plain data for JSON, and lists that print a line an entry."""

import math
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

_Entry = TypeVar("_Entry")


class Record(msgspec.Struct, frozen=True):
    """Some named values that never change. A report makes thousands, so they must be cheap."""

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, ready for JSON."""
        return {name: plain(getattr(self, name)) for name in self.__struct_fields__}


class Ranking(tuple[_Entry, ...]):
    """Entries, best first."""

    __slots__ = ()

    if not TYPE_CHECKING:  # A tuple's own signatures say more.

        def __getitem__(self, index):
            found = super().__getitem__(index)
            return Ranking(found) if isinstance(index, slice) else found

    def __repr__(self) -> str:
        return "\n".join(map(repr, self)) or "(none)"


def plain(value: Any) -> Any:
    """A result as plain data. A number that JSON cannot hold becomes None."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if hasattr(value, "to_dict"):
        return value.to_dict()
    return [plain(entry) for entry in value] if isinstance(value, tuple) else value
