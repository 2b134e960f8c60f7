"""The context index: everything that an agent could use for a task, a module per origin."""

from hive_aeon.fusion.parts.agents import agent_parts
from hive_aeon.fusion.parts.builtin import builtin_parts
from hive_aeon.fusion.parts.docs import doc_parts
from hive_aeon.fusion.parts.part import Part
from hive_aeon.fusion.parts.vault import vault_parts
from hive_brain.hive import Hive


def all_parts(hive: Hive, cwd: str | None) -> list[Part]:
    """Without a working folder there is no caller, so the agents' own files are left out."""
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
