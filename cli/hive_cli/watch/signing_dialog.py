"""The dialog in which a person signs a decision."""

from asyncio import to_thread
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import Screen
from textual.widgets import Input, Label, Static

from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.lessons.model import Lesson, Verdict
from hive_cli.terminal.signing import sign_and_record, to_be_signed
from hive_cli.watch.text import BAD, lesson_details, plain

_VERBS = {"approved": "Approve", "locked": "Lock", "rejected": "Reject"}


class SigningScreen(Screen[bool]):
    """Asks for the passphrase and signs the lesson shown, whatever happens to the queue."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel")]

    def __init__(self, dirs: VaultDirs, lesson: Lesson, verdict: Verdict) -> None:
        super().__init__()
        self._dirs = dirs
        self._lesson = lesson
        self._verdict: Verdict = verdict
        self._is_signing = False

    def compose(self) -> ComposeResult:
        with Vertical() as dialog:
            dialog.border_title = f"{_VERBS[self._verdict]} this lesson?"
            dialog.border_subtitle = "enter signs · esc cancels · ↑↓ scroll"
            with VerticalScroll(can_focus=False):
                yield Static(lesson_details(self._lesson), id="signed")
            yield Static(id="outcome")
            yield Label("Your passphrase:")
            yield Input(password=True, compact=True)

    async def on_mount(self) -> None:
        """Shows the lesson as it would be signed. Keys wait until this returns."""
        try:
            self._lesson = await to_thread(to_be_signed, self._dirs, self._lesson, self._verdict)
        except HiveError as error:
            self._say(str(error), BAD)
            self.add_class("refused")
            self.query_one(Vertical).border_subtitle = "esc closes"
        self.query_one("#signed", Static).update(lesson_details(self._lesson))

    def key_up(self) -> None:
        self.query_one(VerticalScroll).scroll_up(animate=False)

    def key_down(self) -> None:
        self.query_one(VerticalScroll).scroll_down(animate=False)

    def action_cancel(self) -> None:
        if not self._is_signing:
            self.dismiss(False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value and not self._is_signing and not self.has_class("refused"):
            self._is_signing = True
            self._say("Signing…", "dim")
            self._sign(event.value)
        event.input.clear()

    @work(description="signing")  # The default description would spell out the arguments.
    async def _sign(self, passphrase: str) -> None:
        try:
            await to_thread(sign_and_record, self._dirs, [self._lesson], self._verdict, passphrase)
        except Exception as error:  # A crash would print the local variables, the passphrase too.
            self._say(str(error), BAD)
            self._is_signing = False
        else:
            self.dismiss(True)

    def _say(self, message: str, style: str) -> None:
        self.query_one("#outcome", Static).update(plain(message, style))
