"""Choosing the reader for whatever was given as cases."""

import os
import re
from contextlib import closing
from typing import Any

from abduce.cases.arff import ArffTable
from abduce.cases.content import STANDARD_STREAM, Content
from abduce.cases.delimited import DelimitedTable
from abduce.cases.excel import ExcelTable
from abduce.cases.frames import ParquetTable, frame_table
from abduce.cases.headers import HeaderMatcher
from abduce.cases.json_lines import JsonLinesTable
from abduce.cases.source import CaseSource
from abduce.cases.table import Table
from abduce.cases.text import numbered_lines
from abduce.errors import AbduceError
from abduce.model.space import StateSpace
from abduce.runtime.files import about_file

Cases = Any
"""A path, "-" for standard input, a pandas, Polars or Arrow frame, or a NumPy matrix."""

_JSON_START = re.compile(r'\[$|\[?\s*\{\s*("|\}|$)')
_JSON_NAME = re.compile(r"\.(jsonl|ndjson)(\.gz|\.zip)?$", re.IGNORECASE)
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def open_cases(cases: Cases, space: StateSpace) -> CaseSource:
    """Match the columns of a table to the variables of a model. Rows are read when asked for."""
    if not isinstance(cases, str | os.PathLike):
        return CaseSource(frame_table(cases, list(space.variables)), space)
    path = os.fsdecode(cases)
    name = "standard input" if path == STANDARD_STREAM else path
    with about_file(name):
        table = _file_table(Content(path), HeaderMatcher(space), path)
    return CaseSource(table, space, name)


def _file_table(content: Content, matcher: HeaderMatcher, path: str) -> Table:
    """What is in a file counts before its name: a pipe has no suffix, and one can be wrong."""
    if content.starts_with(b"PAR1\x15"):
        return ParquetTable(content)
    if content.starts_with(b"PK\x03\x04"):
        return ExcelTable(content, matcher)
    if content.starts_with(_OLD_OFFICE):
        raise AbduceError("this is an .xls or a password-protected workbook; save it as .xlsx")
    with closing(numbered_lines(content)) as lines:
        first = next((text for _, text in lines if not text.startswith("%")), "")
    if first.lower().startswith(("@relation", "@attribute")):
        return ArffTable(content)
    if _JSON_START.match(first) or (first and _JSON_NAME.search(path)):
        return JsonLinesTable(content)
    return DelimitedTable(content, matcher)
