"""Skill drafts. They are worked out from the state, so no agent finds one in the vault.

No route accepts a draft: `accept` is called only after asking a person."""

import re
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath

from msgspec import Struct

from hive_aeon.skills.install import shipped_skills
from hive_aeon.skills.library import skill_name, skill_path, skill_text
from hive_aeon.skills.procedures import VALUE, Procedure, find_procedures, naming_words, work_in
from hive_brain.core.database import Database
from hive_brain.core.errors import NotFoundError
from hive_brain.core.fields import NoFields
from hive_brain.core.secrets import MASK
from hive_brain.history.commands import commands_version, steps_by_conversation
from hive_brain.history.steps import PATH
from hive_brain.hive import Hive
from hive_brain.vault.files import digest_of
from hive_brain.vault.journal import Act

LEARNED_FROM = "learned-from"

# A person should be able to read them all. More appear as these are settled.
_MOST_DRAFTS = 10
_STEPS_IN_A_NAME = 3
_PLACEHOLDERS = {
    VALUE: "differed from one time to the next",
    PATH: "stands for a path on one machine",
    MASK: "stands for a credential: ask the person for it",
}


class Draft(Struct):
    name: str
    description: str
    steps: list[str]
    conversations: int
    # The SKILL.md that accepting it writes.
    text: str
    # What tells the procedure from others, whatever its arguments.
    shapes: tuple[str, ...]


class DraftRequest(Struct, forbid_unknown_fields=True):
    name: str


def list_drafts(hive: Hive, request: NoFields) -> list[Draft]:
    """Procedures that agents repeated with success, for a person to accept as skills."""
    names = {file.parent.name for file in shipped_skills()}
    drafts = []
    settled = hive.state.value("SELECT count(*) FROM settled_drafts")
    for procedure in _procedures(hive.state, (commands_version(hive.state), settled)):
        name = _name(procedure)
        if name in names or hive.writer.exists(skill_path(name)):
            name = skill_name(f"{name[:50]} {digest_of(str(procedure.shapes).encode())[:6]}")
        names.add(name)
        drafts.append(_draft(name, procedure))
    return drafts


def find_draft(hive: Hive, name: str) -> Draft:
    for draft in list_drafts(hive, NoFields()):
        if draft.name == name.lower():
            return draft
    raise NotFoundError(f"there is no draft {name!r}; `hive-brain skill drafts` shows them")


def dismiss(hive: Hive, request: DraftRequest) -> Draft:
    """Drop a draft for good, and those that are mostly the same."""
    _settle(hive.state, draft := find_draft(hive, request.name))
    return draft


def accept(hive: Hive, draft: Draft) -> str:
    """Write the skill as the person was shown it, and give its path. It is theirs from then on."""
    written = hive.writer.create(skill_path(draft.name), draft.text, Act.new("skill accept"))
    _settle(hive.state, draft)
    return written.path


@lru_cache(maxsize=1)
def _procedures(state: Database, _version: object) -> list[Procedure]:
    settled = (row.split("\n") for row in state.column("SELECT steps FROM settled_drafts"))
    return list(islice(find_procedures(steps_by_conversation(state), settled), _MOST_DRAFTS))


def _settle(state: Database, draft: Draft) -> None:
    """Record that a draft was accepted or dismissed, so that it is not offered again."""
    state.execute("REPLACE INTO settled_drafts VALUES (?)", "\n".join(draft.shapes))


def _name(procedure: Procedure) -> str:
    """Name a procedure after its last steps, which are what the others lead up to."""
    stems = list(dict.fromkeys(map(_verb, work_in(procedure.commands))))
    name = " ".join(stems[-_STEPS_IN_A_NAME:])
    return skill_name(name if re.search(r"[^\W_]", name) else "procedure")


def _verb(command: str) -> str:
    """A script's name, else the subcommand, else the program."""
    program, *rest = naming_words(command)
    telling = (word for word in rest if word not in ("run", "exec", "compose", "|"))
    return PurePosixPath(program if "/" in program else next(telling, program)).stem


def _draft(name: str, procedure: Procedure) -> Draft:
    commands = procedure.commands
    *first, last = (" ".join(naming_words(command)) for command in work_in(commands))
    description = (
        f"Runs {', '.join(first)} and then {last}, in the order that has worked before. "
        f"Use when a task calls for {last}."
    )
    lines = [
        f"# {name.replace('-', ' ').capitalize()}\n",
        f"These commands succeeded in this order in {procedure.conversations} conversations. "
        "Run them one at a time, and stop if one fails.\n",
        *(f"{number}. {_code(command)}" for number, command in enumerate(commands, 1)),
    ]
    used = (word for word in _PLACEHOLDERS if any(word in command for command in commands))
    lines += (f"\n`{word}` {_PLACEHOLDERS[word]}." for word in used)
    text = skill_text(name, description, "\n".join(lines) + "\n", {LEARNED_FROM: "transcripts"})
    return Draft(name, description, commands, procedure.conversations, text, procedure.shapes)


def _code(command: str) -> str:
    fence = max(re.findall("`+", command), key=len, default="") + "`"
    return f"`{command}`" if fence == "`" else f"{fence} {command} {fence}"
