"""The memories in force as a linked markdown knowledge base, by topic and by agent."""

import re
from collections import defaultdict
from collections.abc import Iterable
from textwrap import indent
from urllib.parse import quote

from msgspec import Struct

from hive_brain.core.fields import NoFields
from hive_brain.hive import Hive
from hive_brain.index.entry import key_of
from hive_brain.index.memory.lifetimes import out_of_force
from hive_brain.memory.describe import describe, list_conflicts
from hive_brain.memory.requests import Conflict, Memory
from hive_brain.notes.model import fold
from hive_brain.vault.names import portable_name

_LABEL_MARKS = re.compile(r"[\\\[\]<>`*_]")


class Wiki(Struct):
    """Each page's text, by its path."""

    pages: dict[str, str]


def wiki(hive: Hive, request: NoFields) -> Wiki:
    """The pages of the knowledge base. Writes nothing."""
    conflicts = list_conflicts(hive, request)
    everything = hive.catalog.notes(hive.catalog.memories())
    everything.sort(key=lambda stored: (fold(stored.note.title), stored.note.path))
    retired = out_of_force(hive.stores)
    site = _Site({s.note.path: describe(hive, s) for s in everything if s.id not in retired})
    for stored in everything:
        if memory := site.by_path.get(stored.note.path):
            for topic in stored.note.tags or [memory.type or ""]:
                site.groups["topics"][topic].append(memory)
            site.groups["agents"][fold(memory.agent_id or "unattributed")].append(memory)
    return Wiki(site.pages(conflicts))


class _Site:
    """The memories in force, grouped, and the pages that are made of them."""

    def __init__(self, by_path: dict[str, Memory]) -> None:
        self.by_path = by_path
        self.groups: dict[str, dict[str, list[Memory]]] = {
            kind: defaultdict(list) for kind in ("topics", "agents")
        }
        self._by_id = {memory.id: memory for memory in by_path.values()}

    def pages(self, conflicts: list[Conflict]) -> dict[str, str]:
        index = ["# Knowledge base", "", f"{len(self.by_path)} memories in force."]
        index += ["", f"[Open conflicts](conflicts.md): {len(conflicts)}"]
        pages = {"conflicts.md": self._conflicts(conflicts)}
        filed_under = defaultdict(list)
        for kind, groups in self.groups.items():
            index += ["", f"## {kind.capitalize()}", ""]
            for name, memories in sorted(groups.items()):
                path = _path(kind, name, name)
                index.append(f"- {_link(name, path, '')} ({len(memories)})")
                entries = (f"- {self._link_to(m.id)}{_marks(m)}" for m in memories)
                pages[path] = [f"# {name}", "", *entries]
                for memory in memories:
                    filed_under[memory.id].append(_link(name, path, "../"))
        for memory in self.by_path.values():
            pages[_path("memories", memory.title, memory.id)] = self._page(
                memory, filed_under[memory.id]
            )
        return {
            path: "\n".join(lines) + "\n" for path, lines in (pages | {"index.md": index}).items()
        }

    def _page(self, memory: Memory, filed_under: list[str]) -> list[str]:
        facts = {
            "Type": memory.type,
            "Agent": memory.agent_id,
            "Source": memory.source,
            "Project": memory.project,
            "Created": memory.created,
            "Confidence": memory.confidence,
            "Confirmations": memory.confirmations or None,
            "Rests on": self._links([*memory.depends_on, *memory.missing]),
            "Supports": self._links(memory.dependents),
            "Replaces": self._links(memory.supersedes),
            "Open conflicts": "[see both sides](../conflicts.md)" if memory.conflicts else None,
            "Filed under": ", ".join(filed_under),
            "Note": memory.path,
        }
        lines = [f"# {memory.title}{_marks(memory)}", "", memory.claim, "", "## Provenance", ""]
        lines += [f"- {name}: {value}" for name, value in facts.items() if value not in (None, "")]
        for item in memory.evidence:
            label = f"Evidence from {item.source} (reliability {item.reliability:g})"
            lines.append(_item(label, item.content))
        return lines

    def _conflicts(self, conflicts: list[Conflict]) -> list[str]:
        lines = ["# Open conflicts", *([] if conflicts else ["", "None."])]
        for conflict in conflicts:
            lines += ["", f"## {conflict.id}: {conflict.reason}", ""]
            for side, claim in zip(conflict.memories, conflict.claims, strict=True):
                lines.append(_item(self._link_to(side, ""), claim))
        return lines

    def _links(self, ids: Iterable[str]) -> str:
        return ", ".join(map(self._link_to, ids))

    def _link_to(self, identifier: str, root: str = "../") -> str:
        """A link to a memory's page, or its id if it has none."""
        if not (memory := self._by_id.get(identifier)):
            return f"`{identifier}`"
        return _link(memory.title, _path("memories", memory.title, memory.id), root)


def _item(label: str, text: str) -> str:
    """A list item that quotes the text. Several lines stand below the label, each as it is."""
    return f"- {label}:\n\n{indent(text, '  ')}\n" if "\n" in text else f"- {label}: {text}"


def _marks(memory: Memory) -> str:
    return " (stale)" * memory.stale + " (disputed)" * bool(memory.conflicts)


def _path(folder: str, name: str, unique: str) -> str:
    """A page's path. A name that had to change to be portable gets a hash, so none can clash."""
    portable = portable_name(name, room=7)
    suffix = "" if portable == unique else f" {key_of(unique):016x}"[:7]
    return f"{folder}/{portable}{suffix}.md"


def _link(label: str, path: str, root: str) -> str:
    escaped = _LABEL_MARKS.sub(r"\\\g<0>", label)
    return f"[{escaped}]({root}{quote(path)})"
