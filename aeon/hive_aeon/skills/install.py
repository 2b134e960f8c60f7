"""Finds the shipped skills, and copies skills to coding agents, never over a person's edits."""

from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Literal, TypedDict

from hive_brain.agents.table import AGENT_SKILL_FOLDERS
from hive_brain.core.atomic import create_file, replace_file
from hive_brain.core.errors import HiveError
from hive_brain.vault.files import digest_of
from hive_brain.vault.generated import RECEIPT

SKILL_FILE = "SKILL.md"

InstallOutcome = Literal["created", "updated", "unchanged", "kept"]


class Installed(TypedDict):
    name: str
    path: str
    outcome: InstallOutcome


def shipped_skills() -> list[Path]:
    """The SKILL.md files that come with hive-brain."""
    return sorted(Path(str(files("hive_brain_data") / "skills")).glob(f"*/{SKILL_FILE}"))


def install(
    skills: Iterable[Path],
    base: Path,
    *,
    folders: Sequence[str] = AGENT_SKILL_FOLDERS,
    dry_run: bool,
) -> list[Installed]:
    """Copy skills into each of the folders under `base`. Of two with one name, the first wins."""
    by_name = {file.parent.name: file for file in reversed(list(skills))}
    report = []
    for name, source in sorted(by_name.items()):
        for folder in folders:
            target = base / folder / name / SKILL_FILE
            try:
                outcome = _outcome(target, data := source.read_bytes())
                if outcome in ("created", "updated") and not dry_run:
                    _put(target, data)
                    _put(target.with_name(RECEIPT), digest_of(data).encode())
            except OSError as error:
                raise HiveError(f"cannot install {target}: {error.strerror}") from error
            report.append(Installed(name=name, path=str(target), outcome=outcome))
    return report


def uninstall(target: Path, *, dry_run: bool) -> bool:
    """Remove an installed skill. False for a copy that someone has edited, which stays."""
    if (is_ours := _is_as_installed(target)) and not dry_run:
        target.unlink()
        target.with_name(RECEIPT).unlink()
    return is_ours


def _outcome(target: Path, data: bytes) -> InstallOutcome:
    if target.is_symlink() or target.parent.is_symlink():
        return "kept"
    if not target.exists():
        return "created"
    if target.read_bytes() == data:
        return "unchanged"
    return "updated" if _is_as_installed(target) else "kept"


def _is_as_installed(target: Path) -> bool:
    receipt = target.with_name(RECEIPT)
    return receipt.is_file() and receipt.read_bytes() == digest_of(target.read_bytes()).encode()


def _put(file: Path, data: bytes) -> None:
    (replace_file if file.exists() else create_file)(file, data)
