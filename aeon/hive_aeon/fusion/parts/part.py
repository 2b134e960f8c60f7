"""A part, which is an entry of the context index, and what its readers share."""

import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from hive_aeon.lookup.files import stamp_of
from hive_aeon.lookup.matching import Terms, terms_for
from hive_aeon.skills.library import describe_skill
from hive_brain.notes.model import Note

PartKind = Literal["skill", "workflow", "command", "route", "mcp", "agent", "doc"]

_CREDENTIAL = re.compile(r"\b(?:[A-Z][A-Z0-9]*_)+(?:KEY|TOKEN|SECRET|PASSWORD|WEBHOOK(?:_URL)?)\b")
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_RISKY = re.compile(
    r"\b(?:push|deploy|publish|delete|destroy|drop|migrate|apply|rm|sudo|curl|ssh)\b", re.IGNORECASE
)


class Part(NamedTuple):
    """Something that an agent could use for a task, and how to invoke it."""

    kind: PartKind
    name: str
    summary: str
    invoke: str
    # Relative to the vault for a note, and absolute for any other file.
    path: str | None = None
    # Names of environment variables that it needs, and of those that its own settings fill in.
    credentials: tuple[str, ...] = ()
    supplied: tuple[str, ...] = ()
    # Side effects that someone should agree to first.
    gates: tuple[str, ...] = ()
    # More words to be found by.
    keywords: str = ""

    @property
    def terms(self) -> Terms:
        return terms_for(self.name, f"{self.summary}\n{self.keywords}")


def credential_names(text: str) -> tuple[str, ...]:
    """The names in a text that look like a credential's environment variable."""
    return tuple(dict.fromkeys(_CREDENTIAL.findall(text)))


def skill_part(note: Note, path: str) -> Part:
    skill = describe_skill(note)
    text = "\n".join(passage.text for passage in note.passages)
    risks = dict.fromkeys(map(str.lower, _RISKY.findall(" ".join(_CODE.findall(text)))))
    gates = (f"its commands include {', '.join(risks)}: ask first",) if risks else ()
    invoke = f"read and follow {path}"
    return Part(
        "skill", skill.name, skill.description, invoke, path, credential_names(text), (), gates
    )


def parts_in(file: Path, read: Callable[[Path], list[Part]]) -> list[Part]:
    """What `read` makes of a file. It is read again only when it has changed."""
    stamp = stamp_of(file)
    return _read(file, stamp, read) if any(stamp) else []


@lru_cache(maxsize=8192)
def _read(file: Path, _stamp: object, read: Callable[[Path], list[Part]]) -> list[Part]:
    return read(file)
