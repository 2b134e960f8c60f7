"""What a state folder knows of its vault, by which it tells whether a folder is that vault.

Nothing in a vault counts as a marker, since a copy would have it too.
"""

import json
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from hive_brain.conversations.store import HISTORY_FILE
from hive_brain.core.database import read_only_rows
from hive_brain.core.dirs import LOCATION_FILE, VaultDirs, default_vault, holds_files, home
from hive_brain.core.state import STATE_FILE
from hive_brain.vault.files import FileContent, UnreadableError, digest_of, read_file

_SAMPLE = 50
_WRITES = "SELECT path, digest, max(id) FROM writes WHERE path NOT LIKE '/%' GROUP BY path"
_STARTER = "SELECT digest FROM writes WHERE what = 'init'"
_AT_FDCWD, _STATX_BTIME, _BTIME_OFFSET = -100, 0x800, 80


class Location(NamedTuple):
    """A vault's folder. A freed inode is given out again, but with another time of birth."""

    vault: str = ""
    device: int = 0
    inode: int = 0
    # In nanoseconds; 0 where the disk keeps none.
    born: int = 0

    @classmethod
    def of(cls, folder: str) -> "Location":
        info = os.stat(folder)
        return cls(folder, info.st_dev, info.st_ino, _birth_time(folder))

    def is_same_folder(self, other: "Location") -> bool:
        """Whether both are provably one folder, whatever its path."""
        return bool(self.born) and (self.inode, self.born) == (other.inode, other.born)


