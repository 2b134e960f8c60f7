"""An agent's writes outside the vault, made with a note's care and kept in the same journal."""

import os

from hive_brain.core.errors import WriteRefusedError
from hive_brain.hive import Hive
from hive_brain.vault.files import UnreadableError, read_file
from hive_brain.vault.writer import Snapshot, Writer


class ProjectWriter(Writer):
    """Writes files outside the vault. Its paths are absolute, and may name any text file."""

    def resolve(self, path: str, *, is_unique: bool = False) -> str:
        if os.path.realpath(path) != path:
            raise WriteRefusedError(f"{path} is behind a symbolic link, so it is left alone")
        return path

    def _read(self, path: str) -> Snapshot:
        try:
            return Snapshot(path, read_text(path))
        except UnreadableError as error:
            raise WriteRefusedError(f"{path} is left alone: {error}") from error


def writer_for(hive: Hive, path: str) -> Writer:
    """The vault's writer for a relative path; for an absolute one, one that indexes nothing."""
    if not os.path.isabs(path):
        return hive.writer
    return ProjectWriter(hive.dirs, hive.state, lambda: None, lambda _paths, _parsed: None)


def read_text(path: str) -> str:
    """Read a UTF-8 file by its absolute path. Raises UnreadableError."""
    try:
        return read_file(*os.path.split(path)).data.decode()
    except UnicodeDecodeError as error:
        raise UnreadableError("not UTF-8 text") from error
