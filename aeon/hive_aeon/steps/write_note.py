"""`write_note`: write a note of our own, or one marked region of anyone's note."""

import re
from typing import Annotated, Any

from msgspec import Meta, Struct

from hive_aeon.workflows.step import Context, Effects, Result
from hive_brain.core.errors import WriteRefusedError
from hive_brain.hive import Hive
from hive_brain.memory.reports import REPORT_HEADER, is_report
from hive_brain.notes.edit_properties import set_properties
from hive_brain.notes.model import REPORT_TYPE
from hive_brain.vault.generated import own_copy
from hive_brain.vault.writer import Snapshot

_MARK = re.compile(r"%% hive:(?:begin|end) [\w-]+ %%")


class Arguments(Struct, forbid_unknown_fields=True):
    path: str
    text: str
    region: Annotated[str, Meta(pattern=r"^[\w-]+\Z")] | None = None


def run(context: Context, arguments: Arguments) -> Result:
    writer, path = context.hive.writer, arguments.path
    old, blank = writer.read(path), ""
    text = arguments.text.rstrip("\n") + "\n"
    if _is_left_to_another(context, arguments, old, text):
        # As a report, so that two machines' duties do not quote each other for ever.
        path, blank = own_copy(writer.resolve(path), context.hive.machine_id), REPORT_HEADER
        old = writer.read(path)
        text = text if arguments.region else set_properties(text, {"type": REPORT_TYPE})
    if arguments.region:
        text = with_region(old.text if old else blank, arguments.region, text)
    elif old and old.text != text and not writer.journal.is_all_ours(*old):
        raise WriteRefusedError(
            f"{old.path} holds someone's text, so it is left alone; use `region` or another path"
        )
    written = writer.save(path, old, text, context.act)
    masked = f" (masked: {', '.join(written.masked)})" if written.masked else ""
    return Result(f"{written.outcome} {written.path}{masked}", written._asdict())


def effects(_hive: Hive, typed: dict[str, Any]) -> Effects:
    part = f"region {typed['region']} of " if "region" in typed else ""
    return Effects(writes=(f"{part}{typed['path']}",))


def _is_left_to_another(
    context: Context, arguments: Arguments, old: Snapshot | None, text: str
) -> bool:
    """A whole note stays with the machine that wrote it, since no other can tell it is unedited."""
    from hive_aeon.workflows.machines import knows_other_machines  # It needs every kind of step.

    hive = context.hive
    if hive.machine_id in arguments.path:
        return False
    if not old or arguments.region:
        return not context.may_share()
    if old.text == text or hive.writer.journal.is_all_ours(*old):
        return False
    return not context.may_share() or is_report(old.text) or knows_other_machines(hive)


def with_region(note: str, name: str, text: str) -> str:
    """The note with the region's content replaced, or with the region added at its end."""
    begin, end = f"%% hive:begin {name} %%", f"%% hive:end {name} %%"
    newline = "\r\n" if "\r\n" in note else "\n"
    while _MARK.search(text):  # Filled-in text must not be able to move the region's end.
        text = _MARK.sub("", text)
    region = f"{begin}\n{text}{end}".replace("\r\n", "\n").replace("\n", newline)
    if begin not in note and end not in note:
        gap = "" if not note else newline if note.endswith("\n") else newline * 2
        return note + gap + region + newline
    if note.count(begin) != 1 or note.count(end) != 1 or note.index(end) < note.index(begin):
        raise WriteRefusedError(f"the note needs exactly one `{begin}` and then one `{end}`")
    return note[: note.index(begin)] + region + note[note.index(end) + len(end) :]
