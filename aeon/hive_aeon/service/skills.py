"""The operations on skills."""

from functools import partial
from typing import Literal

from msgspec import Struct

from hive_aeon.lookup.matching import TaskText
from hive_aeon.skills.drafts import LEARNED_FROM
from hive_aeon.skills.fuse import Fused, fuse_skill, reword_with_model
from hive_aeon.skills.install import shipped_skills
from hive_aeon.skills.library import describe_skill, read_skill, vault_skills
from hive_aeon.steps import KINDS
from hive_brain.core.fields import NoFields
from hive_brain.hive import Hive
from hive_brain.llm.ask import has_model
from hive_brain.notes.model import Note
from hive_brain.vault.journal import Act

SkillOrigin = Literal["shipped", "fused", "learned", "written"]


class Skill(Struct):
    name: str
    description: str
    origin: SkillOrigin
    # Absolute for a shipped skill.
    path: str


class FuseSkillRequest(Struct, forbid_unknown_fields=True):
    topic: TaskText
    name: str | None = None
    # Whether a language model may reword the skill, if one is configured.
    model: bool = True


def list_skills(hive: Hive, request: NoFields) -> list[Skill]:
    """The skills in the vault, and those that come with hive-brain."""
    hive.wait_until_current()
    return [
        *(_skill(note, _origin(note), note.path) for note in vault_skills(hive)),
        *(_skill(read_skill(file), "shipped", str(file)) for file in shipped_skills()),
    ]


def fuse(hive: Hive, request: FuseSkillRequest) -> Fused:
    """Write or update a skill from the memories, notes and successful runs on a topic."""
    act = Act.new("skill fuse")
    wording = (
        partial(reword_with_model, hive, act.id) if request.model and has_model(hive) else None
    )
    return fuse_skill(hive, KINDS, request.topic, request.name, act, wording)


def _origin(note: Note) -> SkillOrigin:
    if note.first(f"metadata.{LEARNED_FROM}"):
        return "learned"
    return "fused" if describe_skill(note).topic else "written"


def _skill(note: Note, origin: SkillOrigin, path: str) -> Skill:
    about = describe_skill(note)
    return Skill(about.name, about.description, origin, path)
