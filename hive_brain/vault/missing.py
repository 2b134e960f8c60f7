"""Tells a vault that is away from one that was emptied.

An unmounted disk or a sync tool leaves an empty folder at the vault's path, but it is not the
same folder: its device or inode differs from the one that last held notes. A folder that
cannot be listed is away too.
"""

import errno
import os
from pathlib import Path

from hive_brain.core.dirs import VaultDirs


class VaultFolder:
    """The folder at the vault's path right now, beside the one that last held notes."""

    def __init__(self, dirs: VaultDirs) -> None:
        self._marker = Path(dirs.file("folder-identity"))
        self._vault = dirs.vault
        self._now = folder_identity(dirs.vault)
        try:
            self._last: str | None = self._marker.read_text()
        except FileNotFoundError:
            self._last = None

    @property
    def is_known_folder(self) -> bool:
        """Whether it is the folder that last held notes."""
        return self._now is not None and self._now == self._last

    def is_missing(self, *, has_notes: bool) -> bool:
        """Whether the vault is away. That includes going, or being swapped, while it was listed."""
        if self._now is None or self._now != folder_identity(self._vault):
            return True
        return self._last not in (None, self._now) and not has_notes

    def save(self, *, has_notes: bool) -> None:
        """Save this folder as the one that last held notes, or clear that if it has none."""
        if not has_notes:
            self._marker.unlink(missing_ok=True)
        elif self._now and self._now != self._last:
            self._marker.write_text(self._now)


def folder_identity(vault: str) -> str | None:
    """What tells this folder from another at the same path; None if none can be listed."""
    try:
        info = _enter(vault)
    except OSError:
        return None
    return f"{info.st_dev}:{info.st_ino}"


def why_unlistable(vault: str) -> str | None:
    """Why the vault cannot be listed, and the fix. None if it can be, or is not there at all."""
    try:
        _enter(vault)
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        fixes: dict[int | None, str] = {
            errno.EACCES: "check its owner and mode",
            errno.EPERM: "on macOS, allow access in System Settings, under Privacy & Security",
        }
        fix = fixes.get(error.errno, "check its disk")
        return f"the vault cannot be listed ({error.strerror}): {fix}"
    return None


def _enter(folder: str) -> os.stat_result:
    """Stat a folder, and raise OSError unless it can be listed too.

    macOS lets a program see a folder that it may not list, and a failing disk may too.
    """
    with os.scandir(folder) as entries:
        next(entries, None)
    return os.stat(f"{folder}/.")
