"""What the four tabs show: Here (saved files), Rules and Queue (lessons), and Feed (events)."""

import os
import time
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

import msgspec
from rich.console import Group, RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from hive_brain.client import call
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.feed import Event
from hive_brain.core.routes import CHECK_FILES, RULES
from hive_brain.core.text import counted
from hive_brain.lessons.model import Lesson
from hive_brain.lessons.patterns import project_path
from hive_brain.projects.files import by_repository
from hive_brain.rules.checks import Checked, Violation
from hive_brain.rules.pack import RulesPack
from hive_brain.vault.files import UnreadableError, read_file
from hive_cli.watch.text import (
    BAD,
    GOOD,
    WARNING,
    columns,
    empty_state,
    labelled,
    lesson_details,
    one_line,
    plain,
)

MOST_FILES = 200
_MOST_LINES = 50

_MOST_EVENTS = 150
_LESSON_CHARACTERS = 100
_STYLES = {"denied": BAD, "lesson": "yellow", "memory": "green", "run": "cyan", "context": "dim"}


class CheckedFiles(NamedTuple):
    """What the Here tab shows."""

    # By file, the last saved first. Of the others, only those that break a rule.
    violations: dict[str, list[Violation]]
    # The rules that cover the first file.
    covering: RulesPack | None = None
    saved_at: float = 0


def check_files(dirs: VaultDirs, cwd: str, paths: list[str]) -> CheckedFiles:
    """Checks saved files against the rules. `paths` has the last saved first."""
    found: dict[str, list[Violation]] = {}
    times = {path: at for path in paths[:MOST_FILES] if (at := _saved_at(path)) is not None}
    if not times:
        return CheckedFiles({})
    for root, files in by_repository(times).items():
        reply = call(dirs, CHECK_FILES, {"cwd": root or cwd, "files": files})
        violations = msgspec.convert(reply, Checked).violations
        for path in files:
            name = project_path(cwd, path)
            found[path] = [each for each in violations if each.path == name]
    last = next(iter(times))
    pack = call(dirs, RULES, {"cwd": next(iter(by_repository([last]))) or cwd, "file": last})
    shown = {path: found[path] for path in times if found[path] or path == last}
    return CheckedFiles(shown, msgspec.convert(pack, RulesPack), times[last])


def render_checked(checked: CheckedFiles, cwd: str) -> RenderableType:
    """Draws the Here tab."""
    if not checked.covering:
        advice = f"When you or an agent save one in {cwd}, the rules that it breaks show here."
        return empty_state("No file saved yet", advice)
    (last, violations), *earlier = checked.violations.items()
    when = time.strftime("  saved %H:%M:%S", time.localtime(checked.saved_at))
    parts: list[RenderableType] = [plain(os.path.relpath(last, cwd), "bold") + plain(when, "dim")]
    parts += _outcome(violations, checked.covering)
    parts += _covering(checked.covering)
    room = _MOST_LINES
    for path, violations in earlier:
        parts += ["", plain(os.path.relpath(path, cwd), "bold") + plain("  saved earlier", "dim")]
        parts += _violations(violations, max(room, 0))
        room -= len(violations)
    return Group(*parts)


def _outcome(violations: list[Violation], covering: RulesPack) -> Iterator[RenderableType]:
    if violations:
        yield from _violations(violations, _MOST_LINES)
    elif covering.left_out or any(rule.pattern for rule in covering.rules):
        yield plain("✓ Clean: no violations", GOOD)
    else:
        yield plain("✓ No violations: no rule here has a pattern to check", GOOD)


def _violations(violations: list[Violation], most: int) -> Iterator[RenderableType]:
    more = f", the first {most} shown" if len(violations) > most > 0 else ""
    yield plain(f"✗ {counted(len(violations), 'violation')}{more}", BAD)
    for each in violations[:most]:
        yield ""
        yield columns((plain(f"line {each.line}", WARNING), plain(each.found)))
        rule = ("  Locked" if each.is_locked else "  Rule  ", one_line(each.rule))
        yield labelled(rule, ("  Owner", each.owner), ("  Fix", each.fix))


def _covering(pack: RulesPack) -> Iterator[RenderableType]:
    count = len(pack.rules) + pack.left_out
    yield ""
    yield plain(f"{counted(count, 'rule')} for this file" if count else "No rule covers it.", "dim")
    yield columns(*((plain("•", "dim"), plain(one_line(it.text))) for it in pack.rules[:10]))
    if count > 10:
        yield plain("  `hive-brain rules --file PATH` lists more.", "dim")


