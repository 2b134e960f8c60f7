"""One firing of a hook, and what its conversation has been told, so that nothing is said twice."""

import json
import math
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from hive_brain.core.database import AMONG
from hive_brain.hive import Hive
from hive_brain.hooks.requests import HookEvent
from hive_brain.vault.files import digest_of

T = TypeVar("T")

_KEPT_SECONDS = 7 * 86_400

# A hook that is registered twice fires again within this time, even with no daemon.
REPEAT_SECONDS = 10


def fingerprint(*parts: object) -> str:
    """A hash of these values, to be stored in their place."""
    return digest_of(ascii(parts).encode())


class Told:
    """The record of what one conversation has been told.

    Only fingerprints are stored, never a prompt or a line of code.
    """

    def __init__(self, hive: Hive, conversation: str) -> None:
        self.conversation = conversation
        self._db = hive.hook_state

    def take_new(
        self, items: Iterable[T], key: Callable[[T], object], *, within: float = math.inf
    ) -> list[T]:
        """Mark items as told, and return those that were not told in the last `within` seconds.

        Of two callers, only one gets each.
        """
        if not (keyed := {fingerprint(key(item)): item for item in items}):
            return []
        claim = "INSERT INTO told VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET at = ?3 WHERE at < ?"
        with self._db.transaction() as connection:
            now = time.time()
            connection.execute("DELETE FROM told WHERE at < ?", (now - _KEPT_SECONDS,))
            return [
                item
                for mark, item in keyed.items()
                if connection.execute(claim, (self.conversation, mark, now, now - within)).rowcount
            ]

    def is_new(self, *key: object, within: float = math.inf) -> bool:
        """Mark one key as told, and return whether it was new."""
        return bool(self.take_new([key], lambda same: same, within=within))

    def has_had_all(self, items: Iterable[T], key: Callable[[T], object]) -> bool:
        """Whether every item has been told. Marks nothing."""
        told = set(
            self._db.column("SELECT item FROM told WHERE conversation = ?", self.conversation)
        )
        return all(fingerprint(key(item)) in told for item in items)

    def among(self, *keys: str) -> set[str]:
        """Those of these keys that `is_new` has marked."""
        marks = {fingerprint((key,)): key for key in keys}
        sql = f"SELECT item FROM told WHERE conversation = ? AND item {AMONG}"
        return {marks[it] for it in self._db.column(sql, self.conversation, json.dumps([*marks]))}

    def forget_all_but(self, *key: object) -> None:
        """Clear the record of what was told, but for one key."""
        sql = "DELETE FROM told WHERE conversation = ? AND item != ?"
        self._db.execute(sql, self.conversation, fingerprint(key))


class HookCall:
    """One firing of a hook: its event, what was told before, and the jobs for after the reply."""

    def __init__(self, hive: Hive, event: HookEvent) -> None:
        self.hive = hive
        self.event = event
        self.told = Told(hive, event.conversation or f"{event.agent} {event.cwd}")
        # The notes of the answer pack in the reply.
        self.cited: tuple[str, ...] = ()
        self.later_jobs: list[Callable[[], object]] = []

    def afterwards(self, job: Callable[..., object], *arguments: object, **named: object) -> None:
        """Call `job` with the hive and these, once the reply is made."""
        self.later_jobs.append(partial(job, self.hive, *arguments, **named))

    def is_first_firing(self) -> bool:
        """Whether this event is new, rather than a repeat from a hook that is registered twice.

        The agent's name is not compared, since the two may differ in it.
        """
        event = self.event
        key = (event.event, event.prompt, event.edits, event.transcript)
        return self.told.is_new(*key, within=REPEAT_SECONDS)


def paragraphs(*texts: str) -> str:
    """Join the texts that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, texts))
