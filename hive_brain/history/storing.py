"""Reads transcripts from their bookmarks on, and stores the conversations in them.

A file's turns and its bookmark are stored in one transaction, and reading a record twice changes
nothing. So this may be cut short anywhere.
"""

import os
import time
from collections import deque
from collections.abc import Collection, Iterator

import msgspec
from msgspec.structs import replace

from hive_brain.agents.transcripts.reader import Origin, Talk, stem_of
from hive_brain.conversations.checkouts import Checkouts, visits_to
from hive_brain.conversations.model import Conversation, Sighting
from hive_brain.conversations.store import HistoryStore
from hive_brain.core.settings import Settings
from hive_brain.history import memory_files
from hive_brain.history.consent import Bounds
from hive_brain.history.keeping import Keeper
from hive_brain.history.scan import NO_BOOKMARK, Unread, noting_unreadable
from hive_brain.history.summary import title_of
from hive_brain.history.turns import Reading
from hive_brain.memory.purge.history import PurgedPhrases
from hive_brain.vault.problem import Problem

# An agent's database holds all its conversations, and only so many are in memory at once.
_MOST_OPEN = 50


class Batch:
    """Stores some files. `known_before` are the conversations from before this import."""

    def __init__(
        self,
        history: HistoryStore,
        settings: Settings,
        bounds: Bounds,
        known_before: Collection[str],
    ) -> None:
        self._history = history
        self._bounds = bounds
        self._known_before = known_before
        self._checkouts = Checkouts(history)
        self._keeper = Keeper(settings, PurgedPhrases(history))
        self._problems: list[Problem] = []

    def read(self, files: list[Unread]) -> list[Problem]:
        """Store what is new in these files, and give those that could not be read."""
        for file in files:
            self._read(file)
        return self._problems

    def _read(self, file: Unread) -> None:
        agent = file.transcript.agent
        readings: dict[str, Reading] = {}
        times: dict[str, float] = {}
        written = min(file.modified, time.time())
        for events, origin in self._records(file):
            id = origin.conversation or stem_of(file.transcript.path)
            # A time that is missing or yet to come gives way to the one before, or the file's.
            if origin.at and 0 < origin.at <= time.time():
                times[id] = origin.at
            if id not in readings:
                if len(readings) >= _MOST_OPEN:
                    self._save(readings.pop(next(iter(readings))), file)
                sighting = replace(self._history.sighting(id) or Sighting(id), agent=agent)
                readings[id] = Reading(self._history, self._keeper, sighting)
            readings[id].add(events, origin, times.get(id, written))
        for reading in readings.values():
            self._save(reading, file)

    def _records(self, file: Unread) -> Iterator[tuple[list[Talk], Origin]]:
        """The talk in a file from its bookmark on. If all of it is read, the bookmark moves."""
        path, name = file.transcript.path, os.fsencode(file.transcript.path)
        saved = (self._history.bookmark(name) or NO_BOOKMARK)[1]
        is_read = False
        with noting_unreadable(path, self._problems):
            if file.transcript.is_memory_file:
                yield memory_files.read_memory_file(path, self._checkouts.folders())
            else:
                reader = msgspec.json.decode(saved, type=file.transcript.reader)
                for record in reader.records(path, None):
                    if reader.learns_from_calls:
                        deque(reader.calls(record), 0)
                    if events := list(reader.talk(record)):
                        yield events, reader.origin(record)
                saved = msgspec.json.encode(reader)
            is_read = True
        if is_read:
            self._history.save_bookmark(name, (file.signature, saved))

    def _save(self, reading: Reading, file: Unread) -> None:
        sighting, history = reading.sighting, self._history
        losers = reading.leave_out_copies(file.modified, self._known_before)
        stored = history.get(sighting.id)
        if sighting.fate == "forgotten":
            history.forget(sighting.id, reading.changed.values())
        elif stored or reading.turns or sighting.has_private_part or sighting.is_fork:
            self._place(reading)
            if self._bounds.forbids(sighting) if stored else not self._bounds.asks_for(sighting):
                sighting.fate = "left out"
            if sighting.has_private_part or sighting.is_fork or sighting.fate == "left out":
                sighting.title = ""
            history.save_sighting(sighting)
            if sighting.fate == "left out":
                return
            self._store(reading, stored, file.transcript.is_memory_file)
        for id, is_fork in losers.items():
            loser = history.sighting(id) or Sighting(id)
            if is_fork:
                history.save_sighting(loser := replace(loser, title="", is_fork=True))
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
            cwd = sighting.folder or reading.cwd.replace("\0", "")
            checkout = self._checkouts.locate(cwd, reading.remote, branch, started)
            sighting.folder = sighting.folder or checkout.folder
            sighting.project = checkout.project
        sighting.visits |= visits_to(reading.folders(), sighting.folder)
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
