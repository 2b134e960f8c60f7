"""`answer`: the cited evidence for a question. Gives `.text`, `.found` and `.sources`."""

import msgspec

from hive_aeon.workflows.step import Context, Result
from hive_brain.recall.operations import answer
from hive_brain.recall.requests import AnswerRequest


class Arguments(AnswerRequest, frozen=True, kw_only=True):
    q: str = msgspec.field(name="query")


def run(context: Context, arguments: Arguments) -> Result:
    reply = answer(context.hive, arguments)
    values = {"text": reply.text, "found": reply.found, "sources": reply.sources}
    return Result(f"{len(reply.sources)} cited", values)
