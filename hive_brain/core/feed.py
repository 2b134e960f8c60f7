"""What has just happened, in plain words. It is kept in memory only."""

import threading
import time
from collections import deque
from typing import Literal

from msgspec import Struct

EVENTS_KEPT = 500

EventKind = Literal["agent", "denied", "context", "lesson", "memory", "note", "run"]


class Event(Struct, frozen=True):
    id: int
    # In seconds since 1970.
    at: float
    kind: EventKind
    text: str
    # The id of the lesson that it is about. The wording is left out: it may be a prompt's.
    lesson: str | None = None


class Feed:
    """The latest events of this process, safe to share between threads."""

    def __init__(self) -> None:
        self._events: deque[Event] = deque(maxlen=EVENTS_KEPT)
        self._last_id = 0
        self._lock = threading.Lock()

    def publish(self, kind: EventKind, text: str, lesson: str | None = None) -> None:
        """Add an event. The oldest is dropped when the feed is full."""
        with self._lock:
            now = time.time()
            # Microseconds, so that ids go on rising after a restart with nothing stored.
            self._last_id = max(self._last_id + 1, int(now * 1e6))
            self._events.append(Event(self._last_id, now, kind, text, lesson))

    def clear(self) -> None:
        with self._lock:
            self._events.clear()

    def after(self, event_id: int) -> list[Event]:
        """The events that came after this one, oldest first."""
        with self._lock:
            return [event for event in self._events if event.id > event_id]
