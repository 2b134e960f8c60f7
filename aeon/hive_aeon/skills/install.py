"""Copies skills to where coding agents read them, never over a person's edits."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypedDict

from hive_aeon.skills.shipped import AGENT_SKILL_FOLDERS, SKILL_FILE
from hive_brain.errors import HiveError
from hive_brain.vault.files import digest_of
from hive_brain.vault.writer import create_file

Outcome = Literal["created", "updated", "unchanged", "kept"]

# Beside each copy: the digest that it was installed with.
_RECEIPT = ".hive-brain-installed"


class Installed(TypedDict):
    name: str
    path: str
    outcome: Outcome


def install(skills: Iterable[Path], base: Path, *, dry_run: bool) -> list[Installed]:
    """Of two skills with one name, the first is taken."""
    by_name = {file.parent.name: file for file in reversed(list(skills))}
    report = []
    for name, source in sorted(by_name.items()):
        for folder in AGENT_SKILL_FOLDERS:
            target = base / folder / name / SKILL_FILE
            try:
                outcome = _outcome(target, data := source.read_bytes())
                if outcome in ("created", "updated") and not dry_run:
                    _put(target, data)
                    _put(target.with_name(_RECEIPT), digest_of(data).encode())
            except OSError as error:
                raise HiveError(f"cannot install {target}: {error.strerror}") from error
            report.append(Installed(name=name, path=str(target), outcome=outcome))
    return report


def _outcome(target: Path, data: bytes) -> Outcome:
    if target.is_symlink() or target.parent.is_symlink():
        return "kept"
    if not target.exists():
        return "created"
    if (present := target.read_bytes()) == data:
        return "unchanged"
    receipt = target.with_name(_RECEIPT)
    is_ours = receipt.is_file() and receipt.read_bytes() == digest_of(present).encode()
    return "updated" if is_ours else "kept"


def _put(file: Path, data: bytes) -> None:
    staged = file.with_name(f".hive-{os.getpid()}.new")
    create_file(staged, data)
    staged.replace(file)
