"""`remember`: write a typed memory. Gives `.id`, `.path`, `.outcome` and `.conflicts`."""

from typing import Any

import msgspec

from hive_aeon.workflows.step import Context, Effects, Result
from hive_brain.hive import Hive
from hive_brain.index.memory.links import link_to
from hive_brain.memory.remember import remember
from hive_brain.memory.requests import RememberRequest

Arguments = RememberRequest


def run(context: Context, arguments: Arguments) -> Result:
    arguments.source = arguments.source or link_to(context.workflow_path)
    reply = remember(context.hive, arguments, context.act)
    return Result(f"{reply.outcome} {reply.path}", msgspec.structs.asdict(reply))


def effects(_hive: Hive, typed: dict[str, Any]) -> Effects:
    return Effects(writes=(f"a memory of type {typed['type']}",))
