"""Reads what is new in agents' transcripts into history.

A file's turns and its bookmark are stored in one transaction, and reading a record twice changes
nothing. So an import may be cut short anywhere.
"""

import os
import time
from collections import deque
from collections.abc import Collection, Iterator
from math import inf
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from hive_brain.agents.table import agent_homes
from hive_brain.agents.transcripts.find import Transcript, discover, discover_memory_files
from hive_brain.agents.transcripts.reader import Origin, Talk
from hive_brain.conversations.checkouts import Checkouts
from hive_brain.conversations.model import Conversation, Grant, Sighting
from hive_brain.core.background import yield_to_queries
from hive_brain.core.dates import read_period
from hive_brain.history import memory_files
from hive_brain.history.backlog import Backlog
from hive_brain.history.consent import Bounds
from hive_brain.history.forget import apply_limits, import_lock
from hive_brain.history.journal.write import write_journal
from hive_brain.history.keeping import Keeper
from hive_brain.history.requests import Imported, ImportRequest
from hive_brain.history.scan import UNREAD, noting_unreadable, signature_of
from hive_brain.history.turns import Reading, title_of
from hive_brain.hive import Hive
from hive_brain.memory.purge.history import PurgedPhrases
from hive_brain.vault.problem import Problem

# Each commit waits for the disk, so files share one.
_SECONDS_PER_COMMIT = 0.5
# An agent's database holds all its conversations, and only so many are in memory at once.
_MOST_OPEN = 50
# How long a hook may take to catch up, and how much of that it waits for another import.
_HOOK_SECONDS, _HOOK_PATIENCE_SECONDS = 2.0, 0.5


def import_history(hive: Hive, request: ImportRequest) -> Imported:
    """Read the conversations that agents have on this machine, and follow them from now on."""
    since = read_period("since", request.since)[0] if request.since else 0
    homes = request.home or tuple(agent_homes())
    found = _find(homes)
    with hive.taking_long(), import_lock(hive):
        consent = hive.history.consent()
        grants = tuple(dict.fromkeys((*consent.grants, Grant(since, request.project or ""))))
        homes = tuple(dict.fromkeys((*consent.homes, *homes)))
        hive.history.save_consent(replace(consent, grants=grants, homes=homes))
        done = _Import(hive).run(found)
    if not hive.is_daemon:
        write_journal(hive)
    updated = len(done.changed - done.begun)
    return Imported(len(done.begun), updated, hive.history.count(), consent.follow, done.problems)


def catch_up(
    hive: Hive, only: Collection[Transcript] | None = None, seconds: float = _HOOK_SECONDS
) -> bool:
    """Read what is new, if the person has agreed: in all transcripts, or `only` in some.

    The latest come first. Gives False if some had to wait, for lack of time or for another import.
    """
    consent, lock = hive.history.consent(), import_lock(hive)
    if not (consent.grants and consent.follow):
        apply_limits(hive)
        return True
    if not lock.acquire(_HOOK_PATIENCE_SECONDS):
        return False
    try:
        found = _find(consent.homes) if only is None else only
        done = _Import(hive, time.monotonic() + seconds).run(found)
        if only is None:
            Backlog.of(hive).problems = done.problems
        return done.is_complete
    finally:
        lock.release()


def _find(homes: Collection[str]) -> list[Transcript]:
    return [*discover(homes), *discover_memory_files(homes)]


class _File(NamedTuple):
    transcript: Transcript
    signature: str
    modified: float


