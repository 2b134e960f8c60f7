"""Gathers the memories on a topic and keeps their skill up to date."""

from hive_aeon.skills.compose import compose
from hive_aeon.skills.skill_file import is_untouched, skill_name, skill_text
from hive_brain.errors import NotFoundError, WriteRefusedError
from hive_brain.hive import Hive
from hive_brain.recall.service import memories_about
from hive_brain.vault.journal import Act
from hive_brain.vault.writer import Written

MAX_SOURCES = 20


def fuse_skill(hive: Hive, topic: str, name: str | None, act: Act) -> Written:
    topic = " ".join(topic.split())
    name = skill_name(name or topic)
    sources = memories_about(hive, topic, MAX_SOURCES)
    if not sources:
        raise NotFoundError(f"no typed memory is about {topic!r}; write some, or reword the topic")
    # In the order they were learned, which does not shift with the ranking.
    sources.sort(key=lambda note: (note.created or 0, note.path))
    description, body = compose(topic, sources)
    text = skill_text(name, description, body)
    path = f"Skills/{name}/SKILL.md"
    if not (old := hive.writer.read(path)):
        return hive.writer.create(path, text, act)
    if not is_untouched(old.text):
        raise WriteRefusedError(
            f"{old.path} was edited, so it is left alone; delete it to fuse anew"
        )
    return hive.writer.replace(old, text, act)
