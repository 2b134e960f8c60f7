"""The built-in steps that an intent's own words ask for."""

import json
import re
import shlex
from collections.abc import Callable
from typing import Any, NamedTuple

from hive_aeon.workflows.templating import is_template
from hive_brain.core.errors import HiveError
from hive_brain.notes.model import MEMORY_TYPES

Typed = dict[str, Any]

_PERIODS = {"today": "1d", "yesterday": "2d", "week": "7d", "month": "30d"}
_PERIOD = re.compile(
    rf"(?i)\b(?:(?:last|this|past) (?=week|month))?({'|'.join(_PERIODS)})(?:'s)?\b"
)
_TYPE = re.compile(rf"(?i)\b({'|'.join(MEMORY_TYPES)})s?\b")
_NOTE_PATH = re.compile(r'"([^"]+\.md)"|(\S+\.md)\b')
_SHELL_SYNTAX = re.compile(r"[|&;<>]+|\$.*")


class Setting(NamedTuple):
    """Where in a workflow an intent stands."""

    name: str
    intent: str
    # A template for the text that the steps before it gave, if any did.
    previous: str | None
    project: str | None
    has_model: bool


def literal(text: str) -> str:
    """A goal's words must not be read as a template."""
    return f"{{{{ {json.dumps(text)} }}}}" if is_template(text) else text


def program(setting: Setting, line: str) -> Typed:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise HiveError(f"the command cannot be read ({error})") from error
    if not words or any(map(_SHELL_SYNTAX.fullmatch, words)):
        raise HiveError("a step runs one program, with no shell; put the line in a script")
    folder = {"cwd": literal(setting.project)} if setting.project else {}
    return {"run": {"command": list(map(literal, words)), **folder}}


def recipe_for(setting: Setting) -> Typed | None:
    """The step, as typed in a workflow. Raises HiveError if the step lacks something."""
    for pattern, recipe in _RECIPES:
        if found := re.search(pattern, setting.intent, re.IGNORECASE):
            return recipe(setting, found[1].strip())
    return None


def _http(setting: Setting, url: str) -> Typed:
    sends = re.match(r"(?i)post|send|notify", setting.intent)
    body = {"json": {"text": setting.previous or literal(setting.intent)}} if sends else {}
    return {"http": {"url": literal(url), **body}}


def _recall(_: Setting, subject: str) -> Typed:
    arguments = {"query": literal(" ".join(_PERIOD.sub("", subject).split()) or subject)}
    if kind := _TYPE.search(subject):
        arguments["type"] = kind[1].lower()
    if period := _PERIOD.search(subject):
        arguments["since"] = _PERIODS[period[1].lower()]
    return {"recall": arguments}


def _remember(setting: Setting, what: str) -> Typed:
    stated = re.match(r"(?i)that (.+)", what)
    content = literal(stated[1]) if stated else setting.previous or literal(what)
    kind = _TYPE.search(what)
    return {"remember": {"type": kind[1].lower() if kind else "observation", "content": content}}


def _report(setting: Setting, _: str) -> Typed:
    if not setting.previous:
        raise HiveError('no earlier step gives a text; begin the goal with "collect …"')
    named = _NOTE_PATH.search(setting.intent)
    path = literal(named[1] or named[2]) if named else f"Reports/{setting.name} {{{{ today }}}}.md"
    return {"write_note": {"path": path, "text": setting.previous}}


def _llm(setting: Setting, _: str) -> Typed:
    if not setting.has_model:
        raise HiveError("it needs a language model; name a provider in config.toml")
    return {"llm": {"prompt": f"{literal(setting.intent)}\n\n{setting.previous or ''}".strip()}}


# The first that matches is taken. Its group is what the step is about.
_RECIPES: list[tuple[str, Callable[[Setting, str], Typed]]] = [
    (r"^(?:remember|record)\b(.+)", _remember),
    (r"^(?:run|execute|call)?\s*`([^`]+)`", program),
    (r"\b(?:with|using|by running) `([^`]+)`", program),
    (r"(https?://\S+)", _http),
    (
        r"^((?:ask|wait for) (?:me|us|a person|someone|my|for approval|approval)\b.*)",
        lambda _, message: {"gate": {"message": literal(message)}},
    ),
    (
        r"^(?:fuse|write|update|make|create)\b.*?\bskill (?:about|on|for|from) (.+)",
        lambda _, topic: {"fuse_skill": {"topic": literal(topic)}},
    ),
    (r"^(consolidate|(?:tidy|merge|clean)\b.*\bmemor)", lambda *_: {"consolidate": {}}),
    (r"^(?:recall|find|search(?: for)?|collect|gather|list|look up)\b(.+)", _recall),
    (r"^answer\b(.+)", lambda _, question: {"answer": {"query": literal(question)}}),
    (r"^(?:write|save|put|file|store)\b.*(report|note|digest|summary|\.md)\b", _report),
    (r"^(summari[sz]e|draft|translate|rewrite|classify)\b", _llm),
]
