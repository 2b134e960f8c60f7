"""Sums up a period for a person: what was worked on and learned, what waits and what ran."""

from collections.abc import Sized
from itertools import groupby

from hive_aeon.reports.waiting import ApprovalQueue
from hive_aeon.reports.work import work_sections
from hive_aeon.runs.records import RunLog
from hive_aeon.workflows.step import Kinds
from hive_brain.core.database import Database
from hive_brain.core.dates import local_day
from hive_brain.hive import Hive
from hive_brain.hooks.deliveries import recap
from hive_brain.index.memory.lifetimes import out_of_force
from hive_brain.index.stores import Stores
from hive_brain.lessons.book import Book
from hive_brain.lessons.model import IN_FORCE
from hive_brain.memory.reports import REPORT_HEADER, bullets, conflict_lines, link

_MOST_LISTED = 30


def digest_note(hive: Hive, kinds: Kinds, since: float) -> str:
    """The text of a note that sums up the time since `since`."""
    sections = {
        "Waiting for you": _waiting(ApprovalQueue(hive, kinds)),
        **work_sections(hive, since),
        "New memories": _memories(hive.stores, since),
        "Open conflicts": conflict_lines(hive, _MOST_LISTED),
        "Rules": _rules(hive, since),
        "Runs": _runs(hive.state, since),
        "Agents": totals.text if (totals := recap(hive)).conversations else "",
    }
    body = "\n\n".join(f"## {heading}\n\n{text}" for heading, text in sections.items() if text)
    return f"{REPORT_HEADER}# Digest since {local_day(since)}\n\n{body or 'Nothing happened.'}\n"


def _waiting(queue: ApprovalQueue) -> str:
    """Count what waits. An agent may read this note, and must not meet a pending lesson."""
    waiting: dict[str, Sized] = {
        "Lessons": queue.pending,
        "Skill drafts": queue.drafts,
        "Workflows": queue.workflows,
        "Gates": queue.gates,
    }
    lines = [f"{kind}: {len(items)}" for kind, items in waiting.items() if items]
    return f"{bullets(lines, 0)}\n\n`hive-brain ui` shows them." if lines else ""


def _memories(stores: Stores, since: float) -> str:
    catalog = stores.catalog
    new = (catalog.dated(since, float("inf")) & catalog.memories()) - out_of_force(stores)
    dates = catalog.dates(new)
    newest = catalog.notes(sorted(dates, key=lambda note: -dates[note].end)[:_MOST_LISTED])
    lines = [f"{s.note.memory.type}: {link(s.note)}" for s in newest if s.note.memory]
    return bullets(sorted(lines), len(new))


def _rules(hive: Hive, since: float) -> str:
    in_force = [lesson for lesson in Book.of(hive).lessons if lesson.status in IN_FORCE]
    new = sum(lesson.decided / 1000 >= since for lesson in in_force)
    return f"{len(in_force)} in force, {new} of them newly signed." if in_force else ""


def _runs(state: Database, since: float) -> str:
    runs = RunLog(state).outcomes_since(since)
    lines = [
        f"{name}: {', '.join(f'{count} {outcome}' for _, outcome, count in outcomes)}"
        for name, outcomes in groupby(runs, key=lambda row: row[0])
    ]
    return bullets(lines[:_MOST_LISTED], len(lines))
