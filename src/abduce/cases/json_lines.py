"""JSON Lines: one object a case, keyed by column."""

import json
from collections.abc import Iterator
from typing import Any

from abduce.cases.content import Content
from abduce.cases.records import Record, RecordTable
from abduce.cases.text import numbered_lines
from abduce.errors import AbduceError, located
from abduce.model.variable import distinct_names

MAX_KEYS = 100_000

_ONE_A_LINE = "JSON Lines needs one whole object on each line, with no list around them"


class JsonLinesTable(RecordTable):
    def __init__(self, content: Content) -> None:
        self._content = content
        self._rows = 0
        positions: dict[str, int] = {}
        for _, case in self._objects():  # A key may first appear on any line.
            self._rows += 1
            for key in case:
                positions.setdefault(key, len(positions))
            if len(positions) > MAX_KEYS:
                raise AbduceError(f"there are more than {MAX_KEYS:,} different keys")
        super().__init__(list(positions.items()), len(positions))

    def estimated_rows(self) -> int:
        return self._rows

    def _records(self) -> Iterator[Record]:
        for line, case in self._objects():
            yield line, [_as_text(case.get(key)) for key in self.columns]

    def _objects(self) -> Iterator[tuple[int, dict[str, Any]]]:
        # Numbers stay as they were written, like the cells of any other text file.
        decoder = json.JSONDecoder(parse_float=str, parse_int=str, object_pairs_hook=_object)
        for line, text in numbered_lines(self._content):
            with located(f"line {line}"):
                try:
                    case = decoder.decode(text)
                except json.JSONDecodeError as error:
                    raise AbduceError(f"{_ONE_A_LINE} ({error.msg})") from error
                except RecursionError as error:
                    raise AbduceError("its values are nested too deeply") from error
                if not isinstance(case, dict):
                    raise AbduceError(_ONE_A_LINE)
            yield line, case


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    case = dict(pairs)
    if len(case) < len(pairs):
        distinct_names([key for key, _ in pairs], "the key")
    return case


def _as_text(value: object) -> str:
    if isinstance(value, str):
        # An escape can spell half a character, which no text may hold.
        return value if value.isascii() else value.encode(errors="replace").decode()
    return "" if value is None else json.dumps(value)