class StateFolder:
    """What one folder under `vaults/` knows of its vault."""

    def __init__(self, path: str, near: str = "") -> None:
        """Read the state folder at `path`.

        Format 1 kept only a hash of the vault's path; `near` is a vault beside which to look for
        it.
        """
        self.path = path
        self.name = os.path.basename(path)
        try:
            kept = json.loads(Path(path, LOCATION_FILE).read_bytes())
            # The folder that was at the same path before this one.
            self.replaced = Location(*kept.pop("replaced"))
            self.last, self.is_recorded = Location(**kept), True
        except (OSError, ValueError, KeyError, TypeError):
            self.last, self.replaced, self.is_recorded = self._format_1(near), Location(), False

    @classmethod
    def others(cls, dirs: VaultDirs) -> list["StateFolder"]:
        """The state folders of all other vaults on this machine."""
        paths = map(str, sorted(Path(home(), "vaults").glob("*")))
        return [cls(path, dirs.vault) for path in paths if path != dirs.state]

    @property
    def dirs(self) -> VaultDirs:
        return VaultDirs(self.last.vault or self.path, self.path)

    @property
    def vault_name(self) -> str:
        """What to call its vault in a message."""
        return self.last.vault or f"a folder named {self.name.rpartition('-')[0]}"

    def has_vault(self) -> bool:
        """Whether its vault is known to be where it was."""
        vault = self.last.vault
        return bool(vault) and VaultDirs(vault).state == self.path and holds_files(vault)

    def is_worth_keeping(self) -> bool:
        """Whether it holds what a person did, which cannot be rebuilt."""
        return self._has_trust() or bool(self._writes) or self._has_history()

    def has_stake_in(self, vault: str) -> bool:
        """Whether that vault would gain by this state: trust, or the undo of a note it holds."""
        notes = ((_read(vault, path), digest) for path, digest, _ in self._writes)
        return self._has_trust() or any(n and digest_of(n.data) == digest for n, digest in notes)

    def machine_id(self) -> str | None:
        return next((row[0] for row in self._rows("SELECT id FROM machine")), None)

    def is_for(self, here: Location) -> bool:
        """Whether this is provably its vault's folder: nobody can set a birth or a change time."""
        if self.last.inode != here.inode:
            return False
        notes = ((_read(here.vault, path), stamp) for path, _, stamp, _ in self._notes)
        return self.last.is_same_folder(here) or any(n and n.stamp == stamp for n, stamp in notes)

    def was_carried_to(self, here: Location) -> bool:
        """Whether all is as `mv` to another disk leaves it: nothing behind, and nothing changed."""
        old = self.last.vault
        try:
            if not old or os.path.lexists(old) or not self._notes:
                return False
            if not os.stat(os.path.dirname(old)).st_dev == self.last.device != here.device:
                return False  # Its disk is away, or this is on the same one and so a copy.
            if self.find_beside() or not _is_untouched_copy(here.vault):
                return False
        except OSError:
            return False
        return all(
            (note := _read(here.vault, path)) and (digest_of(note.data), note.modified) == (d, m)
            for path, d, _, m in self._indexed_files()
        )

    def resembles(self, here: Location) -> bool:
        """Whether the folder may be its vault. The journal helps where a daemon has emptied the
        index as the notes left."""
        starter = {digest for (digest,) in self._rows(_STARTER)}
        samples = [[r for r in rows if r[1] not in starter] for rows in (self._notes, self._writes)]
        if not any(samples) and self._has_trust():  # Then the starter notes are all there is.
            samples = [self._notes]
        for sample in samples:
            notes = ((_read(here.vault, path), digest) for path, digest, *_ in sample)
            same = sum(digest_of(note.data) == digest for note, digest in notes if note)
            if sample and 2 * same >= len(sample):
                return True
        if self.last.born or (self.last.device, self.last.inode) != (here.device, here.inode):
            return False
        return here.born <= os.stat(self.path).st_mtime_ns

    def find_beside(self) -> str | None:
        """Look for its vault under another name in the same parent folder."""
        beside = Path(self.last.vault).parent.glob("*") if self.last.vault else ()
        return next(self.proven(map(str, beside)), None)

    def proven(self, folders: Iterable[str]) -> Iterator[str]:
        """Those of the folders that are provably its vault."""
        for folder in folders:
            with suppress(OSError):
                if os.lstat(folder).st_ino == self.last.inode and self.is_for(Location.of(folder)):
                    yield folder

    def _has_history(self) -> bool:
        """Whether it holds conversations, or remembers that one was forgotten."""
        sql = "SELECT 1 FROM sightings WHERE fate != 'left out' LIMIT 1"
        return bool(read_only_rows(f"{self.path}/{HISTORY_FILE}", sql))

    def _has_trust(self) -> bool:
        """Whether it holds pinned owners or approved workflows."""
        return bool(self._rows("SELECT 1 FROM team UNION SELECT 1 FROM approvals"))

    @cached_property
    def _notes(self) -> list[Any]:
        return self._indexed_files(_SAMPLE)

    @cached_property
    def _writes(self) -> list[Any]:
        return self._rows(f"{_WRITES} ORDER BY 3 DESC LIMIT {_SAMPLE}")

    def _indexed_files(self, limit: int = -1) -> list[Any]:
        from hive_brain.index.catalog import CATALOG_FILE, peek_at_files  # Slow to load.

        return peek_at_files(f"{self.path}/index/{CATALOG_FILE}", limit)

    def _rows(self, sql: str) -> list[Any]:
        """Query its state database, which may be another vault's, and so is never migrated."""
        return read_only_rows(f"{self.path}/{STATE_FILE}", sql)

    def _format_1(self, near: str) -> Location:
        """Work out the vault's location for a state of format 1, which did not record it."""
        beside = os.path.join(os.path.dirname(near), self.name.rpartition("-")[0])
        guesses = filter(None, (near, near and beside, default_vault()))
        vault = next((guess for guess in guesses if VaultDirs(guess).state == self.path), "")
        try:
            device, inode = Path(self.path, "folder-identity").read_text().split(":")
            return Location(vault, int(device), int(inode))
        except (OSError, ValueError):
            return Location(vault)


def find_among(dirs: VaultDirs, folders: Iterable[str]) -> str | None:
    """The one of these folders that is provably the vault that was at `dirs.vault`."""
    return next(StateFolder(dirs.state, dirs.vault).proven(folders), None)


def _read(vault: str, path: str) -> FileContent | None:
    try:
        return read_file(vault, path)
    except UnreadableError:
        return None


def _is_untouched_copy(vault: str) -> bool:
    """Whether every file was last written before the first of them arrived here."""
    files = []
    for parent, folders, names in os.walk(vault):
        folders[:] = [name for name in folders if name[0] != "."]
        files += [os.lstat(f"{parent}/{name}") for name in names if name[0] != "."]
    return bool(files) and max(f.st_mtime_ns for f in files) < min(f.st_ctime_ns for f in files)


def _birth_time(folder: str) -> int:
    """When a folder was made, in nanoseconds, or 0. On Linux, Python has no call for it."""
    if seconds := getattr(os.stat(folder), "st_birthtime", 0):
        return max(int(seconds * 1e9), 0)
    import ctypes

    statx, found = getattr(ctypes.CDLL(None), "statx", None), ctypes.create_string_buffer(256)
    if not statx or statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, found):
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", found, _BTIME_OFFSET)
    return seconds * 10**9 + nanoseconds if struct.unpack_from("I", found)[0] & _STATX_BTIME else 0
