"""The four tabs, and what keeps them current. Every call is made off the drawing thread."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import ClassVar

import msgspec
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.message import Message
from textual.widgets import Footer, Static, TabbedContent, TabPane

from hive_brain.client import call
from hive_brain.core.daemon import find_daemon
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.core.feed import EVENTS_KEPT, Event
from hive_brain.core.routes import EVENTS, LESSONS, RULES
from hive_brain.lessons.model import Lesson, Verdict
from hive_brain.rules.pack import RulesPack
from hive_cli.watch.saves import Saves
from hive_cli.watch.signing_dialog import SigningScreen
from hive_cli.watch.tabs import (
    MOST_FILES,
    CheckedFiles,
    LessonList,
    check_files,
    render_checked,
    render_feed,
)
from hive_cli.watch.text import BAD, GOOD, WARNING, plain

_POLL_SECONDS = 0.5
_TABS = ("here", "rules", "queue", "feed")
_NO_RULES = "No rule is in force here", "A lesson becomes one when you approve it in the Queue."
_NO_LESSONS = "Nothing waits for you", "Correct an agent, or run `hive-brain lesson propose TEXT`."
_AWAY = "○ daemon away: run `hive-brain start`"


class Saved(Message):
    """Tells the app that files were saved or deleted."""

    def __init__(self, paths: list[str]) -> None:
        super().__init__()
        self.paths = paths


class WatchApp(App[None]):
    """The app that `hive-brain watch` runs."""

    TITLE = "hive-brain"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]  # noqa: RUF012
    # With priority they act before the next key is read, which may be a passphrase's first.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "decide('approved')", "approve", priority=True),
        Binding("r", "decide('rejected')", "reject", priority=True),
        Binding("l", "decide('locked')", "lock", priority=True),
        Binding("right,tab", "turn(1)", "tabs", key_display="←→", priority=True),
        Binding("left,shift+tab", "turn(-1)", show=False, priority=True),
        *(Binding(str(n), f"open({n - 1})", show=False, priority=True) for n in range(1, 5)),
        Binding("pagedown", "page(1)", show=False, priority=True),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("q,ctrl+c", "leave", "quit", key_display="q", priority=True),
    ]

    def __init__(self, dirs: VaultDirs, cwd: str) -> None:
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"  # The terminal's own colours, like the agent's pane.
        self._dirs = dirs
        self._cwd = cwd
        self._saves = Saves(
            cwd,
            on_saved=lambda paths: self.post_message(Saved(paths)),
            on_gap=lambda gap: self.call_later(self._set_fault, "saves", gap),
        )
        self._unchecked: list[str] = []
        self._checked = CheckedFiles({})
        self._lessons: dict[str, Lesson] = {}
        self._events: deque[Event] = deque(maxlen=EVENTS_KEPT)
        self._faults: dict[str, str] = {}
        self._connection = plain("connecting…", "dim")
        self._is_away = False
        # Set when something may have changed. Nothing is loaded on a timer but the events.
        self._files_due, self._lessons_due = asyncio.Event(), asyncio.Event()

    def compose(self) -> ComposeResult:
        with TabbedContent():
            with TabPane("Here", id="here"), VerticalScroll():
                yield Static(render_checked(self._checked, self._cwd), id="report")
            with TabPane("Rules", id="rules"):
                yield LessonList(
                    {"locked": "Locked", "approved": "Approved"}, _NO_RULES, "in-force"
                )
            with TabPane("Queue", id="queue"):
                yield LessonList(
                    {"pending": "Pending", "blocked": "Blocked"}, _NO_LESSONS, "waiting"
                )
            with TabPane("Feed", id="feed"), VerticalScroll():
                yield Static(render_feed((), {}), id="events")
        yield Static(self._connection, id="status")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._main = self.screen
        self._tabs = self.query_one(TabbedContent)
        for pane in self.query(TabPane):  # Or a late word of the focus would turn the tab back.
            pane.disable_messages(TabPane.Focused)
        self._saves.start()
        self.run_worker(self._follow_daemon())
        self.run_worker(self._whenever(self._files_due, self._check_files))
        self.run_worker(self._whenever(self._lessons_due, self._load_lessons))

    def on_unmount(self) -> None:
        self._saves.stop()

    def on_saved(self, message: Saved) -> None:
        self._unchecked += message.paths
        self._files_due.set()

    def on_tabbed_content_tab_activated(self, message: TabbedContent.TabActivated) -> None:
        self._focus_pane()
        # With no daemon to say what has changed, a look is the time to find out.
        if self._is_away and message.pane.id in ("rules", "queue"):
            self._lessons_due.set()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("decide", "turn", "open", "page", "leave") and len(self.screen_stack) > 1:
            return False
        return action != "decide" or self._chosen_in_queue() is not None

    def action_open(self, position: int) -> None:
        self._tabs.active = _TABS[position % len(_TABS)]
        self._focus_pane()

    def action_turn(self, step: int) -> None:
        self.action_open(_TABS.index(self._tabs.active) + step)

    def action_page(self, step: int) -> None:
        text = self._tabs.get_pane(self._tabs.active).query_one(VerticalScroll)
        text.scroll_relative(y=step * text.size.height, animate=False)

    def action_leave(self) -> None:
        self.exit()

    async def action_decide(self, verdict: Verdict) -> None:
        def afterwards(is_signed: bool | None) -> None:
            self._lessons_due.set()
            if is_signed:
                self.notify(f"{verdict.capitalize()}.", timeout=2)

        if lesson := self._chosen_in_queue():
            await self.push_screen(SigningScreen(self._dirs, lesson, verdict), afterwards)

    def _chosen_in_queue(self) -> Lesson | None:
        lists = self.screen.query("#waiting").results(LessonList)
        return next((each.chosen for each in lists if self._tabs.active == "queue"), None)

    def _focus_pane(self) -> None:
        pane = self._tabs.get_pane(self._tabs.active)
        self._main.set_focus(pane.query("OptionList, VerticalScroll").first())
        self._main.refresh_bindings()

    async def _follow_daemon(self) -> None:
        known: int | None = -1
        while True:
            after = self._events[-1].id if self._events else 0
            pid, events = await asyncio.to_thread(_poll, self._dirs, after)
            if pid != known:
                self._is_away = pid is None
                self._connection = plain("● live", GOOD) if pid else plain(_AWAY, WARNING)
                self._show_status()
            # A daemon that has just left may be starting again, and needs the index.
            has_come = pid != known and (pid or known == -1)
            if has_come or any(event.kind == "lesson" for event in events):
                self._lessons_due.set()
            if events:
                self._events += events
                self._show_feed()
            known = pid
            await asyncio.sleep(_POLL_SECONDS)

    async def _whenever(self, due: asyncio.Event, load: Callable[[], Awaitable[None]]) -> None:
        """Calls `load` each time `due` is set, and shows its failure in the status line."""
        while await due.wait():
            due.clear()
            try:
                await load()
            except Exception as error:  # The pane outlives a failed call, of whatever kind.
                self._set_fault(load.__name__, str(error))
            else:
                self._set_fault(load.__name__, "")

    async def _check_files(self) -> None:
        saved = self._unchecked[:]
        paths = list(dict.fromkeys([*saved[::-1][:MOST_FILES], *self._checked.violations]))
        self._checked = await asyncio.to_thread(check_files, self._dirs, self._cwd, paths)
        del self._unchecked[: len(saved)]
        self._main.query_one("#report", Static).update(render_checked(self._checked, self._cwd))
        self._count("here", sum(map(len, self._checked.violations.values())))

    async def _load_lessons(self) -> None:
        lessons, pack = await asyncio.to_thread(_lessons, self._dirs, self._cwd)
        self._lessons |= {lesson.id: lesson for lesson in lessons}
        more = f"{pack.left_out} more do not fit an agent's pack: see `hive-brain lesson list`."
        rules = self._main.query_one("#in-force", LessonList)
        rules.show(pack.rules, pack.problems, more if pack.left_out else "")
        self._main.query_one("#waiting", LessonList).show(lessons, [])
        self._count("rules", len(pack.rules) + pack.left_out, " !" if pack.problems else "")
        self._count("queue", sum(lesson.status in ("pending", "blocked") for lesson in lessons))
        self._focus_pane()
        self._show_feed()
        self._files_due.set()

    def _count(self, tab: str, number: int, mark: str = "") -> None:
        count = f" ({number})" if number else ""
        self._tabs.get_tab(tab).label = f"{tab.capitalize()}{count}{mark}"

    def _show_feed(self) -> None:
        feed = render_feed(reversed(self._events), self._lessons)
        self._main.query_one("#events", Static).update(feed)

    def _set_fault(self, source: str, fault: str) -> None:
        self._faults[source] = fault
        self._show_status()

    def _show_status(self) -> None:
        faults = [plain(fault, BAD) for fault in dict.fromkeys(self._faults.values()) if fault]
        self._main.query_one("#status", Static).update(
            plain("\n").join([*faults, self._connection])
        )


def _poll(dirs: VaultDirs, after: int) -> tuple[int | None, list[Event]]:
    """The daemon's process id and its news. It is looked up each time, as its port may change."""
    try:
        if daemon := find_daemon(dirs):
            events = daemon.request(EVENTS, {"after": after})
            return daemon.pid, msgspec.convert(events, list[Event])
    except (OSError, HiveError):
        pass
    return None, []


def _lessons(dirs: VaultDirs, cwd: str) -> tuple[list[Lesson], RulesPack]:
    lessons = msgspec.convert(call(dirs, LESSONS, {}), list[Lesson])
    return lessons, msgspec.convert(call(dirs, RULES, {"cwd": cwd}), RulesPack)
