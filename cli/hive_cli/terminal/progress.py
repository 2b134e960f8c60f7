"""Progress bars on stderr, for work that is known only by how much of it is left."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, Task, TextColumn
from rich.progress import TimeElapsedColumn as Elapsed


class Bars:
    """A group of named progress bars, drawn only on a terminal."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        self.are_shown = console.is_terminal
        self._progress = Progress(
            *(TextColumn("{task.description:<14}"), BarColumn(), MofNCompleteColumn(), Elapsed()),
            TextColumn("{task.fields[detail]}", markup=False),
            console=console,
            disable=not self.are_shown,
        )

    def __enter__(self) -> "Bars":
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.are_shown:
            self._progress.stop()

    def show(self, name: str, remaining: int, detail: str | None = None) -> None:
        """Adds or moves a bar. Its total is the most that has ever remained."""
        task = self._task(name)
        total = max(task.total or 0, remaining)
        self._progress.update(
            task.id, total=total, completed=total - remaining, detail=detail or ""
        )

    def _task(self, name: str) -> Task:
        if not any(task.description == name for task in self._progress.tasks):
            self._progress.add_task(name, total=None, detail="")
        return next(task for task in self._progress.tasks if task.description == name)
