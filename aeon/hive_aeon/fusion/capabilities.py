"""For each thing that a task asks for, the part that fits it best, within a token budget."""

import os
from collections.abc import Sequence
from textwrap import shorten
from typing import Annotated

from msgspec import Meta, Struct

from hive_aeon.fusion.parts.index import all_parts
from hive_aeon.fusion.parts.part import Part, PartKind
from hive_aeon.lookup.matching import TaskText, intents_of, rank, telling_words
from hive_aeon.runs.dry_run import gates_of, missing_inputs, preview
from hive_aeon.steps import KINDS
from hive_aeon.workflows.library import find_workflow
from hive_brain.core.errors import HiveError, ModelUnavailableError
from hive_brain.core.fields import FilePath
from hive_brain.core.secrets import mask_new_lines
from hive_brain.hive import Hive
from hive_brain.language.tokens import estimate_tokens
from hive_brain.recall.requests import MAX_BUDGET

# Shares of an intent that a part must cover to be chosen, and to be worth a mention.
_FITS, _IS_NEAR = 0.4, 0.25
_ALTERNATIVES = 3
_SUMMARY_CHARACTERS = 160


class CapabilitiesRequest(Struct, forbid_unknown_fields=True):
    task: TaskText
    budget: Annotated[int, Meta(ge=50, le=MAX_BUDGET)] = 600
    # The caller's working folder. With it, the project and the agents' settings are searched too.
    cwd: FilePath | None = None


class Option(Struct):
    kind: PartKind
    name: str
    summary: str
    invoke: str
    path: str | None


class Intent(Struct):
    intent: str
    chosen: Option | None
    alternatives: list[Option]
    # Names only.
    credentials: list[str]
    gates: list[str]
    missing: list[str]


class Capabilities(Struct):
    text: str
    tokens: int
    intents: list[Intent]
    # How many intents did not fit in the budget.
    left_out: int


def capabilities(hive: Hive, request: CapabilitiesRequest) -> Capabilities:
    """The skills, workflows, commands, routes, MCP tools, agents and docs that fit a task."""
    parts = all_parts(hive, request.cwd)
    intents = [_intent(hive, text, parts) for text in intents_of(request.task)]
    kept = list(intents)
    while (tokens := estimate_tokens(text := _text(kept, len(intents)))) > request.budget:
        _shorten(kept)
    return Capabilities(text, tokens, kept, len(intents) - len(kept))


def best_parts(hive: Hive, intent: str, parts: Sequence[Part]) -> tuple[Part | None, list[Part]]:
    """The part that fits an intent, if one does, and the next best."""
    wanted = telling_words(intent)
    matches = rank(wanted, [part.terms for part in parts], _related(hive, list(wanted.values())))
    near = [parts[m.position] for m in matches[: _ALTERNATIVES + 1] if m.score >= _IS_NEAR]
    if matches and matches[0].score >= _FITS:
        return near[0], near[1:]
    return None, near[:_ALTERNATIVES]


def _related(hive: Hive, words: list[str]) -> dict[str, dict[str, float]]:
    """Terms of like meaning, when the daemon has its embedding model."""
    try:
        vectors = hive.vectors.stores if hive.vectors else None
        return vectors.thesaurus.related(words) if vectors else {}
    except ModelUnavailableError:
        return {}


def _intent(hive: Hive, text: str, parts: list[Part]) -> Intent:
    part, others = best_parts(hive, text, parts)
    alternatives = list(map(_option, others))
    if not part:
        fix = "nothing fits; `hive-brain assimilate` looks for code to build on"
        return Intent(text, None, alternatives, [], [], [fix])
    gates, missing = (
        _review_workflow(hive, part.name) if part.kind == "workflow" else ([*part.gates], [])
    )
    missing += [f"{name} is not set" for name in part.credentials if not os.environ.get(name)]
    credentials = [*part.credentials, *part.supplied]
    return Intent(text, _option(part), alternatives, credentials, gates, missing)


def _option(part: Part) -> Option:
    summary = shorten(mask_new_lines(part.summary)[0], _SUMMARY_CHARACTERS, placeholder="…")
    return Option(part.kind, part.name, summary, part.invoke, part.path)


def _shorten(intents: list[Intent]) -> None:
    """Drop the least needed thing. A part is never shown without its gates."""
    fullest = max(reversed(intents), key=lambda intent: len(intent.alternatives))
    if fullest.alternatives:
        fullest.alternatives.pop()
    elif described := [i.chosen for i in intents if i.chosen and i.chosen.summary]:
        described[-1].summary = ""
    else:
        intents.pop()


def _text(intents: list[Intent], asked: int) -> str:
    lines = []
    for number, intent in enumerate(intents, 1):
        chosen = intent.chosen
        rows = {
            "use": [" - ".join(filter(None, [_label(chosen), chosen.summary]))] if chosen else [],
            "invoke": [chosen.invoke] if chosen else [],
            "credentials": intent.credentials,
            "gates": intent.gates,
            "missing": intent.missing,
            "alternatives": list(map(_label, intent.alternatives)),
        }
        lines.append(f"{number}. {intent.intent}")
        lines += [f"   {name}: {'; '.join(items)}" for name, items in rows.items() if items]
    if asked > len(intents):
        lines.append(f"{asked - len(intents)} more did not fit; raise the budget.")
    return "\n".join(lines)


def _label(option: Option) -> str:
    return f"{option.kind} {option.name}"


def _review_workflow(hive: Hive, name: str) -> tuple[list[str], list[str]]:
    """A workflow's side effects and gates, and what it lacks to run."""
    try:
        shown = preview(hive, find_workflow(hive, KINDS, name))
    except HiveError as error:
        return [], [str(error)]
    writes = [f"writes {what}" for step in shown.steps for what in step.writes]
    return gates_of(shown) + writes, missing_inputs(shown)
