"""Weka's ARFF: declared attributes, then dense or sparse rows."""

import re
from collections.abc import Iterator

from abduce.cases.content import Content
from abduce.cases.records import Record, RecordTable
from abduce.cases.text import numbered_lines
from abduce.errors import AbduceError, located

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = re.compile(rf"\s*+({_QUOTED}|(?!['\"])[^,%]*+)\s*+(?:%.*|$|(?P<more>,))")
_SPACED_VALUE = re.compile(rf"\s*+({_QUOTED}|(?!['\"])[^\s%]*+)(?:\s*+(?:%.*|$)|(?P<more>\s))")
_COMMA_SEPARATED = re.compile(rf"(?:(?<!\S)(?:{_QUOTED})|[^,%])*+,")
_SPARSE_ENTRY = re.compile(rf"\s*+(\d{{1,9}})\s++({_QUOTED}|[^,}}]++)\s*+(?:,|(?=}}))")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class ArffTable(RecordTable):
    def __init__(self, content: Content) -> None:
        self._content = content
        self._omitted: list[str] = []  # What each attribute is where a sparse row leaves it out.
        names = []
        for line, text in self._lines():
            keyword = text.split()[0].lower()
            if keyword == "@data":
                self._data_line = line
                break
            if keyword != "@relation":
                with located(f"line {line}"):
                    name, omitted = _attribute(text)
                names.append(name)
                self._omitted.append(omitted)
        else:
            raise AbduceError("there is no @data line")
        super().__init__([(name, position) for position, name in enumerate(names)], len(names))

    def _lines(self) -> Iterator[tuple[int, str]]:
        return (line for line in numbered_lines(self._content) if not line[1].startswith("%"))

    def _records(self) -> Iterator[Record]:
        for line, text in self._lines():
            if line > self._data_line:
                with located(f"line {line}"):
                    cells = self._sparse(text) if text.startswith("{") else _values(text)
                # Only a bare question mark is a missing value.
                yield line, ["" if cell == "?" else _unquoted(cell) for cell in cells]

    def _sparse(self, text: str) -> list[str]:
        cells = self._omitted.copy()
        at = 1
        while (entry := _SPARSE_ENTRY.match(text, at)) and int(entry[1]) < len(cells):
            cells[int(entry[1])] = entry[2].strip()
            at = entry.end()
        if text[at:].partition("%")[0].strip() != "}":
            raise AbduceError(f"a sparse row holds only positions below {len(cells)} with values")
        return cells


def _attribute(text: str) -> tuple[str, str]:
    """An attribute's name, and its first value as it is written."""
    declaration = _ATTRIBUTE.fullmatch(text)
    if declaration is None:
        raise AbduceError("expected @attribute with a name and a type, or @data")
    name, kind = _unquoted(declaration[1]), declaration[2]
    if kind.lower().startswith("relational"):
        raise AbduceError(f"the attribute {name!r} is relational: it holds tables, not states")
    return name, _values(kind[1:].rpartition("}")[0])[0] if kind.startswith("{") else "0"


def _values(text: str) -> list[str]:
    """The values between commas, or else between spaces, as they are written."""
    pattern = _VALUE if _COMMA_SEPARATED.match(text) else _SPACED_VALUE
    values, at = [], 0
    while value := pattern.match(text, at):
        values.append(value[1].strip())
        if not value["more"]:
            return values
        at = value.end()
    raise AbduceError("a quote is not closed where its value ends")


def _unquoted(value: str) -> str:
    if not value.startswith(("'", '"')):
        return value
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])