def _saved_at(path: str) -> float | None:
    """When the file was last changed. None if it is gone, or is not text."""
    try:
        return read_file(*os.path.split(path)).modified
    except UnreadableError:
        return None


class LessonList(Vertical):
    """The Rules or the Queue tab: a list of lessons, and all about the one that is chosen."""

    def __init__(self, headings: dict[str, str], empty: tuple[str, str], id: str) -> None:
        """`headings` has the statuses that are listed, in order."""
        super().__init__(id=id)
        self._headings = headings
        self._empty = empty_state(*empty)
        self._lessons: dict[str, Lesson] = {}

    def compose(self) -> ComposeResult:
        yield Static(plain("Loading…", "dim"), classes="notice")
        with Container(classes="split"):
            yield OptionList(compact=True)
            with VerticalScroll(can_focus=False):
                yield Static(classes="details")

    @property
    def chosen(self) -> Lesson | None:
        option = self.query_one(OptionList).highlighted_option
        return self._lessons.get(option.id or "") if option else None

    def show(self, lessons: list[Lesson], alarms: list[str], remark: str = "") -> None:
        """Replaces the list, under any alarms and a remark."""
        options, chosen = self.query_one(OptionList), self.chosen
        position = list(self._lessons).index(chosen.id) if chosen else 0
        self._lessons = {}
        options.clear_options()
        for status, heading in self._headings.items():
            if group := {it.id: it for it in lessons if it.status == status}:
                title = Content.styled(f"{heading} ({len(group)})", "bold")
                options.add_options([Option(title, disabled=True), *map(_option, group.values())])
                self._lessons |= group
        if names := list(self._lessons):
            # The choice stays with its lesson, so that a key never meets one that slid under it.
            alike = [it for it in names if chosen and self._lessons[it].status == chosen.status]
            name = (
                chosen.id if chosen and chosen.id in names else (alike or names)[: position + 1][-1]
            )
            options.highlighted = options.get_option_index(name)
        notices: list[RenderableType] = [plain(f"! {alarm}", BAD) for alarm in alarms]
        notices += [plain(remark, "dim")] if remark else []
        notices += [] if names else [self._empty]
        self.query_one(".notice", Static).update(Group(*notices))
        self.query_one(".notice").display = bool(notices)
        self.query_one(".split").set_class(bool(names), "filled")
        self._show_details()

    def on_option_list_option_highlighted(self) -> None:
        self._show_details()
        self.query_one(VerticalScroll).scroll_home(animate=False)

    def _show_details(self) -> None:
        if lesson := self.chosen:
            self.query_one(".details", Static).update(
                Group(*_advice_if_blocked(lesson), lesson_details(lesson))
            )


def _option(lesson: Lesson) -> Option:
    mark = "!" if lesson.problem else "✗" if lesson.blocked_by else "•"
    return Option(Content(plain(f"{mark} {one_line(lesson.text)}").plain), lesson.id)


def _advice_if_blocked(lesson: Lesson) -> list[RenderableType]:
    if lesson.status != "blocked":
        return []
    locks = "".join(f" --despite {lock[-6:]}" for lock in lesson.blocked_by)
    command = f"hive-brain lesson approve {lesson.id[-6:]}{locks}"
    return [plain(f"It contradicts a locked rule. If both can hold: {command}", WARNING)]


def render_feed(newest_first: Iterable[Event], lessons: dict[str, Lesson]) -> RenderableType:
    """Draws the Feed tab. Repeats, as of a note that Obsidian saves as one types, are one line."""
    repeats = groupby(newest_first, lambda event: (event.text, event.lesson))
    rows = [_event_row(list(events), lessons) for _, events in islice(repeats, _MOST_EVENTS)]
    advice = (
        "While the daemon runs, what agents, lessons, notes and workflows do shows here. "
        "`hive-brain connect` brings your agents in."
    )
    return columns(*rows) if rows else empty_state("Nothing has happened yet", advice)


def _event_row(same: list[Event], lessons: dict[str, Lesson]) -> tuple[Text, Text]:
    event = same[0]
    text = plain(one_line(event.text), _STYLES.get(event.kind, ""))
    if lesson := lessons.get(event.lesson or ""):
        words = plain(f": {one_line(lesson.text)}")
        words.truncate(_LESSON_CHARACTERS, overflow="ellipsis")
        text += words
    if len(same) > 1:
        text += plain(f" ×{len(same)}", "dim")
    return plain(time.strftime("%H:%M:%S", time.localtime(event.at)), "dim"), text
