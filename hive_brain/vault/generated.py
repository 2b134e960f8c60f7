"""The marks by which any machine can tell text that we generated from a person's."""

import os
import re
from pathlib import Path

from hive_brain.core.dirs import VaultDirs
from hive_brain.notes.model import stem_of
from hive_brain.vault.files import digest_of
from hive_brain.vault.names import portable_name

# Beside each installed copy of a skill: the digest that it was installed with.
RECEIPT = ".hive-brain-installed"
REGION = re.compile(r"(?s)%% hive:begin (?P<name>[\w-]+) %%(?P<text>.*?)%% hive:end (?P=name) %%")

_FINGERPRINT = re.compile(r"^  fingerprint: \"?(\w+)\"?\n", re.MULTILINE)
_PURGE_MARK = re.compile(r"%% hive:purged (?P<before>\w{8}) (?P<after>\w{8}) %%\r?\n\Z")
_MACHINE_COPY = re.compile(r" \(machine \w{8}\)(?=\.md\Z)")
_PROJECTS = "projects-with-skills"


def is_unedited_skill(skill: str) -> bool:
    """Whether a skill is as it was fused."""
    skill = skill.replace("\r\n", "\n")
    found = _FINGERPRINT.search(skill)
    return found is not None and found[1] == digest_of(_FINGERPRINT.sub("", skill, 1).encode())


def with_fingerprint(skill: str) -> str:
    """The skill with a fingerprint of its present text, as its last property."""
    skill = _FINGERPRINT.sub("", skill, 1)
    return skill.replace("\n---\n", f'\n  fingerprint: "{digest_of(skill.encode())}"\n---\n', 1)


def machine_copy_path(path: str, machine_id: str) -> str:
    """The path beside a shared note that only one machine writes."""
    folder, slash, _ = path.rpartition("/")
    ending = f" (machine {machine_id})"
    return f"{folder}{slash}{portable_name(stem_of(path), room=len(ending))}{ending}.md"


def shared_path(path: str) -> str:
    """The path of the shared note that a `machine_copy_path` stands beside."""
    return _MACHINE_COPY.sub("", path)


def with_purge_mark(before: str, after: str) -> str:
    """`after`, marked so that the machine that wrote `before` still knows the note for its own."""
    after = _PURGE_MARK.sub("", after)
    after += "" if after.endswith("\n") else "\n"
    return f"{after}%% hive:purged {digest_before_purge(before)} {_short_digest(after)} %%\n"


def digest_before_purge(text: str) -> str:
    """How the note's digest began before any purge, if nothing else has changed it since."""
    mark = _PURGE_MARK.search(text)
    is_sound = mark and mark["after"] == _short_digest(text[: mark.start()])
    return mark["before"] if mark and is_sound else _short_digest(text)


def projects_with_skills(dirs: VaultDirs) -> set[Path]:
    """The folders that skills may have been installed in."""
    file = Path(dirs.file(_PROJECTS))
    names = file.read_bytes().split(b"\0") if file.exists() else []
    return {Path(os.fsdecode(name)) for name in names if name}


def add_project_with_skills(dirs: VaultDirs, folder: Path) -> None:
    """Add a folder to `projects_with_skills`, where a purge looks."""
    if folder not in projects_with_skills(dirs):
        with open(dirs.file(_PROJECTS), "ab") as file:
            file.write(os.fsencode(folder) + b"\0")


def _short_digest(text: str) -> str:
    return digest_of(text.encode())[:8]
