"""The steps that make notes: `write_note`, `list_conflicts`, `digest` and `fuse_skill`."""

import re
from functools import partial
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from hive_aeon.reports.digest import digest_note
from hive_aeon.skills.fuse import fuse_skill, reword_with_model
from hive_aeon.skills.library import skill_name, skill_path
from hive_aeon.skills.recurring import fuse_recurring
from hive_aeon.workflows.machines import knows_other_machines
from hive_aeon.workflows.step import Context, Effects, Kind, Result, may_be_on
from hive_brain.core.dates import local_day, read_period
from hive_brain.core.errors import WriteRefusedError
from hive_brain.history.journal.write import write_journal
from hive_brain.hive import Hive
from hive_brain.memory.reports import REPORT_HEADER, conflict_lines, is_report
from hive_brain.notes.edit_properties import set_properties
from hive_brain.notes.model import REPORT_TYPE
from hive_brain.vault.generated import machine_copy_path
from hive_brain.vault.writer import Snapshot

_MARK = re.compile(r"%% hive:(?:begin|end) [\w-]+ %%")

_REGION = "conflicts"
_MOST_LISTED = 500


class WriteNoteArguments(Struct, forbid_unknown_fields=True):
    path: str
    text: str
    region: Annotated[str, Meta(pattern=r"^[\w-]+\Z")] | None = None


def _write_note(context: Context, arguments: WriteNoteArguments) -> Result:
    """Write a note of our own, or one marked region of anyone's note."""
    writer, path = context.hive.writer, arguments.path
    old, blank = writer.read(path), ""
    text = arguments.text.rstrip("\n") + "\n"
    if _is_left_to_another(context, arguments, old, text):
        # As a report, so that two machines' duties do not quote each other for ever.
        path, blank = (
            machine_copy_path(writer.resolve(path), context.hive.machine_id),
            REPORT_HEADER,
        )
        old = writer.read(path)
        text = text if arguments.region else set_properties(text, {"type": REPORT_TYPE})
    if arguments.region:
        text = _with_region(old.text if old else blank, arguments.region, text)
    elif old and old.text != text and not writer.journal.is_all_ours(*old):
        raise WriteRefusedError(
            f"{old.path} holds someone's text, so it is left alone; use `region` or another path"
        )
    written = writer.save(path, old, text, context.act)
    masked = f" (masked: {', '.join(written.masked)})" if written.masked else ""
    return Result(f"{written.outcome} {written.path}{masked}", written._asdict())


def _write_note_effects(_hive: Hive, typed: dict[str, Any]) -> Effects:
    part = f"region {typed['region']} of " if "region" in typed else ""
    return Effects(writes=(f"{part}{typed['path']}",))


def _is_left_to_another(
    context: Context, arguments: WriteNoteArguments, old: Snapshot | None, text: str
) -> bool:
    """Whether another machine writes this note, so that this one writes a copy of its own.

    A whole note stays with the machine that wrote it, since no other can tell it is unedited.
    """

    hive = context.hive
    if hive.machine_id in arguments.path:
        return False
    if not old or arguments.region:
        return not context.may_share()
    if old.text == text or hive.writer.journal.is_all_ours(*old):
        return False
    return not context.may_share() or is_report(old.text) or knows_other_machines(hive)


def _with_region(note: str, name: str, text: str) -> str:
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


class ListConflictsArguments(Struct, forbid_unknown_fields=True):
    path: str


def _list_conflicts(context: Context, arguments: ListConflictsArguments) -> Result:
    """Keep a list of the open conflicts in a note, where Obsidian can see them."""
    hive, path = context.hive, arguments.path
    if not (hive.machine_id in path or context.may_share()):
        path = machine_copy_path(hive.writer.resolve(path), hive.machine_id)
    writer, lines = hive.writer, conflict_lines(hive, _MOST_LISTED)
    old = writer.read(path)
    text = _with_region(old.text if old else REPORT_HEADER, _REGION, f"{lines or 'None.'}\n")
    # Not for `undo`, which is meant for the memory that set this off.
    written = writer.save(path, old, text, None)
    return Result(f"{written.outcome} {written.path}", written._asdict())


def _list_conflicts_effects(_hive: Hive, typed: dict[str, Any]) -> Effects:
    return Effects(reads=("every memory",), writes=(f"region {_REGION} of {typed['path']}",))


class DigestArguments(Struct, forbid_unknown_fields=True):
    since: str = "7d"


def _digest(context: Context, arguments: DigestArguments) -> Result:
    """Sum up a period. Gives `.text`, a whole note."""
    since = read_period("since", arguments.since)[0]
    write_journal(context.hive, is_over=lambda _: True)  # The digest tells what the journal does.
    return Result(
        f"since {local_day(since)}", {"text": digest_note(context.hive, context.kinds, since)}
    )


def _digest_effects(_hive: Hive, _typed: dict[str, Any]) -> Effects:
    return Effects(reads=("every memory, lesson and run, the journal and daily notes",))


class FuseSkillArguments(Struct, forbid_unknown_fields=True):
    topic: str | None = None
    name: str | None = None
    recurring: bool = False
    # Whether a language model rewords the skill. That spends money, so it needs approval.
    model: bool = False

    def __post_init__(self) -> None:
        if bool(self.topic) == self.recurring or (self.name and self.recurring):
            raise ValueError("give `topic`, with `name` if you like, or else `recurring: true`")


def _fuse_skill(context: Context, arguments: FuseSkillArguments) -> Result:
    """Keep the skill on a topic, or on every recurring procedure, up to date."""
    hive = context.hive
    if not context.may_share():
        # A skill has one path, so this machine cannot keep a copy of its own.
        name = skill_name(arguments.name or arguments.topic or "recurring")
        left = {"name": name, "path": skill_path(name), "outcome": "unchanged", "sources": []}
        return Result(
            "left to the machine that writes this duty's shared notes; "
            "`hive-brain aeon take-over` or a pin moves that here",
            left | {"notice": None} if arguments.topic else {"skills": []},
        )
    wording = partial(reword_with_model, hive, context.run_id) if arguments.model else None
    if arguments.topic:
        skills = [
            fuse_skill(hive, context.kinds, arguments.topic, arguments.name, context.act, wording)
        ]
        values, notes = msgspec.structs.asdict(skills[0]), list[str]()
    else:
        skills, notes = fuse_recurring(hive, context.kinds, context.act, wording)
        values = {"skills": msgspec.to_builtins(skills)}
    notes += [skill.notice for skill in skills if skill.notice]
    detail = "; ".join([*(f"{skill.outcome} {skill.path}" for skill in skills), *notes])
    return Result(detail or "no procedure recurs yet", values)


def _fuse_skill_effects(hive: Hive, typed: dict[str, Any]) -> Effects:
    topic = typed.get("topic") or "recurring procedures"
    return Effects(
        reads=(f"memories, notes and runs about {topic}",),
        writes=(f"Skills/{typed.get('name') or '…'}/SKILL.md",),
        spends=("a model call for each skill that changed",) if may_be_on(typed, "model") else (),
    )


WRITE_NOTE = Kind(WriteNoteArguments, _write_note, _write_note_effects)
LIST_CONFLICTS = Kind(ListConflictsArguments, _list_conflicts, _list_conflicts_effects, "path")
DIGEST = Kind(DigestArguments, _digest, _digest_effects, "since")
FUSE_SKILL = Kind(FuseSkillArguments, _fuse_skill, _fuse_skill_effects)
