"""Keeps the skill on a topic up to date with its sources."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from hive_aeon.skills.compose import compose, without_asides
from hive_aeon.skills.shipped import SKILL_FILE
from hive_aeon.skills.skill_file import is_untouched, metadata_of, skill_name, skill_text
from hive_aeon.skills.sources import gather
from hive_brain.core.errors import HiveError, NotFoundError, WriteRefusedError
from hive_brain.core.secrets import MASK, mask_new_lines
from hive_brain.hive import Hive
from hive_brain.vault.files import digest_of
from hive_brain.vault.journal import Act

Reword = Callable[[str], str]


class Fused(Struct):
    name: str
    path: str
    outcome: Literal["created", "updated", "unchanged"]
    sources: list[str]
    # Why a model's wording was not used.
    notice: str | None = None


def skill_path(name: str) -> str:
    return f"Skills/{skill_name(name)}/{SKILL_FILE}"


def fuse_skill(
    hive: Hive, topic: str, name: str | None, act: Act, reword: Reword | None = None
) -> Fused:
    hive.wait_until_current()
    topic = " ".join(mask_new_lines(topic)[0].replace(MASK, " ").split())
    name = skill_name(name or topic)
    path = hive.writer.resolve(skill_path(name))
    sources = without_asides(gather(hive, topic, path))
    if not (paths := list(sources.titles())):
        raise NotFoundError(
            f"no memory, note or successful run is about {topic!r}; write some, or reword the topic"
        )
    draft = compose(topic, sources)
    # A model never says the same thing twice, so it is the draft that tells whether much changed.
    metadata = {"topic": topic, "draft": digest_of("\n".join(draft).encode())}
    old = hive.writer.read(path)
    before = metadata_of(old.text) if old else {}
    is_current = before.get("draft") == metadata["draft"]
    may_improve = reword and old and "worded-by" not in before and is_untouched(old.text)
    if is_current and not may_improve:
        return Fused(name, path, "unchanged", paths)
    if old and not ("topic" in before and is_untouched(old.text)):
        raise WriteRefusedError(
            f"{path} was edited or not fused, so it is left alone; delete it to fuse anew"
        )
    instructions, notice = draft.instructions, None
    if reword:
        try:
            instructions = reword(draft.instructions)
            metadata["worded-by"] = "model"
        except HiveError as error:
            notice = f"the skill is in its sources' own words: {error}"
    text = skill_text(name, draft.description, f"{instructions}\n\n{draft.sources}\n", metadata)
    written = hive.writer.save(path, old, text, act)
    return Fused(name, written.path, written.outcome, paths, notice)
