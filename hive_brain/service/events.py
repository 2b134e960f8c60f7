"""Tells the feed what changes in the vault, whoever made the change, and serves it."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue

from msgspec import Struct
from msgspec.structs import replace

from hive_brain.core.feed import Event
from hive_brain.core.secrets import concealed
from hive_brain.hive import Hive
from hive_brain.index.entry import key_of
from hive_brain.lessons.book import Book
from hive_brain.lessons.model import Lesson
from hive_brain.notes.model import Note

# A burst ends with a pause. One that has none is told in parts.
_QUIET_SECONDS = 0.4
_LONGEST_BURST_SECONDS = 10
_MOST_NAMED = 3
_MOST_READ = 20
_SHOWN_CHARACTERS = 300

log = logging.getLogger(__name__)


class EventsRequest(Struct, forbid_unknown_fields=True):
    # The id of the last event that the caller has.
    after: int = 0


def list_events(hive: Hive, request: EventsRequest) -> list[Event]:
    """What has happened lately in this daemon, oldest first."""
    # Masked here, where no hook waits for it.
    return [
        replace(event, text=concealed(event.text)[:_SHOWN_CHARACTERS])
        for event in hive.feed.after(request.after)
    ]


class ChangeReporter:
    """Publishes changes to notes, memories and lessons in the feed.

    Works on a thread of its own, so that indexing only hands it the paths.
    """

    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        self._changed: SimpleQueue[list[str]] = SimpleQueue()
        self._lessons: dict[str, Lesson] | None = None
        self._is_stopping = False
        self._thread = threading.Thread(target=self._run, name="change-reporter", daemon=True)

    def start(self) -> None:
        self._hive.indexer.subscribe(lambda paths, _slots: self._changed.put(paths))
        self._thread.start()

    def stop(self) -> None:
        self._is_stopping = True
        self._changed.put([])
        self._thread.join()

    def _run(self) -> None:
        self._hive.indexer.wait()
        paths: set[str] = set()
        while not self._is_stopping:
            try:
                self._tell_of_notes(paths - self._tell_of_lessons())
            except Exception:
                log.exception("changes were left out of the feed")
            paths = self._next_burst()

    def _next_burst(self) -> set[str]:
        """Wait for changes, and return their paths once they pause."""
        paths = set(self._changed.get())
        deadline = time.monotonic() + _LONGEST_BURST_SECONDS
        with suppress(Empty):
            while not self._is_stopping and time.monotonic() < deadline:
                self._hive.indexer.wait()
                paths.update(self._changed.get(timeout=_QUIET_SECONDS))
        return paths

    def _tell_of_lessons(self) -> set[str]:
        """Publish how the lessons have changed, and return the paths of all their notes.

        Those must not be named in the feed, since their names hold their words.
        """
        now = {lesson.id: lesson for lesson in Book.of(self._hive).lessons}
        before, self._lessons = now if self._lessons is None else self._lessons, now
        for name in before | now:
            for text in _lesson_news(before.get(name), now.get(name)):
                self._hive.feed.publish("lesson", text, name)
        return {lesson.path for lesson in (*before.values(), *now.values())}

    def _tell_of_notes(self, paths: set[str]) -> None:
        feed = self._hive.feed
        stored = self._hive.catalog.notes(map(key_of, paths)) if len(paths) <= _MOST_READ else []
        memories = sorted((it.note for it in stored if it.note.memory), key=lambda it: it.path)
        for note in memories:
            feed.publish("memory", _memory_news(note))
        others = sorted(paths - {note.path for note in memories})
        # The name of a note that is gone may hold what was purged.
        named = sorted(self._hive.catalog.last_digests(others[:_MOST_NAMED]))
        if len(others) == 1:
            feed.publish("note", f"{named[0]} changed" if named else "A note was removed")
        elif others:
            names = ", ".join(named + ["…"] * (len(others) > len(named)))
            feed.publish("note", f"{len(others):,} notes changed: {names}")


def _lesson_news(old: Lesson | None, new: Lesson | None) -> Iterator[str]:
    if not new:
        yield "Lesson removed"
        return
    if not old:
        yield f"Lesson proposed by {new.said_by or 'someone'}"
    elif new.confirmations > old.confirmations:
        yield f"Lesson confirmed, now said {new.confirmations} times"
    elif new.contradictions > old.contradictions:
        yield "Lesson contradicted"
    elif new.problem and new.problem != old.problem:
        yield "Lesson no longer stands as it was signed"
    elif (new.as_rule(), new.problem) != (old.as_rule(), old.problem):
        yield "Lesson edited"
    if new.status != (old.status if old else "pending"):
        yield {
            "blocked": "Lesson blocked by a locked rule",
            "pending": "Lesson waits for approval again",
        }.get(new.status, f"Lesson {new.status} by {new.decided_by or 'someone'}")


def _memory_news(note: Note) -> str:
    assert note.memory
    if note.memory.status != "active":
        return f"Memory {note.memory.status}: {note.title}"
    author = f" by {note.memory.agent}" if note.memory.agent else ""
    return f"Memory written{author}: {note.title}"
