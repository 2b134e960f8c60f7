"""Erases a memory from the vault, the notes that we generated, the indexes and the state."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError, WriteRefusedError
from hive_brain.core.locks import Lock
from hive_brain.hive import Hive
from hive_brain.index.access import HELD_ELSEWHERE, remove_unused_indexes
from hive_brain.index.catalog import Stored
from hive_brain.index.entry import key_of
from hive_brain.index.memory.bookkeeping import bookkeeping_on
from hive_brain.index.memory.duplicates import claim_text
from hive_brain.index.memory.lifetimes import out_of_force
from hive_brain.index.memory.links import memory_id
from hive_brain.location.moves import refuse_while_state_is_left
from hive_brain.memory.edits import read_note
from hive_brain.memory.purge.history import purge_history
from hive_brain.memory.purge.notes import Eraser, write_steps
from hive_brain.memory.purge.skills import purge_installed_skills, remove_skill_folder
from hive_brain.memory.purge.state import purge_state
from hive_brain.memory.purge.traces import Traces, Words, words_of
from hive_brain.semantic.progress import (
    HISTORY_CACHE,
    NOTES_CACHE,
    erase_unused_vectors,
    vectors_folder,
)
from hive_brain.vault.files import UnreadableError, is_note_name, read_file
from hive_brain.vault.problem import printable
from hive_brain.vault.writer import Snapshot

_PATIENCE_SECONDS = 30


def purge(hive: Hive, stored: Stored) -> list[str]:
    """Erase a memory everywhere. To be called `between_runs`.

    Returns the paths of the notes, and of installed skills, that still quote it.
    """
    old, journal = read_note(hive.writer, stored.note), hive.writer.journal
    kept_on_it = [read_note(hive.writer, note) for note in bookkeeping_on(hive.stores, stored.id)]
    own = {note.path for note in (old, *kept_on_it)}
    others = [path for path in note_paths(hive.dirs.vault) if path not in own]
    names = {old.path, *_former_paths(hive, stored, old)}
    traces = Traces(stored.note, [old, *kept_on_it], names, others)
    quoting = [note for note in read_notes(hive.dirs, others) if traces.may_be_in(note.text)]
    erased = hive.catalog.notes(key_of(note.path) for note in quoting)
    in_force = hive.catalog.memories() - out_of_force(hive.stores)
    for other in (other.note for other in erased if other.id in in_force):
        traces.spare(f"{other.title}\n{claim_text(other)}")
    with hive.writer.indexing_once():
        left = purge_installed_skills(hive, traces)
        removed = _purge_notes(hive, traces, quoting)
        hive.last_used.forget(memory_id(hive.catalog, stored.note))
        gone = journal.last_digests().keys() - others
        titled = (path for path in gone if path[0] != "/" and traces.is_in(path))
        journal.purge({*names, *own, *removed, *titled}, traces.is_in)
        purge_state(hive, traces)
        purge_history(hive.history, traces.phrases() | _whole_claim(stored))
        # Last, so that a purge that is cut short can be given again.
        for note in (*kept_on_it, old):
            hive.writer.put_back(note, None)
    scrub_indexes(hive)
    hive.feed.clear()
    unspared = Traces(stored.note, [old, *kept_on_it], names, others)
    return left + _still_quoting(hive, unspared, stored, quoting)


def refuse_partial_purge(hive: Hive) -> None:
    """Raises HiveError if some store that may hold a memory is out of reach."""
    refuse_while_state_is_left(hive.dirs)
    if hive.indexer.is_spare:
        raise HiveError(HELD_ELSEWHERE)


def purge_lock(dirs: VaultDirs) -> Lock:
    """The lock that is held during a purge. A run takes it for a moment to start."""
    return Lock(dirs.file("purge.lock"))


@contextmanager
def between_runs(dirs: VaultDirs) -> Iterator[None]:
    """Wait for workflow runs to end, and keep new ones off: one could write the text out again."""
    with purge_lock(dirs):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while any(Lock(str(f)).is_held_elsewhere() for f in Path(dirs.state).glob("run-*.lock")):
            if time.monotonic() > deadline:
                raise HiveError(
                    "nothing was purged, as a workflow is running; "
                    "retry when `hive-brain aeon runs --active` shows none"
                )
            time.sleep(0.05)
        yield


def note_paths(vault: str) -> Iterator[str]:
    """The paths of all notes, even excluded ones: a duty may write into an excluded folder."""
    for folder, folders, files in os.walk(vault):
        folders[:] = [name for name in folders if not name.startswith(".")]
        prefix = f"{folder}/"[len(vault) + 1 :]
        paths = (prefix + name for name in files if is_note_name(name) and name[0] != ".")
        yield from (path for path in paths if path == printable(path))


def read_notes(dirs: VaultDirs, paths: list[str]) -> Iterator[Snapshot]:
    """Read these notes. One that is not UTF-8 can be searched, but is never changed."""
    for path in paths:
        with suppress(UnreadableError):
            yield Snapshot(path, read_file(dirs.vault, path).data.decode(errors="replace"))


def _former_paths(hive: Hive, stored: Stored, note: Snapshot) -> list[str]:
    """The names that the journal has for it: it tells them by their ending, or by its text."""
    journal, traces = hive.writer.journal, Traces(stored.note, [note], [note.path], [])
    return [
        path
        for path, digest in journal.last_digests().items()
        if digest == note.digest or traces.is_named_in(path)
        if not os.path.lexists(Path(hive.dirs.vault, path))
    ]


def _purge_notes(hive: Hive, traces: Traces, quoting: list[Snapshot]) -> list[str]:
    """Erase it from our text in these notes, and in the journal. Returns those removed."""
    writer, by_path, removed = hive.writer, dict(quoting), []
    workflows = hive.catalog.notes(hive.catalog.having(".type", "workflow"))
    texts = read_notes(hive.dirs, [workflow.note.path for workflow in workflows])
    steps = [step for workflow in texts for step in write_steps(workflow.text)]
    earlier = [path for path in writer.journal.paths_quoting(traces.is_in) if path[0] != "/"]
    for note in {*quoting, *read_notes(hive.dirs, sorted(set(earlier) - traces.paths))}:
        erase = Eraser(hive, traces, steps, by_path, note)
        with suppress(WriteRefusedError):  # It is then named as a note that still quotes it.
            if (text := erase(note.text)) is None:
                writer.put_back(note, None)
                removed.append(note.path)
                remove_skill_folder(Path(hive.dirs.vault, note.path))
            else:
                if text != note.text:
                    writer.check_writable(note)
                    writer.put_back(note, text)
                writer.journal.rewrite(note.path, note.text, erase)
    return removed


def _whole_claim(stored: Stored) -> set[Words]:
    """A memory's claim, even if it is too short to be telling. One plain word is not its own."""
    words = words_of(claim_text(stored.note))
    return {words} if len(words) > 1 or (words and not words[0].isalpha()) else set()


