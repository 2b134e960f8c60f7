"""Progress on stderr, for work that is known only by how much of it is left."""

import sys
import time
from functools import cached_property
from typing import TYPE_CHECKING

from hive_cli.terminal.output import tell

if TYPE_CHECKING:
    from rich.progress import Progress, Task

POLL_SECONDS = 0.2
_SECONDS_BETWEEN_LINES = 5


class Bars:
    """A group of named progress bars. With no terminal, long work gets a line now and then."""

    def __init__(self) -> None:
        self._are_drawn = sys.stderr.isatty()
        self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES

    def __enter__(self) -> "Bars":
        if self._are_drawn:
            self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._are_drawn:
            self._progress.stop()

    @property
    def is_due(self) -> bool:
        """Whether `show` would show something now."""
        return self._are_drawn or time.monotonic() >= self._next_line

    def show(self, name: str, remaining: int, detail: str | None = None) -> None:
        """Adds or moves a bar. Its total is the most that has ever remained."""
        if self._are_drawn:
            task = self._task(name)
            total = max(task.total or 0, remaining)
            self._progress.update(
                task.id, total=total, completed=total - remaining, detail=detail or ""
            )
        elif remaining and self.is_due:
            tell(f"{name}: {remaining:,} to go")
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES

    @cached_property
    def _progress(self) -> "Progress":
        from rich.console import Console  # Slow to load.
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
        from rich.progress import TimeElapsedColumn as Elapsed

        return Progress(
            *(TextColumn("{task.description:<14}"), BarColumn(), MofNCompleteColumn(), Elapsed()),
            TextColumn("{task.fields[detail]}", markup=False),
            console=Console(stderr=True),
        )

    def _task(self, name: str) -> "Task":
        if not any(task.description == name for task in self._progress.tasks):
            self._progress.add_task(name, total=None, detail="")
        return next(task for task in self._progress.tasks if task.description == name)
