"""Records what `disconnect` cannot tell from the files: which we made, and what was there empty."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from hive_brain.core.dirs import VaultDirs, home
from hive_brain.core.errors import HiveError
from hive_brain.location.find import forwarded
from hive_brain.projects.files import text_at
from hive_brain.vault.files import digest_of
from hive_cli.connect.disk import write

# In our server's entry, whether that is JSON or TOML.
_VAULT_FLAG = re.compile(r'"mcp",\s*"--vault",\s*("(?:[^"\\]|\\.)*")')


class _Remainder(Struct):
    """What stripping our part takes that was there before, such as an empty `"hooks": {}`."""

    digest: str
    # Ranges of lines in the stripped text, and what stood in their place.
    lines: list[tuple[int, int, list[str]]]


class Receipts(Struct):
    """The contents of connections.json."""

    # Files and folders.
    made: set[str] = set()
    remainders: dict[str, _Remainder] = {}

    @classmethod
    def load(cls) -> Self:
        try:
            return msgspec.json.decode(_file().read_bytes(), type=cls)
        except FileNotFoundError:
            return cls()
        except msgspec.DecodeError as error:
            raise HiveError(f"{_file()} is damaged ({error}); delete it") from error

    def save(self) -> None:
        if self.made or self.remainders:
            write(_file(), msgspec.json.encode(self, order="sorted"))
        else:
            _file().unlink(missing_ok=True)

    def note_new(self, paths: Iterable[Path]) -> None:
        """Records the files and folders that are about to be made."""
        lineage = (path for new in paths for path in (new, *new.parents))
        self.made |= {str(path) for path in lineage if not os.path.lexists(path)}

    def note_original(self, file: Path, original: str | None, stripped: str) -> None:
        """Records how the file's original text differs from ours with our part stripped."""
        self.remainders.pop(str(file), None)
        if original is not None:
            ours, theirs = stripped.splitlines(True), original.splitlines(True)
            steps = SequenceMatcher(None, ours, theirs).get_opcodes()
            lines = [(i, j, theirs[k:m]) for step, i, j, k, m in steps if step != "equal"]
            self.remainders[str(file)] = _Remainder(digest_of(stripped.encode()), lines)

    def original(self, file: Path, stripped: str) -> str | None:
        """The file as it would be had we never touched it; None if it would not be there."""
        remainder = self.remainders.get(str(file))
        if not remainder:
            return stripped if stripped.strip("{} \t\r\n") else None
        lines = stripped.splitlines(True)
        if remainder.digest == digest_of(stripped.encode()):
            for start, end, theirs in reversed(remainder.lines):
                lines[start:end] = theirs
        return "".join(lines)

    def remove_empty_folders(self, emptied: Iterable[Path]) -> None:
        """Removes the folders that we made, above files that are now gone."""
        for file in emptied:
            self.made.discard(str(file))
            for folder in file.parents:
                if str(folder) in self.made and folder.is_dir() and not any(folder.iterdir()):
                    folder.rmdir()
                    self.made.discard(str(folder))


def connected_vaults() -> list[str]:
    """The vaults that the settings which `connect` wrote lead to today."""
    receipts, named = Receipts.load(), set()
    for file in {*receipts.made, *receipts.remainders}:
        for quoted in _VAULT_FLAG.findall(text_at(file) or ""):
            with suppress(ValueError):
                named.add(forwarded(VaultDirs(json.loads(quoted))))
    return sorted({dirs.vault for dirs in named if os.path.isdir(dirs.vault)})


def _file() -> Path:
    return Path(home(), "connections.json")
