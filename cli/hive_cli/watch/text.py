"""Text for the screen. Nothing here reads markup, so a note's words stay words."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from hive_brain.core.text import counted, without_bidi_marks
from hive_brain.lessons.model import Lesson
from hive_cli.reports.lessons import LABELS
from hive_cli.terminal.output import styled

GOOD, BAD, WARNING = "green", "bold red", "yellow"


def plain(text: str, style: str = "") -> Text:
    """Text that is safe to draw, in one style."""
    return Text.assemble((without_bidi_marks(styled(text)), style), overflow="fold")


def one_line(text: str) -> str:
    return " ".join(text.split())


def columns(*rows: tuple[RenderableType, ...]) -> Table:
    """A grid whose last column takes the room that is left, and wraps within it."""
    table = Table.grid(padding=(0, 1), expand=True)
    for _ in rows[0][1:] if rows else ():
        table.add_column(no_wrap=True)
    table.add_column(ratio=1, overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def labelled(*rows: tuple[str, str | None]) -> Table:
    """A grid of labels and values, without the rows that have no value."""
    return columns(*((plain(label, "dim"), plain(value)) for label, value in rows if value))


def empty_state(heading: str, advice: str) -> Group:
    """What a tab shows when it has nothing to list."""
    return Group(plain(heading, "bold"), "", plain(advice, "dim"))


def lesson_details(lesson: Lesson) -> Group:
    """All that a signature covers, and where the lesson came from."""
    problem = [plain(f"! {lesson.problem}", WARNING)] if lesson.problem else []
    values = ((label, getattr(lesson, name)) for name, label in LABELS.items())
    rows = [(label, ", ".join(it) if isinstance(it, tuple) else it) for label, it in values]
    status = f"{lesson.status}, said {counted(lesson.confirmations, 'time')}"
    facts = labelled(*rows, ("Status", status), ("Id", lesson.id))
    return Group(plain(lesson.text, "bold"), *problem, facts)
