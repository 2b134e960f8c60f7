"""Parts in the vault: skills, workflows, and the agents that have written memories."""

import shlex
import threading

from cachetools import LRUCache, cached

from hive_aeon.fusion.parts.part import Part, credential_names, skill_part
from hive_aeon.skills.library import stored_skills
from hive_aeon.workflows.library import workflow_notes
from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.notes.model import Note, stem_of

_TITLES_PER_AGENT = 20


def vault_parts(hive: Hive) -> list[Part]:
    hive.wait_until_current()
    return hive.stores.memo(
        "parts", lambda: [*workflow_parts(hive), *_skills(hive), *_authors(hive)]
    )


def workflow_parts(hive: Hive) -> list[Part]:
    return [_workflow(s.note) for s in hive.catalog.notes(sorted(workflow_notes(hive)))]


def _workflow(note: Note) -> Part:
    name = note.first("name") or stem_of(note.path)
    text = "\n".join(passage.text for passage in note.passages if not passage.is_properties)
    prose, _, steps = text.partition("```")
    summary = " ".join((note.first("description") or prose).split()) or name
    invoke = shlex.join(["hive-brain", "workflow", "run", name])
    return Part("workflow", name, summary, invoke, note.path, credential_names(steps))


def _skills(hive: Hive) -> list[Part]:
    return list(map(_skill, stored_skills(hive)))


# Any edit in the vault ends the memo, but most skills are then still as they were.
@cached(LRUCache(8192), key=lambda stored: (stored.id, stored.digest), lock=threading.Lock())
def _skill(stored: Stored) -> Part:
    return skill_part(stored.note, stored.note.path)


def _authors(hive: Hive) -> list[Part]:
    parts = []
    for name, notes in hive.catalog.memories_by(".agent").items():
        sample = hive.catalog.notes(notes[:_TITLES_PER_AGENT])
        invoke = f"hive-brain recall QUERY --where {shlex.quote(f'agent={name}')}"
        titles = " ".join(stored.note.title for stored in sample)
        summary = "An agent that has written memories here."
        parts.append(Part("agent", name, summary, invoke, keywords=titles))
    return parts
