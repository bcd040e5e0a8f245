"""A log of any size: a table, many files, or a dataframe on a cluster."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from glob import glob
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

from abduce.cases.cluster import Partitions, is_dask_frame
from abduce.cases.frames import PandasTable
from abduce.cases.opening import Cases, open_cases
from abduce.cases.source import CaseSource
from abduce.errors import AbduceError
from abduce.model.space import StateSpace

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class _Whole(Generic[_Part]):
    """The one part of a log that this process reads."""

    part: _Part

    def map(self, work: Callable[[_Part], _Result]) -> "_Whole[_Result]":
        return _Whole(work(self.part))

    def total(
        self, work: Callable[[_Part], _Result], add: Callable[[_Result, _Result], _Result]
    ) -> _Result:
        return work(self.part)


Parts: TypeAlias = _Whole[_Part] | Partitions[_Part]
"""Work is done on each part where it lies, and only totals come back."""


def open_parts(cases: Cases, space: StateSpace) -> Parts[list[CaseSource]]:
    """The tables of a log. Besides a table, it may be a glob, a list of paths or a Dask frame."""
    if is_dask_frame(cases):
        return Partitions.of(cases, partial(_open_partition, space))
    listed = cases if isinstance(cases, list | tuple) and cases else [cases]
    if not all(isinstance(path, str | os.PathLike) for path in listed):
        return _Whole([open_cases(cases, space)])
    return _Whole([open_cases(file, space) for path in listed for file in _files(path)])


def _open_partition(space: StateSpace, frame: Any, number: int) -> list[CaseSource]:
    return [CaseSource(PandasTable(frame), space, f"partition {number}")]


def _files(path: str | os.PathLike[str]) -> list[str]:
    text = os.fsdecode(path)
    if set(text).isdisjoint("*?[") or (expanded := Path(text).expanduser()).exists():
        return [text]
    # `Path.glob` takes no absolute pattern, and would match hidden files.
    matches = glob(str(expanded), recursive=True)  # noqa: PTH207
    if not (files := sorted(match for match in matches if Path(match).is_file())):
        raise AbduceError(f"{text}: no file matches this pattern")
    return files
