"""Takes the product's last writes back, or shows what that would change."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from hive_brain.core.errors import WriteRefusedError
from hive_brain.hive import Hive
from hive_brain.memory.edits import changing_memories
from hive_brain.service.diffs import diff_of
from hive_brain.service.project_writer import writer_for
from hive_brain.vault.journal import ALL_OR_NOTHING, PURGE, Act, Write
from hive_brain.vault.writer import Snapshot, Writer


class UndoRequest(Struct, forbid_unknown_fields=True):
    """How many of the last commands or runs."""

    count: Annotated[int, Meta(ge=1, le=1000)] = 1
    # In place of those: this run of a workflow.
    run: str | None = None
    # Give up what cannot be undone of them, so that the next `undo` reaches further back.
    skip: bool = False


class Reversal(Struct):
    path: str
    outcome: Literal["restored", "removed", "kept"]
    # Why it is kept.
    reason: str | None
    diff: str


class UndoReply(Struct):
    acts: list[str]
    notes: list[Reversal]


class _Plan:
    """Each note as it is now, and as it would be after undoing these acts."""

    def __init__(self, hive: Hive, acts: list[Act]) -> None:
        self.now: dict[str, Snapshot | None] = {}
        self.after: dict[str, Snapshot | None] = {}
        self.kept: dict[str, str] = {}
        # For each act, the paths at which it is not taken back.
        self.refused: dict[Act, list[str]] = {}
        self._hive = hive
        for act in acts:
            self._take_back(act)

    def reversals(self) -> list[Reversal]:
        found = []
        for path, now in self.now.items():
            after = self.after[path]
            if after != now:
                change = diff_of(path, now.text if now else None, after.text if after else None)
                found.append(Reversal(path, "restored" if after else "removed", None, change))
            if path in self.kept:
                found.append(Reversal(path, "kept", self.kept[path], ""))
        return found

    def _take_back(self, act: Act) -> None:
        writes, before = self._hive.writer.journal.writes_of(act), dict(self.after)
        paths = {write.path for write in writes}
        if act.what == PURGE:
            self.now["."] = self.after["."] = None
            self.kept["."] = "a purge cannot be undone"
        for write in writes:
            self._step_back(write)
        if act.what in ALL_OR_NOTHING and (blocking := paths & self.kept.keys()):
            for path in paths:
                self.after[path] = before.get(path, self.now[path])
                self.kept.setdefault(path, f"it was changed together with {min(blocking)}")
        self.refused[act] = sorted(paths & self.kept.keys())

    def _step_back(self, write: Write) -> None:
        path = write.path
        if path not in self.now:
            try:
                self.now[path] = self.after[path] = writer_for(self._hive, path).read(path)
            except WriteRefusedError as error:
                self.now[path] = self.after[path] = None
                self.kept[path] = str(error)
        if path in self.kept:
            return
        if not (note := self.after[path]) or note.digest != write.digest:
            self.kept[path] = "someone has edited, moved or deleted it since"
        elif write.is_new:
            self.after[path] = None
        elif write.patch is None:
            self.kept[path] = "the lines that were replaced held a credential or a purged memory"
        else:
            self.after[path] = Snapshot(path, write.reverted(note.text))


def diff(hive: Hive, request: UndoRequest) -> UndoReply:
    """What `undo` would revert. Changes nothing."""
    acts = _acts(hive.writer, request)
    return UndoReply([act.what for act in acts], _Plan(hive, acts).reversals())


def undo(hive: Hive, request: UndoRequest) -> UndoReply:
    """Revert the last writes. A note that someone has edited since is kept as it is."""
    with changing_memories(hive):
        acts = _acts(hive.writer, request)
        plan = _Plan(hive, acts)
        for path, now in plan.now.items():
            if now and (after := plan.after[path]) != now:
                writer_for(hive, path).put_back(now, after.text if after else None)
        # What was refused stays on top, or trying again would take back the act before it.
        for act in acts:
            hive.writer.journal.drop(act, keeping=[] if request.skip else plan.refused[act])
    return UndoReply([act.what for act in acts], plan.reversals())


def _acts(writer: Writer, request: UndoRequest) -> list[Act]:
    journal = writer.journal
    return journal.find(request.run) if request.run else journal.last_acts(request.count)
