"""The built-in steps that an intent's own words ask for."""

import json
import re
import shlex
from collections.abc import Callable
from typing import Any, NamedTuple

from hive_aeon.workflows.templating import is_template
from hive_brain.core.errors import HiveError
from hive_brain.notes.model import MEMORY_TYPES

StepFields = dict[str, Any]

_PERIODS = {"today": "1d", "yesterday": "2d", "week": "7d", "month": "30d"}
_PERIOD = re.compile(
    rf"(?i)\b(?:(?:last|this|past) (?=week|month))?({'|'.join(_PERIODS)})(?:'s)?\b"
)
_TYPE = re.compile(rf"(?i)\b({'|'.join(MEMORY_TYPES)})s?\b")
_NOTE_PATH = re.compile(r'"([^"]+\.md)"|(\S+\.md)\b')
_SHELL_SYNTAX = re.compile(r"[|&;<>]+|\$.*")


class IntentContext(NamedTuple):
    """An intent, and where it stands in the workflow that is being planned."""

    name: str
    intent: str
    # A template for the text that the steps before it gave, if any did.
    previous: str | None
    project: str | None
    has_model: bool


def literal(text: str) -> str:
    """Escape a text, so that a goal's words are not read as a template."""
    return f"{{{{ {json.dumps(text)} }}}}" if is_template(text) else text


def program_step(context: IntentContext, line: str) -> StepFields:
    """The `run` step for a command line. Raises HiveError if it needs a shell."""
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise HiveError(f"the command cannot be read ({error})") from error
    if not words or any(map(_SHELL_SYNTAX.fullmatch, words)):
        raise HiveError("a step runs one program, with no shell; put the line in a script")
    folder = {"cwd": literal(context.project)} if context.project else {}
    return {"run": {"command": list(map(literal, words)), **folder}}


def recipe_for(context: IntentContext) -> StepFields | None:
    """The step that the intent asks for, if any. Raises HiveError if it lacks something."""
    for pattern, recipe in _RECIPES:
        if found := re.search(pattern, context.intent, re.IGNORECASE):
            return recipe(context, found[1].strip())
    return None


def _http(context: IntentContext, url: str) -> StepFields:
    sends = re.match(r"(?i)post|send|notify", context.intent)
    body = {"json": {"text": context.previous or literal(context.intent)}} if sends else {}
    return {"http": {"url": literal(url), **body}}


def _recall(_: IntentContext, subject: str) -> StepFields:
    arguments = {"query": literal(" ".join(_PERIOD.sub("", subject).split()) or subject)}
    if kind := _TYPE.search(subject):
        arguments["type"] = kind[1].lower()
    if period := _PERIOD.search(subject):
        arguments["since"] = _PERIODS[period[1].lower()]
    return {"recall": arguments}


def _remember(context: IntentContext, what: str) -> StepFields:
    stated = re.match(r"(?i)that (.+)", what)
    content = literal(stated[1]) if stated else context.previous or literal(what)
    kind = _TYPE.search(what)
    return {"remember": {"type": kind[1].lower() if kind else "observation", "content": content}}


def _report(context: IntentContext, _: str) -> StepFields:
    if not context.previous:
        raise HiveError('no earlier step gives a text; begin the goal with "collect …"')
    named = _NOTE_PATH.search(context.intent)
    path = literal(named[1] or named[2]) if named else f"Reports/{context.name} {{{{ today }}}}.md"
    return {"write_note": {"path": path, "text": context.previous}}


def _llm(context: IntentContext, _: str) -> StepFields:
    if not context.has_model:
        raise HiveError("it needs a language model; name a provider in config.toml")
    return {"llm": {"prompt": f"{literal(context.intent)}\n\n{context.previous or ''}".strip()}}


# The first that matches is taken. Its group is what the step is about.
_RECIPES: list[tuple[str, Callable[[IntentContext, str], StepFields]]] = [
    (r"^(?:remember|record)\b(.+)", _remember),
    (r"^(?:run|execute|call)?\s*`([^`]+)`", program_step),
    (r"\b(?:with|using|by running) `([^`]+)`", program_step),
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
