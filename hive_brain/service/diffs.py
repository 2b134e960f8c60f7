"""What a command or a run wrote, as diffs."""

import difflib

from msgspec import Struct

from hive_brain.core.errors import WriteRefusedError
from hive_brain.core.secrets import mask_new_lines
from hive_brain.hive import Hive
from hive_brain.service.project_writer import writer_for
from hive_brain.vault.files import digest_of


class Change(Struct):
    path: str
    written: float
    # None if someone has edited the note since: the journal keeps no copy of it.
    diff: str | None


def changes_of(hive: Hive, act: str) -> list[Change]:
    """An act's writes as diffs, oldest first. Later writes of ours are stepped back over."""
    journal, changes = hive.writer.journal, []
    for path in journal.paths_of(act):
        try:
            note = writer_for(hive, path).read(path)
        except WriteRefusedError:
            note = None
        text = note.text if note else None
        for author, written, write in journal.writes_since(act, path):
            after = text if text is not None and digest_of(text.encode()) == write.digest else None
            text = write.reverted(after) if after is not None and write.patch is not None else None
            if author == act:
                is_known = after is not None and (write.is_new or text is not None)
                changes.append(
                    Change(path, written, diff_of(path, text, after) if is_known else None)
                )
    return sorted(changes, key=lambda change: change.written)


def diff_of(path: str, old: str | None, new: str | None) -> str:
    """A unified diff, with credentials masked. None stands for no file."""
    lines = difflib.unified_diff(
        (old or "").splitlines(),
        (new or "").splitlines(),
        "/dev/null" if old is None else f"a/{path}",
        "/dev/null" if new is None else f"b/{path}",
        lineterm="",
    )
    return mask_new_lines("\n".join(lines))[0]
