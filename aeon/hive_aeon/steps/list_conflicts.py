"""`list_conflicts`: keep a list of the open conflicts in a note, where Obsidian can see them."""

from typing import Any

from msgspec import Struct

from hive_aeon.steps.write_note import with_region
from hive_aeon.workflows.step import Context, Effects, Result
from hive_brain.hive import Hive
from hive_brain.memory.reports import REPORT_HEADER, conflict_lines
from hive_brain.vault.generated import own_copy

_REGION = "conflicts"
_MOST_LISTED = 500


class Arguments(Struct, forbid_unknown_fields=True):
    path: str


def run(context: Context, arguments: Arguments) -> Result:
    hive, path = context.hive, arguments.path
    if not (hive.machine_id in path or context.may_share()):
        path = own_copy(hive.writer.resolve(path), hive.machine_id)
    writer, lines = hive.writer, conflict_lines(hive, _MOST_LISTED)
    old = writer.read(path)
    text = with_region(old.text if old else REPORT_HEADER, _REGION, f"{lines or 'None.'}\n")
    # Not for `undo`, which is meant for the memory that set this off.
    written = writer.save(path, old, text, None)
    return Result(f"{written.outcome} {written.path}", written._asdict())


def effects(_hive: Hive, typed: dict[str, Any]) -> Effects:
    return Effects(reads=("every memory",), writes=(f"region {_REGION} of {typed['path']}",))
