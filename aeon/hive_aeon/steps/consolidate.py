"""`consolidate`: propose tidying the memories, or with `apply` do it."""

from typing import Any

import msgspec

from hive_aeon.workflows.step import Context, Effects, Result, may_be_on
from hive_brain.hive import Hive
from hive_brain.memory.consolidate import ConsolidateRequest, consolidate

Arguments = ConsolidateRequest


def run(context: Context, arguments: Arguments) -> Result:
    reply = consolidate(context.hive, arguments, context.act)
    counts = f"{len(reply.merges)} to merge, {len(reply.archives)} to archive"
    detail = f"{'applied' if reply.applied else 'proposed'}: {counts}"
    return Result(detail, msgspec.structs.asdict(reply))


def effects(_hive: Hive, typed: dict[str, Any]) -> Effects:
    writes = ("the status of duplicate and stale memories",) if may_be_on(typed, "apply") else ()
    return Effects(reads=("every memory",), writes=writes)
