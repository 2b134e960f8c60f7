"""`recall`: search the vault. Gives `.hits`, and `.text`, a list of them with links."""

from typing import Any

import msgspec

from hive_aeon.workflows.step import Context, Effects, Result
from hive_brain.core.text import hanging
from hive_brain.hive import Hive
from hive_brain.notes.inline import wikilink
from hive_brain.recall.operations import recall
from hive_brain.recall.requests import RecallRequest


class Arguments(RecallRequest, frozen=True, kw_only=True):
    q: str = msgspec.field(name="query")


def run(context: Context, arguments: Arguments) -> Result:
    # A report that quoted its own last edition would change on every run.
    hits = recall(context.hive, arguments, without=context.own_notes()).hits
    lines = [f"- {wikilink(hit.path, hit.title)}: {hanging(hit.excerpt)}" for hit in hits]
    values = {"hits": msgspec.to_builtins(hits), "text": "\n".join(lines)}
    return Result(f"{len(hits)} found", values)


def effects(_hive: Hive, typed: dict[str, Any]) -> Effects:
    return Effects(reads=(f"notes on {typed['query']!r}",))
