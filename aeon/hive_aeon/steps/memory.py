"""The steps on memories: `recall`, `answer`, `remember` and `consolidate`."""

from typing import Any

import msgspec

from hive_aeon.workflows.step import Context, Effects, Kind, Result, may_be_on
from hive_brain.core.errors import UsageError
from hive_brain.core.text import hanging_indent
from hive_brain.hive import Hive
from hive_brain.index.memory.links import link_to
from hive_brain.memory.consolidate import ConsolidateRequest, consolidate
from hive_brain.memory.remember import remember
from hive_brain.memory.requests import RememberRequest
from hive_brain.notes.inline import wikilink
from hive_brain.notes.model import JOURNAL_TYPE
from hive_brain.recall.operations import answer, recall
from hive_brain.recall.requests import AnswerRequest, Question, RecallRequest


class RecallArguments(RecallRequest, frozen=True, kw_only=True):
    q: str = msgspec.field(name="query")


def _recall(context: Context, arguments: RecallArguments) -> Result:
    """Search the vault. Gives `.hits`, and `.text`, a list of them with links."""
    _refuse_history(arguments)
    # A report that quoted its own last edition would change on every run.
    hits = recall(context.hive, arguments, context.own_notes(), with_history=False).hits
    lines = [f"- {wikilink(hit.path, hit.title)}: {hanging_indent(hit.excerpt)}" for hit in hits]
    values = {"hits": msgspec.to_builtins(hits), "text": "\n".join(lines)}
    return Result(f"{len(hits)} found", values)


def _refuse_history(question: Question) -> None:
    """What a step finds may end up in the vault, where history belongs only through the journal."""
    if question.scope == "history":
        raise UsageError(
            f"a workflow cannot search history: ask the journal, with `type: {JOURNAL_TYPE}`"
        )


def _search_effects(_hive: Hive, typed: dict[str, Any]) -> Effects:
    return Effects(reads=(f"notes on {typed['query']!r}",))


class AnswerArguments(AnswerRequest, frozen=True, kw_only=True):
    q: str = msgspec.field(name="query")


def _answer(context: Context, arguments: AnswerArguments) -> Result:
    """Answer a question with cited evidence. Gives `.text`, `.found` and `.sources`."""
    _refuse_history(arguments)
    reply = answer(context.hive, arguments, with_history=False)
    values = {"text": reply.text, "found": reply.found, "sources": reply.sources}
    return Result(f"{len(reply.sources)} cited", values)


def _remember(context: Context, arguments: RememberRequest) -> Result:
    """Write a typed memory. Gives `.id`, `.path`, `.outcome` and `.conflicts`."""
    arguments.source = arguments.source or link_to(context.workflow_path)
    reply = remember(context.hive, arguments, context.act)
    return Result(f"{reply.outcome} {reply.path}", msgspec.structs.asdict(reply))


def _remember_effects(_hive: Hive, typed: dict[str, Any]) -> Effects:
    return Effects(writes=(f"a memory of type {typed['type']}",))


def _consolidate(context: Context, arguments: ConsolidateRequest) -> Result:
    """Propose tidying the memories, or with `apply` do it."""
    reply = consolidate(context.hive, arguments, context.act)
    counts = f"{len(reply.merges)} to merge, {len(reply.archives)} to archive"
    detail = f"{'applied' if reply.applied else 'proposed'}: {counts}"
    return Result(detail, msgspec.structs.asdict(reply))


def _consolidate_effects(_hive: Hive, typed: dict[str, Any]) -> Effects:
    writes = ("the status of duplicate and stale memories",) if may_be_on(typed, "apply") else ()
    return Effects(reads=("every memory",), writes=writes)


RECALL = Kind(RecallArguments, _recall, _search_effects, "query", roles={})
ANSWER = Kind(AnswerArguments, _answer, _search_effects, "query", roles={})
REMEMBER = Kind(RememberRequest, _remember, _remember_effects)
CONSOLIDATE = Kind(ConsolidateRequest, _consolidate, _consolidate_effects)
