"""What the parts of a report share: plain data for JSON, and lists that print a line an entry."""

import math
from typing import TYPE_CHECKING, Any, TypeVar

_Entry = TypeVar("_Entry")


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


def fields_of(record: Any) -> dict[str, Any]:
    """The result as plain data, ready for JSON."""
    return {name: plain(value) for name, value in zip(record._fields, record, strict=True)}