class _Import:
    """One pass over transcripts, by the holder of the import lock."""

    def __init__(self, hive: Hive, deadline: float = inf) -> None:
        self.begun: set[str] = set()
        self.changed: set[str] = set()
        self.problems: list[Problem] = []
        self.is_complete = True
        self._hive = hive
        self._history = hive.history
        self._deadline = deadline
        self._bounds = Bounds(hive)
        self._checkouts = Checkouts(hive.history)
        self._keeper = Keeper(hive.settings, PurgedPhrases(hive.history))
        self._backlog = Backlog.of(hive)

    def run(self, transcripts: Collection[Transcript]) -> "_Import":
        revision = self._history.revision()
        try:
            self._read_all(transcripts)
            if wanted := [it for it in self._history.left_out() if self._bounds.asks_for(it)]:
                self._read_all(self._rewind(wanted))
            self._remove_deleted_memory_files()
            self._backlog.files = int(revision != self._history.revision())
            apply_limits(self._hive)
            if self._backlog.files:
                self._hive.index_history()
        finally:
            self._backlog.files = 0
        return self

    def _read_all(self, transcripts: Collection[Transcript]) -> None:
        # From the end. Memory files come last, as the transcripts tell which folder each is about.
        files = sorted(self._unread(transcripts), key=_urgency)
        while files and time.monotonic() < self._deadline:
            commit = min(time.monotonic() + _SECONDS_PER_COMMIT, self._deadline)
            with self._history.writing():
                while files and time.monotonic() < commit:
                    self._backlog.files = len(files)
                    yield_to_queries()
                    self._read(files.pop())
        self.is_complete &= not files

    def _unread(self, transcripts: Collection[Transcript]) -> Iterator[_File]:
        signatures = self._history.signatures()
        for transcript in transcripts:
            with noting_unreadable(transcript.path, self.problems):
                signature, modified = signature_of(transcript)
                is_read = signature in ("", signatures.get(os.fsencode(transcript.path)))
                if not is_read and modified >= self._bounds.since:
                    yield _File(transcript, signature, modified)

    def _rewind(self, wanted: list[Sighting]) -> set[Transcript]:
        """Drop the bookmarks of conversations that were left out and are asked for by now."""
        found, again = _find(self._history.consent().homes), set()
        with self._history.writing():
            for sighting in wanted:
                self._history.save_sighting(replace(sighting, fate="kept"))
                again |= {each for each in found if _may_hold(each, sighting)}
            for transcript in again:
                self._history.drop_bookmark(os.fsencode(transcript.path))
        return again

    def _read(self, file: _File) -> None:
        agent = file.transcript.agent
        readings: dict[str, Reading] = {}
        for events, origin in self._records(file):
            if (id := origin.conversation) not in readings:
                if len(readings) >= _MOST_OPEN:
                    self._save(readings.pop(next(iter(readings))), file)
                sighting = replace(self._history.sighting(id) or Sighting(id), agent=agent)
                readings[id] = Reading(self._history, self._keeper, sighting)
            readings[id].add(events, origin, origin.at or file.modified)
        for reading in readings.values():
            self._save(reading, file)

    def _records(self, file: _File) -> Iterator[tuple[list[Talk], Origin]]:
        """The talk in a file from its bookmark on. If all of it is read, the bookmark moves."""
        path, name = file.transcript.path, os.fsencode(file.transcript.path)
        saved = (self._history.bookmark(name) or UNREAD)[1]
        problems: list[Problem] = []
        with noting_unreadable(path, problems):
            if file.transcript.is_memory_file:
                yield memory_files.read_memory_file(path, self._checkouts.folders())
            else:
                reader = msgspec.json.decode(saved, type=file.transcript.reader)
                for record in reader.records(path, None):
                    deque(reader.calls(record), 0)  # A reader learns from them too.
                    if events := list(reader.talk(record)):
                        yield events, reader.origin(record)
                saved = msgspec.json.encode(reader)
            self._history.save_bookmark(name, (file.signature, saved))
        self.problems += problems

    def _save(self, reading: Reading, file: _File) -> None:
        sighting, history = reading.sighting, self._history
        losers = reading.leave_out_copies(file.modified, self.begun)
        stored = history.get(sighting.id)
        if sighting.fate == "forgotten":
            history.forget(sighting.id, reading.changed.values())
        elif stored or reading.turns or sighting.has_private_part:
            self._place(reading)
            if self._bounds.forbids(sighting) if stored else not self._bounds.asks_for(sighting):
                sighting.fate = "left out"
            if sighting.has_private_part or sighting.fate == "left out":
                sighting.title = ""
            history.save_sighting(sighting)
            if sighting.fate == "left out":
                return
            self._store(reading, stored, file.transcript.is_memory_file)
        for id in losers:
            loser = history.sighting(id) or Sighting(id)
            self._store(Reading(history, self._keeper, loser), history.get(id))

    def _place(self, reading: Reading) -> None:
        """Find the conversation's project, and the checkout from which its files are named."""
        sighting, turns = reading.sighting, reading.turns.values()
        sighting.ended = max([sighting.ended, *(turn.at for turn in turns)])
        branch = reading.branches[-1] if reading.branches else ""
        started = min((turn.at for turn in turns), default=0)
        if known := self._history.sighting(sighting.id):
            sighting.project = known.project  # It may have been merged since the read began.
        # Only a project that is named by a folder can still turn out to be another.
        if not sighting.project or os.path.isabs(sighting.project):
            cwd = sighting.folder or reading.cwd
            checkout = self._checkouts.locate(cwd, reading.remote, branch, started)
            sighting.folder = sighting.folder or checkout.folder
            sighting.project = checkout.project
        reading.number_new_turns(sighting.folder)
        files = (turn.text for turn in reading.changed.values() if turn.kind == "edit")
        sighting.project = self._checkouts.note_work(sighting.project, reading.branches, files)

    def _store(
        self, reading: Reading, stored: Conversation | None, is_memory_file: bool = False
    ) -> None:
        sighting, turns = reading.sighting, sorted(reading.turns.values(), key=lambda t: t.number)
        if not turns:
            if stored:
                self._history.remove([sighting.id])
            return
        branches = [stored.branch if stored else "", *reading.branches]
        conversation = Conversation(
            id=sighting.id,
            agent=sighting.agent,
            project=sighting.project,
            folder=sighting.folder,
            branch=branches[-1],
            title=sighting.title or title_of(turns),
            started=min(turn.at for turn in turns),
            ended=max(turn.at for turn in turns),
            is_memory_file=is_memory_file,
        )
        if conversation != stored or reading.changed or reading.dropped:
            self._history.drop_turns(sighting.id, reading.dropped)
            self._history.save([(conversation, list(reading.changed.values()))])
            (self.changed if stored else self.begun).add(sighting.id)

    def _remove_deleted_memory_files(self) -> None:
        """An agent deletes one that no longer holds. Its clean-up would take the folder too."""
        paths = (Path(os.fsdecode(n)) for n in self._history.signatures() if n.endswith(b".md"))
        for path in [path for path in paths if not path.exists() and path.parent.is_dir()]:
            with self._history.writing():
                self._history.remove([memory_files.memory_file_id(path)])
                self._history.drop_bookmark(os.fsencode(path))


def _urgency(file: _File) -> tuple[bool, float]:
    return not file.transcript.is_memory_file, file.modified


def _may_hold(transcript: Transcript, sighting: Sighting) -> bool:
    if transcript.is_memory_file:
        return memory_files.memory_file_id(transcript.path) == sighting.id
    return transcript.agent == sighting.agent and transcript.may_hold(sighting.id)
