"""Progress bars on a terminal, for the tasks that turn out to take a while."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field

from abduce.runtime import progress

_QUIET_SECONDS = 0.4
_REFRESH_SECONDS = 0.1


def progress_bars() -> AbstractContextManager[None]:
    return progress.listening(_Display().task) if sys.stderr.isatty() else nullcontext()


@dataclass(eq=False)
class _Task:
    description: str
    total: float | None
    done: float = 0
    started: float = field(default_factory=time.monotonic)

    def advance(self, amount: float) -> None:
        self.done += amount


class _Display:
    """Draws from a thread of its own, which lives only while some task does."""

    def __init__(self) -> None:
        self._tasks: list[_Task] = []
        self._lock = threading.Lock()
        self._finished = threading.Event()
        self._painter = threading.Thread()

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        task = _Task(description, total)
        with self._lock:
            self._tasks.append(task)
            if len(self._tasks) == 1:
                self._finished.clear()
                self._painter = threading.Thread(target=self._paint, daemon=True)
                self._painter.start()
        try:
            yield task.advance
        finally:
            with self._lock:
                self._tasks.remove(task)
                if not self._tasks:
                    self._finished.set()
                    self._painter.join()

    def _paint(self) -> None:
        if self._finished.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        console = Console(stderr=True)
        with Live(
            console=console, auto_refresh=False, transient=True, redirect_stdout=False
        ) as live:
            while not self._finished.wait(_REFRESH_SECONDS):
                rows = Table.grid(padding=(0, 1))
                for task in list(self._tasks):
                    if (seconds := time.monotonic() - task.started) > _QUIET_SECONDS:
                        bar = ProgressBar(task.total, task.done, width=30)
                        rows.add_row(Text(task.description), bar, f"{seconds:.0f} s")
                live.update(rows, refresh=True)
