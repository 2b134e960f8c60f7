"""The SKILL.md format, and the skills that the vault holds."""

import json
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from hive_aeon.lookup.files import text_of
from hive_aeon.skills.install import SKILL_FILE
from hive_brain.core.errors import UsageError
from hive_brain.core.secrets import mask_new_lines
from hive_brain.hive import Hive
from hive_brain.index.catalog import Catalog, Stored
from hive_brain.index.entry import reference_key
from hive_brain.notes.frontmatter import split_frontmatter
from hive_brain.notes.model import Note
from hive_brain.notes.parse import parse_note
from hive_brain.vault.generated import with_fingerprint

MAX_NAME_CHARACTERS = 64
MAX_DESCRIPTION_CHARACTERS = 1024


class SkillInfo(NamedTuple):
    """What a skill's frontmatter says of it."""

    name: str
    description: str
    # What it was fused from. None for a skill that someone wrote.
    topic: str | None


def skill_ids(catalog: Catalog) -> set[int]:
    """The catalog's ids of the notes that are named SKILL.md."""
    return catalog.having("name", reference_key(SKILL_FILE))


def stored_skills(catalog: Catalog) -> list[Stored]:
    """The catalog's entries for the vault's skills, by path."""
    in_folders = (s for s in catalog.notes(skill_ids(catalog)) if "/" in s.note.path)
    return sorted(in_folders, key=lambda stored: stored.note.path)


def vault_skills(hive: Hive) -> list[Note]:
    return [stored.note for stored in stored_skills(hive.catalog)]


def read_skill(file: Path) -> Note:
    """Parse a SKILL.md that lies outside the vault."""
    return parse_note(f"{file.parent.name}/{file.name}", text_of(file).encode())


def describe_skill(skill: Note) -> SkillInfo:
    name = skill.first("name") or skill.path.split("/")[-2]
    return SkillInfo(name, skill.first("description") or skill.title, skill.first("metadata.topic"))


def skill_path(name: str) -> str:
    return f"Skills/{skill_name(name)}/{SKILL_FILE}"


def skill_name(text: str) -> str:
    """A text as a skill's name: lowercase letters and digits, joined by single hyphens."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower())
    if not words:
        raise UsageError(f"{text!r} cannot name a skill: give a name with letters or digits")
    name = "-".join(words)[:MAX_NAME_CHARACTERS].encode()[:100].decode(errors="ignore")
    return name.rstrip("-")


def skill_text(name: str, description: str, body: str, metadata: dict[str, str]) -> str:
    """A whole SKILL.md, with the fingerprint that shows whether it is edited later."""
    entries = "".join(f"  {key}: {_quoted(value)}\n" for key, value in metadata.items())
    head = (
        f"---\nname: {name}\ndescription: {_quoted(description)}\n"
        f"metadata:\n  fused-by: hive-brain\n{entries}"
    )
    # Masked here, ahead of the writer, so that the fingerprint is of what reaches the disk.
    return with_fingerprint(f"{head}---\n\n{mask_new_lines(body)[0]}")


def metadata_of(text: str) -> dict[str, str]:
    """The `metadata` entries of a SKILL.md."""
    properties = split_frontmatter(text.replace("\r\n", "\n")).properties
    return {
        key.removeprefix("metadata."): values[0]
        for key, values in properties.items()
        if key.startswith("metadata.")
    }


def _quoted(value: str) -> str:
    # Validators end the frontmatter at the first `---`, even inside a value.
    value = "".join(filter(str.isprintable, mask_new_lines(value)[0]))
    value = re.sub(r"-{3,}", "—", value)[:MAX_DESCRIPTION_CHARACTERS]
    return json.dumps(value, ensure_ascii=False)
