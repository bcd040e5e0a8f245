"""Reporting, and running things in child processes under limits."""

import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from abduce.inference.limits import in_time

ROOT = Path(__file__).parents[1]
PEERS = Path(os.environ.get("ABDUCE_PEERS", ROOT / ".venv-peers")) / "bin"
COMMAND = [sys.executable, "-m", "abduce"]

# As users have it: with compiled bytecode for every package.
_ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}


class Report:
    """Prints tables as they fill, and keeps the missed targets and the wrong answers."""

    def __init__(self, only: Sequence[str] | None) -> None:
        self._only = only
        self.misses: list[str] = []
        self.wrong: list[str] = []

    def chosen(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self._only is None or name in self._only]

    def table(self, title: str, *columns: str) -> None:
        print(f"\n### {title}\n")
        self.row(*columns)
        self.row("---", *["--:"] * (len(columns) - 1))

    def row(self, *cells: object) -> None:
        """Floats are seconds, and None is something that gave no answer."""
        texts = ("-" if c is None else in_time(c) if isinstance(c, float) else c for c in cells)
        print("|", " | ".join(map(str, texts)), "|", flush=True)

    def ratio(self, what: str, ratio: float, target: float = 0) -> str:
        self.target(f"{what} {ratio:.3g}x, not {target:g}x", ratio >= target)
        return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.1f}x"

    def versus(self, what: str, ours: float, peer: str, theirs: float, target: float = 0) -> float:
        """A row of a table whose columns are `VERSUS`. Returns the ratio."""
        self.row(what, ours, peer, theirs, self.ratio(what, theirs / ours, target))
        return theirs / ours

    def mean(self, what: str, ratios: Sequence[float], target: float) -> None:
        if ratios:
            mean = self.ratio(f"{what} in geometric mean", np.exp(np.mean(np.log(ratios))), target)
            print(f"\n{what}: {mean} in geometric mean.")

    def target(self, miss: str, is_met: bool) -> None:
        if not is_met:
            self.misses.append(miss)

    def check(self, what: str, ours: ArrayLike, theirs: ArrayLike, tolerance: float = 1e-9) -> None:
        if not (gap := np.max(np.abs(np.subtract(ours, theirs)))) <= tolerance:
            self.wrong.append(f"{what} differs by {gap:.2g}")


VERSUS = "Work", "abduce", "Peer", "Its time", "Ratio"


class Finished(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str


def child(
    command: Sequence[object], seconds: int = 600, memory: int | None = None, **environment: str
) -> Finished | None:
    """Run a command. None if it failed or passed a limit; its last words go to standard error."""

    def set_limit() -> None:
        if memory is not None:
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        usage = Path(tempfile.mkdtemp()) / "kilobytes"
        start = time.perf_counter()
        # GNU time, because a child's own peak would start from this process's.
        wrapped = [
            "time",
            "-qf%M",
            "-o",
            usage,
            "timeout",
            "-sKILL",
            "--foreground",
            seconds,
            *command,
        ]
        status = subprocess.call(
            list(map(str, wrapped)),
            stdout=output,
            stderr=errors,
            cwd=ROOT,
            env=_ENVIRONMENT | environment,
            preexec_fn=set_limit,
        )
        elapsed, peak = time.perf_counter() - start, 1024 * int(usage.read_text())
        usage.unlink()
        usage.parent.rmdir()
        output.seek(0)
        errors.seek(0)
        if status:
            print(f"(status {status}: {errors.read().strip()[-300:]})", file=sys.stderr)
            return None
        return Finished(elapsed, peak, output.read())


def peer(job: str, *arguments: object, seconds: int = 300) -> Any:
    """What `module.function` of `benchmarks.peers` returns, within 8 GB; or None."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "job"
        path.write_bytes(pickle.dumps(arguments))
        done = child([PEERS / "python", "-m", "benchmarks.peers", job, path], seconds, 8 * 10**9)
        return done and pickle.loads(path.read_bytes())


def bnlearn(job: str, *arguments: object) -> tuple[float, list[str]]:
    """The seconds that a job of `peers/bnlearn.R` takes, and the lines of its answer."""
    done = child([PEERS / "Rscript", ROOT / "benchmarks/peers/bnlearn.R", job, *arguments])
    assert done is not None
    seconds, *answer = done.output.splitlines()
    return float(seconds), answer
