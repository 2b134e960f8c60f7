"""Gathers every part, and makes those of the vault and of hive-brain itself."""

import shlex
import threading
from functools import cache

import msgspec
from cachetools import LRUCache, cached

from hive_aeon.fusion.parts.agents import agent_parts
from hive_aeon.fusion.parts.docs import doc_parts
from hive_aeon.fusion.parts.part import Part, credential_names, skill_part
from hive_aeon.routes import ROUTES
from hive_aeon.skills.install import shipped_skills
from hive_aeon.skills.library import read_skill, stored_skills
from hive_aeon.workflows.library import describe_workflows
from hive_brain.core.commands import COMMANDS
from hive_brain.core.routes import Route
from hive_brain.hive import Hive
from hive_brain.index.catalog import Catalog, Stored
from hive_brain.service.operations import Operation

_TITLES_PER_AGENT = 20


def all_parts(hive: Hive, cwd: str | None) -> list[Part]:
    """Every part, once. Those of the project and the user's agents are found only with `cwd`."""
    found = [
        *vault_parts(hive),
        *builtin_parts(),
        *doc_parts(hive.settings.sources.docs),
        *(agent_parts(cwd) if cwd else []),
    ]
    # An installed skill is a copy of one that came earlier.
    unique: dict[tuple[str, str], Part] = {}
    for part in found:
        unique.setdefault((part.kind, part.name), part)
    return list(unique.values())


def vault_parts(hive: Hive) -> list[Part]:
    """The vault's workflows and skills, and the agents that have written memories."""
    hive.wait_until_current()
    return hive.stores.memo(
        "parts", lambda: [*workflow_parts(hive), *_skills(hive), *_authors(hive.catalog)]
    )


def workflow_parts(hive: Hive) -> list[Part]:
    return [
        Part("workflow", w.name, w.summary, w.invoke, w.path, credential_names(w.source))
        for w in describe_workflows(hive.catalog)
    ]


@cache
def builtin_parts() -> list[Part]:
    """The skills, commands and API routes that come with hive-brain."""
    return [
        *(skill_part(read_skill(file), str(file)) for file in shipped_skills()),
        *(_command(name, *about) for group in COMMANDS.values() for name, about in group.items()),
        *map(_route, ROUTES),
    ]


def _skills(hive: Hive) -> list[Part]:
    return list(map(_skill, stored_skills(hive.catalog)))


# Any edit in the vault ends the memo, but most skills are then still as they were.
@cached(LRUCache(8192), key=lambda stored: (stored.id, stored.digest), lock=threading.Lock())
def _skill(stored: Stored) -> Part:
    return skill_part(stored.note, stored.note.path)


def _authors(catalog: Catalog) -> list[Part]:
    parts = []
    for name, notes in catalog.memories_by(".agent").items():
        sample = catalog.notes(notes[:_TITLES_PER_AGENT])
        invoke = f"hive-brain recall QUERY --where {shlex.quote(f'agent={name}')}"
        titles = " ".join(stored.note.title for stored in sample)
        summary = "An agent that has written memories here."
        parts.append(Part("agent", name, summary, invoke, keywords=titles))
    return parts


def _command(name: str, summary: str, arguments: str, effect: str) -> Part:
    invoke = f"hive-brain {name} {arguments}".strip()
    return Part("command", name, summary, invoke, gates=(effect,) if effect else ())


def _route(route: Route) -> Part:
    operation = Operation.at(route)
    name = f"{route.method} {route.path}"
    needed = [f.encode_name for f in msgspec.structs.fields(operation.request_type) if f.required]
    fields = f" with {', '.join(needed)}" if needed else ""
    return Part(
        "route",
        name,
        operation.summary,
        f"{name}{fields}; `hive-brain status` gives the address and the token's file",
        gates=() if route.method == "GET" else ("may change the vault or its state",),
        keywords="HTTP API",
    )
