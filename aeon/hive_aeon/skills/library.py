"""The skills that the vault holds, and what any skill says of itself."""

from pathlib import Path
from typing import NamedTuple

from hive_aeon.fusion.files import text_of
from hive_aeon.skills.shipped import SKILL_FILE
from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.entry import reference_key
from hive_brain.notes.model import Note
from hive_brain.notes.parse import parse_note


class About(NamedTuple):
    name: str
    description: str
    # What it was fused from. None for a skill that someone wrote.
    topic: str | None


def skill_ids(hive: Hive) -> set[int]:
    return hive.catalog.having("name", reference_key(SKILL_FILE))


def stored_skills(hive: Hive) -> list[Stored]:
    in_folders = (s for s in hive.catalog.notes(skill_ids(hive)) if "/" in s.note.path)
    return sorted(in_folders, key=lambda stored: stored.note.path)


def vault_skills(hive: Hive) -> list[Note]:
    return [stored.note for stored in stored_skills(hive)]


def read_skill(file: Path) -> Note:
    return parse_note(f"{file.parent.name}/{file.name}", text_of(file).encode())


def describe(skill: Note) -> About:
    name = skill.first("name") or skill.path.split("/")[-2]
    return About(name, skill.first("description") or skill.title, skill.first("metadata.topic"))
