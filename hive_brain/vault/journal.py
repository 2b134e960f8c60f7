"""What the product wrote, and how to take each write back."""

import time

import msgspec
from rapidfuzz.distance import Postfix, Prefix

from hive_brain.database import Database
from hive_brain.vault.files import digest_of


class Journal:
    def __init__(self, state: Database) -> None:
        self._state = state

    def record(self, act: str, path: str, before: str | None, after: str) -> None:
        """`before` is None for a new note."""
        patch = None if before is None else msgspec.json.encode(_reverse_patch(before, after))
        self._state.execute(
            "INSERT INTO writes (act, path, written, digest, reverse_patch) VALUES (?, ?, ?, ?, ?)",
            *(act, path, time.time(), digest_of(after.encode()), patch),
        )

    def paths_written(self, act_prefix: str) -> list[str]:
        sql = "SELECT DISTINCT path FROM writes WHERE substr(act, 1, length(?1)) = ?1"
        return self._state.column(sql, act_prefix)

    def is_all_ours(self, path: str, digest: str) -> bool:
        """Whether the note is as we last left it, and has never held anyone else's text."""
        sql = "SELECT digest, reverse_patch FROM writes WHERE path = ? ORDER BY id DESC"
        for written, patch in self._state.rows(sql, path):
            if written != digest:
                return False
            if patch is None:
                return True
            digest = msgspec.json.decode(patch)[0]
        return False


def _reverse_patch(before: str, after: str) -> tuple[str, int, int, str]:
    """(digest of `before`, start, end, text): `after[:start] + text + after[end:]` is `before`.

    Only the part that changed is kept, so the rest of a person's note is not copied.
    """
    start = Prefix.similarity(before, after)
    tail = Postfix.similarity(before[start:], after[start:])
    return digest_of(before.encode()), start, len(after) - tail, before[start : len(before) - tail]
