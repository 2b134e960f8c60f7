"""File names that work on every system a vault may be synced to, and as Obsidian links."""

import os
import re
import unicodedata
from urllib.parse import quote

from hive_brain.core.errors import WriteRefusedError
from hive_brain.notes.model import fold
from hive_brain.vault.exclusions import is_conflict_copy
from hive_brain.vault.files import is_note_name

MAX_NAME_BYTES = 120

# What Windows forbids, what breaks a wikilink, and control characters.
_UNSAFE = re.compile(r'[<>:"/\\|?*#^\[\]\x00-\x1f\x7f\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?= *(\.|$))", re.IGNORECASE)


def portable_name(title: str, *, room: int = 0) -> str:
    """One file or folder name for any text, with no extension and `room` bytes to spare."""
    name = " ".join(_UNSAFE.sub(" ", unicodedata.normalize("NFC", title)).split())
    if is_conflict_copy(name):  # Or the note would be left out of recall.
        name = " ".join(re.sub("[()_.]", " ", name).split())
    name = name.encode()[: MAX_NAME_BYTES - room].decode(errors="ignore").strip(". ")
    if device := _DEVICE.match(name):
        name = f"{device[0]}_{name[device.end() :]}"
    return name or "Untitled"


def obsidian_uri(vault: str, path: str) -> str:
    """The address that opens a note in Obsidian."""
    name = quote(vault.rpartition("/")[2], errors="replace")
    return f"obsidian://open?vault={name}&file={quote(path, '')}"


def resolve_note_path(vault: str, path: str, *, is_unique: bool = False) -> str:
    """Where `path` is or would be: what exists keeps its spelling, the rest is made portable."""
    parts = [part for part in path.split("/") if part]
    if path.startswith("/") or any(part.startswith(".") for part in parts):
        raise WriteRefusedError(f"{path!r} is outside the vault's notes: use a path like A/b.md")
    if not parts or not is_note_name(parts[-1]):
        raise WriteRefusedError(f"{path!r} is not a note: end its name with .md")
    resolved = ""
    for position, part in enumerate(parts, 1):
        is_file = position == len(parts)
        portable = f"{portable_name(part[:-3])}.md" if is_file else portable_name(part)
        if is_file and is_unique:  # Spares listing a folder of thousands of memories.
            resolved += part
        else:
            resolved += _existing(f"{vault}/{resolved}", part, portable) or portable
        if os.path.islink(f"{vault}/{resolved}"):
            raise WriteRefusedError(
                f"{resolved} is a symbolic link, which is never written through"
            )
        resolved += "" if is_file else "/"
    return resolved


def _existing(folder: str, *names: str) -> str | None:
    """The entry that one of these names would clash with on a case-insensitive disk."""
    try:
        entries = os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if names[0] in entries:
        return names[0]
    wanted = set(map(fold, names))
    return min((entry for entry in entries if fold(entry) in wanted), default=None)
