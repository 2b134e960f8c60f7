"""The digest's sections on work: what was done in each project, and what is left open.

They are drawn from notes, never from history itself, so they tell only what the vault holds.
Each line starts with a link to its source, by which `forget` finds it.
"""

from hive_aeon.reports.daily_notes import Day, days_since
from hive_brain.history.consent import is_journal_on
from hive_brain.history.journal.note import NEXT_STEPS
from hive_brain.hive import Hive
from hive_brain.memory.reports import bullets
from hive_brain.notes.inline import as_plain_markdown, wikilink
from hive_brain.notes.model import JOURNAL_TYPE, MACHINE_ID, Note, stem_of
from hive_brain.projects.names import short_name

_MOST_IN_A_PROJECT, _MOST_DAYS, _MOST_OPEN = 15, 14, 30
_NO_PROJECT = "Outside any project"


def work_sections(hive: Hive, since: float) -> dict[str, str]:
    """The text under each heading. It is empty where there is nothing to tell."""
    notes, days = _journal_since(hive, since), days_since(hive.catalog, since)
    return {"Worked on": _worked_on(notes, days), "Left open": _left_open(notes, days)}


def _journal_since(hive: Hive, since: float) -> list[Note]:
    """The journal's notes on conversations that went on since then, the last to end first."""
    catalog = hive.catalog
    ids = catalog.having(".type", JOURNAL_TYPE)
    if ids and not is_journal_on(hive):  # Those of other machines are theirs to share.
        ids -= catalog.having(f".{MACHINE_ID}", hive.machine_id)
    ended = [(s.note.updated.end, s.note) for s in catalog.notes(ids) if s.note.updated]
    return [note for at, note in sorted(ended, key=lambda pair: -pair[0]) if at >= since]


def _worked_on(notes: list[Note], days: list[Day]) -> str:
    groups: dict[str, list[str]] = {}
    for note in notes:
        groups.setdefault(note.first("project") or _NO_PROJECT, []).append(_link(note))
    lists = [
        (as_plain_markdown(short_name(project)), bullets(links[:_MOST_IN_A_PROJECT], len(links)))
        for project, links in groups.items()
    ]
    if days:
        lines = [_told(_day_link(day), " · ".join(day.done)) for day in days[-_MOST_DAYS:]]
        lists.append(("Daily notes", bullets(lines, len(days))))
    return "\n\n".join(f"### {heading}\n\n{lines}" for heading, lines in lists)


def _left_open(notes: list[Note], days: list[Day]) -> str:
    # What an earlier conversation on a branch left to do, a later one has mostly done.
    latest = {_place(note): note for note in reversed(notes)}
    lines = [_told(_day_link(day), task) for day in reversed(days) for task in day.left_open]
    for note in notes:
        if latest[place := _place(note)] is note and (steps := _next_steps(note)):
            label = ", ".join(filter(None, (short_name(place[0]), place[1])))
            lines.append(_told(wikilink(note.path, label or note.title), " · ".join(steps)))
    return bullets(lines[:_MOST_OPEN], len(lines))


def _place(note: Note) -> tuple[str, str]:
    return note.first("project") or "", note.first("branch") or ""


def _next_steps(note: Note) -> list[str]:
    """Its next steps as they stand, without those that a person has ticked or struck out."""
    lines = (x for p in note.passages if p.heading == NEXT_STEPS for x in p.text.splitlines())
    steps = [line[2:].removeprefix("[ ] ") for line in lines if line.startswith("- ")]
    return [step for step in steps if not step.startswith(("[x]", "[X]", "[-]", "~~"))]


def _link(note: Note) -> str:
    # The file's name has the day and no markup. Its last word only tells it from others.
    return wikilink(note.path, stem_of(note.path).rpartition(" ")[0] or note.title)


def _day_link(day: Day) -> str:
    return wikilink(day.note.path, stem_of(day.note.path))


def _told(link: str, text: str) -> str:
    return f"{link}: {text}" if text else link
