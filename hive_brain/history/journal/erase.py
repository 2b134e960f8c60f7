"""Takes conversations out of the vault: their journal notes, and their lines in digests."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

from hive_brain.core.errors import WriteRefusedError
from hive_brain.history.journal.write import entries, journal_lock, notes_about
from hive_brain.hive import Hive
from hive_brain.memory.purge.purge import note_paths, read_notes, scrub_indexes
from hive_brain.memory.purge.state import purge_runs
from hive_brain.memory.purge.traces import Traces
from hive_brain.memory.reports import is_listed_line, is_report
from hive_brain.notes.frontmatter import read_frontmatter
from hive_brain.notes.model import JOURNAL_FOLDER, first_value
from hive_brain.notes.parse import parse_note
from hive_brain.vault.generated import with_purge_mark
from hive_brain.vault.journal import Journal
from hive_brain.vault.writer import Snapshot

# The heading of a project under which a digest lists nothing any more.
_EMPTY_PROJECT = re.compile(r"^### .*\n\s*(?=^#|^%% hive:purged|\Z)", re.MULTILINE)


def erase_from_vault(hive: Hive, conversations: Collection[str]) -> list[str]:
    """Returns the notes on them that stay: those that a person edited, or another machine wrote."""
    with journal_lock(hive):
        own = [entry for entry in entries(hive) if entry.conversation in conversations]
        paths = {entry.path for entry in own} - {"."}
        paths |= {stored.note.path for id in conversations for stored in notes_about(hive, id)}
        if not paths:
            return []
        hive.check_vault()
        others = [path for path in note_paths(hive.dirs.vault) if path not in paths]
        # By name only: other notes may well share its phrases.
        blank = Snapshot(min(paths), "")
        traces = Traces(parse_note(blank.path, b""), [blank], paths, others)
        linking = [note for note in read_notes(hive.dirs, others) if traces.is_named_in(note.text)]
        notes = list(read_notes(hive.dirs, sorted(paths)))
        journal = hive.writer.journal
        written_at = {entry.conversation: entry.path for entry in own}
        unedited = [note for note in notes if _is_unedited(journal, written_at, note)]
        with hive.writer.indexing_once():
            for note in linking:
                _erase_from_report(hive, traces, note)
            for note in unedited:
                hive.writer.put_back(note, None)
                if note.path.startswith(f"{JOURNAL_FOLDER}/"):
                    with suppress(OSError):  # The project's folder, if that is empty now.
                        Path(hive.dirs.vault, note.path).parent.rmdir()
        journal.erase([entry.act for entry in own], traces.is_named_in)
    purge_runs(hive.state, traces)
    scrub_indexes(hive)
    quoting = read_notes(hive.dirs, [note.path for note in linking])
    kept = [note for note in notes if note not in unedited]
    return [note.path for note in (*kept, *(n for n in quoting if traces.is_named_in(n.text)))]


def _is_unedited(journal: Journal, written_at: dict[str, str], note: Snapshot) -> bool:
    """Whether it is as this machine wrote it, though it may have been moved."""
    id = first_value(read_frontmatter(note.text).properties, "conversation") or ""
    return id in written_at and journal.is_all_ours(written_at[id], note.text)


def _erase_from_report(hive: Hive, traces: Traces, note: Snapshot) -> None:
    erase = partial(_without_lines, traces)
    if is_report(note.text) and (text := erase(note.text)) != note.text:
        with suppress(WriteRefusedError):  # It is then named as a note that stays.
            hive.writer.put_back(note, text)
            hive.writer.journal.rewrite(note.path, note.text, erase)


def _without_lines(traces: Traces, text: str) -> str:
    lines = text.splitlines(keepends=True)
    kept = "".join(x for x in lines if not (is_listed_line(x) and traces.is_named_in(x)))
    return text if kept == text else with_purge_mark(text, _EMPTY_PROJECT.sub("", kept))
