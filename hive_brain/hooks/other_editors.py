"""Who has lately edited which file: on this machine, and through the synced vault on others.

Each machine writes only its own note, so sync has nothing to merge.
"""

import getpass
import os
import re
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from hive_brain.hive import Hive
from hive_brain.hooks.call import fingerprint
from hive_brain.projects.names import project_of, repository_root
from hive_brain.vault.exclusions import PRESENCE_FOLDER
from hive_brain.vault.files import UnreadableError, read_file

WINDOW_SECONDS = 600

_MOST_PUBLISHED = 200
_NOTE = (
    "The files that this machine's agents edited last. hive-brain rewrites this note.\n\n"
    "```json\n[{}]\n```\n"
)
_LISTED = re.compile(rb"```json(.*)```", re.DOTALL)
_NOT_IN_A_NAME = re.compile(r"[^\w.@-]+")


class Touch(Struct, frozen=True):
    """A conversation's latest edit of a file."""

    # Empty for a file outside any repository, which is known only to this machine.
    project: str
    path: str
    conversation: str
    agent: str
    at: float
    # Set for a touch that came through the vault.
    person: str = ""

    def who(self) -> str:
        """The editor's name for a warning, cut to one word: anyone with the vault can choose it."""
        agent, person = (_NOT_IN_A_NAME.sub("-", name)[:40] for name in (self.agent, self.person))
        return f"{agent} ({person})" if person else f"{agent} (another conversation)"


def shared_name(hive: Hive, file: str) -> tuple[str, str]:
    """A project and a path that are the same in every clone and worktree."""
    file = os.path.realpath(file)
    if root := repository_root(os.path.dirname(file)):
        return project_of(root) or os.path.basename(root), os.path.relpath(file, root)
    if file.startswith(f"{hive.dirs.vault}/"):
        return "the vault", os.path.relpath(file, hive.dirs.vault)
    return "", file


def touches_by_others(hive: Hive, name: tuple[str, str], conversation: str) -> list[Touch]:
    """Other conversations' recent edits to a file, latest first."""
    now, own = time.time(), fingerprint(conversation)
    rows = hive.hook_state.rows("SELECT * FROM touches WHERE project = ? AND path = ?", *name)
    touches = [Touch(*row) for row in rows]
    touches += [
        touch
        for touch in _touches_on_other_machines(hive, now)
        if (touch.project, touch.path) == name
    ]
    # Another machine's clock may be ahead.
    recent = [t for t in touches if t.conversation != own and abs(now - t.at) < WINDOW_SECONDS]
    return sorted(recent, key=lambda touch: -touch.at)


def record_touch(hive: Hive, name: tuple[str, str], conversation: str, agent: str) -> None:
    """Record that a conversation has just edited a file."""
    now = time.time()
    with hive.hook_state.transaction() as connection:
        connection.execute("DELETE FROM touches WHERE at < ?", (now - WINDOW_SECONDS,))
        touch = (*name, fingerprint(conversation), agent, now)
        connection.execute("REPLACE INTO touches VALUES (?, ?, ?, ?, ?)", touch)


def write_presence_note(hive: Hive) -> None:
    """Rewrite this machine's note. It is no act of anybody's, so undo does not see it."""
    sql = "SELECT * FROM touches WHERE project != '' ORDER BY at DESC LIMIT ?"
    person = f"{getpass.getuser()}@{socket.gethostname()}"
    touches = [
        # To the next half minute, so that a burst of edits is one write for sync to carry.
        Touch(project, path, conversation, agent, at // 30 * 30 + 30, person)
        for project, path, conversation, agent, at in hive.hook_state.rows(sql, _MOST_PUBLISHED)
    ]
    if not touches:
        return
    text = _NOTE.format(",\n".join(sorted(msgspec.json.encode(t).decode() for t in touches)))
    path = f"{PRESENCE_FOLDER}/{_own_note(hive)}"
    hive.writer.save(path, hive.writer.read(path), text, None)


def _own_note(hive: Hive) -> str:
    return f"Machine {hive.machine_id}.md"


def _touches_on_other_machines(hive: Hive, now: float) -> Iterator[Touch]:
    own = _own_note(hive)
    for note in Path(hive.dirs.vault, PRESENCE_FOLDER).glob("*.md"):
        # Sync may have brought half a note, or just taken one away.
        with suppress(OSError, UnreadableError, ValueError, RecursionError):
            if note.name != own and note.lstat().st_mtime > now - WINDOW_SECONDS:
                listed = _LISTED.search(read_file(str(note.parent), note.name).data)
                yield from msgspec.json.decode(listed[1], type=list[Touch]) if listed else ()
