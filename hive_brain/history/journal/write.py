"""Writes the notes that are due, and keeps them current.

The writer's record of these notes tells which were written, and whether one is still as it was.
"""

import logging
import re
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from math import inf
from typing import NamedTuple

from msgspec import Struct

from hive_brain.conversations.model import Conversation, Turn
from hive_brain.core.background import yield_to_queries
from hive_brain.core.dates import local_day, read_period
from hive_brain.core.errors import HiveError, WriteRefusedError
from hive_brain.core.locks import Lock
from hive_brain.history.consent import history_settings, is_journal_on, journal_start
from hive_brain.history.journal.note import Memories, note_text, title_of
from hive_brain.history.journal.wording import reworded
from hive_brain.history.summary import Summary, summarize
from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.entry import facet_value
from hive_brain.llm.chat import ModelError
from hive_brain.memory.edits import path_for
from hive_brain.notes.model import JOURNAL_FOLDER, JOURNAL_TYPE
from hive_brain.projects.names import short_name
from hive_brain.vault.files import digest_of
from hive_brain.vault.journal import SUMMING_UP, Act
from hive_brain.vault.names import portable_name
from hive_brain.vault.writer import Snapshot

QUIET_SECONDS = 600
_HOOK_SECONDS = 1
# An answer that is shorter than this, and took no command, was no work.
_SHORTEST_ANSWER = 200
_MARKUP_IN_A_LINK = re.compile(r"[`%$=~{}]")

log = logging.getLogger(__name__)


class Entry(NamedTuple):
    """A write of a conversation's note by this machine."""

    conversation: str
    # The conversation's, when it was summed up.
    revision: int
    path: str

    @property
    def act(self) -> Act:
        return _act(self.conversation, self.revision)


class JournalRequest(Struct, forbid_unknown_fields=True):
    # Older conversations get a note too, back to this time.
    since: str | None = None


class JournalUpdate(Struct):
    """What was written in the journal just now."""

    written: list[str]
    # The day before which conversations get no note. None while the journal is off.
    since: str | None
    # Why a note was not written, or not worded by the model.
    notices: list[str]


def update_journal(hive: Hive, request: JournalRequest) -> JournalUpdate:
    """Write the journal notes that are due, without waiting for the daemon to."""
    if request.since:
        if not is_journal_on(hive):
            raise HiveError("the journal is off: `hive-brain history journal on` turns it on")
        journal_start(hive, moved_back_to=read_period("since", request.since)[0])
    with hive.taking_long():
        return write_journal(hive)


def write_after_end(hive: Hive, conversation: str) -> None:
    """Sum up a conversation that has just ended. With no daemon, its agent is waiting."""
    deadline = inf if hive.is_daemon else time.monotonic() + _HOOK_SECONDS
    write_journal(
        hive,
        is_over=lambda each: each.id == conversation,
        may_ask_model=hive.is_daemon,
        should_stop=lambda: time.monotonic() > deadline,
    )