def scrub_indexes(hive: Hive) -> None:
    """Leave nothing in the indexes' files that the notes no longer hold."""
    # The engines keep deleted terms in their files until those are rewritten.
    hive.indexer.rebuild()
    hive.stores.scrub()
    remove_unused_indexes(hive.dirs, hive.indexer)
    _purge_vectors(hive)


def _still_quoting(hive: Hive, traces: Traces, stored: Stored, before: list[Snapshot]) -> list[str]:
    claim = f" {' '.join(words_of(claim_text(stored.note)))} "
    return [
        note.path
        for note in read_notes(hive.dirs, [note.path for note in before])
        if traces.is_in(note.text) or claim in f" {' '.join(words_of(note.text))} "
        if not hive.indexer.excludes(note.path)
    ]


def _purge_vectors(hive: Hive) -> None:
    """Chroma only marks what is deleted, so it is thrown away and refilled from the cache."""
    folder = Path(vectors_folder(hive.dirs))
    with hive.vectors_closed():
        shutil.rmtree(folder / "chroma", ignore_errors=True)
        shutil.rmtree(folder / "chroma.damaged", ignore_errors=True)
        erase_unused_vectors(hive.dirs, NOTES_CACHE, hive.stores)
        erase_unused_vectors(hive.dirs, HISTORY_CACHE, hive.indexer.history.stores)
