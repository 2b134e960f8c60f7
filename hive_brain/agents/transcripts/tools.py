"""Reads the arguments of tool calls, in which agents are much alike. A model wrote them."""

import re
import shlex
from collections.abc import Iterable, Iterator
from hashlib import blake2b

from hive_brain.agents.transcripts.reader import Edited, Ended, Planned, Ran, Talk, Todos

_PATH = ("file_path", "filePath", "path", "notebook_path", "target_notebook")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)", re.M)
# Where agents draft a plan. Such a file is no part of the project.
_PLAN_FILE = re.compile(
    r"/(?:\.claude|\.cursor|\.windsurf|\.?opencode|\.gemini/tmp/.+)/plans/[^/]+\.md$"
    r"|/session-state/[^/]+/plan\.md$"
)


def text_in(arguments: object, *names: str) -> str:
    """The first of these arguments that is given as text."""
    values = map(arguments.get, names) if isinstance(arguments, dict) else ()
    return next((value for value in values if value and isinstance(value, str)), "")


def ran(call: str, command: str, folder: str = "", cwd: str = "", *, is_aside: bool = False) -> Ran:
    """A command, with the folder in which it ran if that is not the conversation's `cwd`."""
    if command and folder not in ("", ".", cwd):
        command = f"cd {shlex.quote(folder)} && {command}"
    return Ran(call, command, is_aside)


def edited(call: str, arguments: object) -> Iterator[Edited | Planned]:
    """The files that a call writes: the one that it names, or those in its patch."""
    path = text_in(arguments, *_PATH)
    if _PLAN_FILE.search(path):
        yield Planned(text_in(arguments, "content", "contents", "file_text"))
    elif path:
        yield Edited(call, path)
    else:
        patch = (
            arguments
            if isinstance(arguments, str)
            else text_in(arguments, "input", "patch", "patchText")
        )
        yield from (Edited(call, path) for path in _PATCHED.findall(patch))


def finished_edits(events: Iterable[Talk]) -> Iterator[Talk]:
    """All that is kept of a subagent's talk: the files that it changed for the conversation."""
    edits: dict[str, list[Edited]] = {}
    for event in events:
        if isinstance(event, Edited):
            edits.setdefault(event.id, []).append(event)
        elif isinstance(event, Ended) and (done := edits.pop(event.id, None)) and event.is_ok:
            yield from dict.fromkeys(done)
            yield event


def todos(tasks: object) -> Iterator[Todos]:
    """A task list, without the tasks that were given up."""
    if isinstance(tasks, list):
        yield Todos(
            tuple(
                (text, status in ("completed", "done"))
                for task in tasks
                if (text := text_in(task, "content", "step", "description", "title"))
                and (status := text_in(task, "status")) != "cancelled"
            )
        )


def stopped(call: str) -> Ended:
    """The end of a call that was refused or interrupted."""
    return Ended(call, False, is_stopped=True)


def digest(text: str) -> str:
    """A key for what has no id but its text."""
    return blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()
