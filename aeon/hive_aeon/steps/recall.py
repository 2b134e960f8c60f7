"""`recall`: search the vault. Gives `.hits`, and `.text`, a list of them with links."""

import msgspec

from hive_aeon.steps.kind import Result
from hive_brain.hive import Hive
from hive_brain.notes.inline import wikilink
from hive_brain.recall.requests import RecallRequest
from hive_brain.recall.service import recall


class Arguments(RecallRequest, frozen=True, kw_only=True):
    q: str = msgspec.field(name="query")


def run(hive: Hive, arguments: Arguments, _act: str) -> Result:
    hits = recall(hive, arguments).hits
    lines = [f"- {wikilink(hit.path, hit.title)}: {' '.join(hit.excerpt.split())}" for hit in hits]
    values = {"hits": msgspec.to_builtins(hits), "text": "\n".join(lines)}
    return Result(f"{len(hits)} found", values)