def write_journal(
    hive: Hive,
    *,
    is_over: Callable[[Conversation], bool] = lambda _: False,
    may_ask_model: bool = True,
    should_stop: Callable[[], bool] = lambda: False,
) -> JournalUpdate:
    """Sum up the conversations that have changed, and since then gone quiet or are over."""
    if (start := journal_start(hive)) is None:
        return JournalUpdate([], None, [])
    author = _Author(hive, may_ask_model=may_ask_model)
    # What got no note is looked at again each hour, as a refusal may have passed.
    seen: dict[str, int] = hive.cached("journal", (start, time.time() // 3600), dict)
    with Lock(hive.dirs.file("journal-batch.lock")), hive.writer.indexing_once():
        for conversation, revision, entry in _changed(hive, start, seen):
            if should_stop():
                break
            if is_over(conversation) or abs(time.time() - conversation.ended) >= QUIET_SECONDS:
                yield_to_queries()
                author.write(conversation, revision, entry)
                seen[conversation.id] = revision
    for notice in (notices := list(dict.fromkeys(author.notices))):
        log.warning("the journal: %s", notice)
    return JournalUpdate(author.written, local_day(start), notices)


def entries(hive: Hive) -> list[Entry]:
    """All that this machine has written in the journal, oldest first."""
    rows = ((act.split(" ", 1), path) for act, path in hive.writer.journal.summed_up())
    return [Entry(id, int(revision), path) for (revision, id), path in rows]


def notes_about(hive: Hive, conversation: str) -> list[Stored]:
    """A conversation's journal notes, wherever they lie now and whichever machine wrote them."""
    catalog = hive.catalog
    about = catalog.having(".conversation", facet_value(conversation))
    return [s for s in catalog.notes(about) if s.note.first("type") == JOURNAL_TYPE]


def journal_lock(hive: Hive) -> Lock:
    """The lock that is held while a journal note is written or removed."""
    return Lock(hive.dirs.file("journal.lock"))


def _changed(
    hive: Hive, start: float, seen: dict[str, int]
) -> Iterator[tuple[Conversation, int, Entry | None]]:
    """The conversations that differ from their notes, the newest first, each with its revision."""
    if not (revisions := dict(hive.history.revisions().items() - seen.items())):
        return
    last = {entry.conversation: entry for entry in entries(hive)}
    found = filter(None, map(hive.history.get, revisions))
    for each in sorted(found, key=lambda each: -each.ended):
        entry, revision = last.get(each.id), revisions[each.id]
        if each.ended < start or each.is_memory_file or (entry and entry.revision == revision):
            seen[each.id] = revision
        else:
            yield each, revision, entry


class _Author:
    """Writes one batch of notes. A model that has failed once is not asked again in it."""

    def __init__(self, hive: Hive, *, may_ask_model: bool) -> None:
        self.written: list[str] = []
        self.notices: list[str] = []
        self._hive = hive
        self._memories = Memories(hive)
        self._asks_model = may_ask_model and history_settings(hive).journal_by_model
        self._run = uuid.uuid4().hex

    def write(self, conversation: Conversation, revision: int, entry: Entry | None) -> None:
        try:
            self._write(conversation, revision, entry)
        except HiveError as error:
            self.notices.append(str(error))

    def _write(self, conversation: Conversation, revision: int, entry: Entry | None) -> None:
        hive, id = self._hive, conversation.id
        hive.check_vault()
        hive.wait_until_current()
        old = self._unedited(entry) if entry else None
        if not old and (entry or notes_about(hive, id)):
            return
        turns = hive.history.turns(id)
        if not _did_work(summary := summarize(turns), turns):
            return
        path = old.path if old else self._new_path(conversation, summary)
        memories = self._memories.of(conversation, turns, summary)
        text = note_text(conversation, self._worded(summary, turns), memories, hive.machine_id)
        with journal_lock(hive):
            # A model takes its time, in which the person may have changed their mind.
            if hive.history.revision_of(id) == revision and is_journal_on(hive):
                written = hive.writer.save(path, old, text, _act(id, revision), is_unique=True)
                self.written += [written.path] * (written.outcome != "unchanged")

    def _unedited(self, entry: Entry) -> Snapshot | None:
        """The note, unless someone has edited, moved, locked or deleted it."""
        with suppress(WriteRefusedError):
            writer = self._hive.writer
            if (note := writer.read(entry.path)) and writer.journal.is_all_ours(*note):
                writer.check_writable(note)
                return note
        return None

    def _worded(self, summary: Summary, turns: Sequence[Turn]) -> Summary:
        if self._asks_model:
            try:
                return reworded(self._hive, summary, turns, self._run)
            except ModelError as error:
                self.notices.append(f"the model did not word it: {error}")
                self._asks_model = False
        return summary

    def _new_path(self, conversation: Conversation, summary: Summary) -> str:
        """A path that no other machine would choose, even for the same conversation."""
        named = (short_name(conversation.project), title_of(conversation, summary))
        project, title = (_MARKUP_IN_A_LINK.sub(" ", text) for text in named)
        folder = f"{JOURNAL_FOLDER}/{portable_name(project)}"
        name = f"{local_day(conversation.started)} {title}"
        ending = digest_of(f"{self._hive.machine_id} {conversation.id}".encode())
        return path_for(self._hive, folder, name, ending)


def _act(conversation: str, revision: int) -> Act:
    return Act(f"{revision} {conversation}", SUMMING_UP)


def _did_work(summary: Summary, turns: Sequence[Turn]) -> bool:
    """Whether it changed a file, or had a goal and did or found something for it."""
    answered = sum(len(turn.text) for turn in turns if turn.kind in ("reply", "plan"))
    has_acted = answered >= _SHORTEST_ANSWER or any(turn.kind == "command" for turn in turns)
    return bool(
        summary.files or (summary.goal and (has_acted or summary.decisions or summary.next_steps))
    )
