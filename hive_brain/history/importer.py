"""Brings history up to date with agents' transcripts: when asked, and as they grow."""

import os
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from difflib import get_close_matches
from functools import partial
from itertools import islice
from math import inf
from pathlib import Path

from msgspec.structs import replace

from hive_brain.agents.table import agent_homes
from hive_brain.agents.transcripts.find import Transcript, discover, discover_memory_files
from hive_brain.conversations.checkouts import checkout_root
from hive_brain.conversations.model import Grant, Sighting
from hive_brain.conversations.places import Place
from hive_brain.conversations.store import HistoryStore
from hive_brain.core.background import run_and_log_failure
from hive_brain.core.dates import read_period
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.settings import Settings
from hive_brain.history.backlog import Backlog, import_lock, is_erasing_due
from hive_brain.history.commands import conversations_with_commands
from hive_brain.history.consent import (
    Bounds,
    history_settings,
    idle_exclusions,
    is_following,
    journal_start,
    ruled_out,
)
from hive_brain.history.memory_files import memory_file_id
from hive_brain.history.requests import Imported, ImportRequest
from hive_brain.history.scan import Unread, noting_unreadable, signature_of
from hive_brain.hive import Hive
from hive_brain.projects.names import short_name
from hive_brain.vault.problem import Problem

# Each commit waits for the disk, so files share one. A file counts for at least the second size.
_BYTES_PER_COMMIT, _BYTES_PER_FILE = 8_000_000, 20_000
# With this many commits ahead, another process reads while this one indexes.
_COMMITS_FOR_A_WORKER = 4
# A process that is told to end waits for the commits that it has handed to the worker.
_MOST_AHEAD = 16
# How long catching up may take, and how much of that it waits for another import.
_SECONDS, _PATIENCE_SECONDS = 1.5, 0.5


def import_history(hive: Hive, request: ImportRequest) -> Imported:
    """Read the conversations that agents have on this machine, and follow them from now on."""
    since = read_period("since", request.since)[0] if request.since else 0
    homes = request.home or tuple(agent_homes())
    found, history = _find(homes), hive.history
    # As in `history list`, a folder within a repository means its project.
    project = os.path.expanduser(request.project or "")
    grant = Grant(since, checkout_root(project) or project)
    resume_erasing(hive)
    with hive.taking_long(), import_lock(hive):
        consent, before = history.consent(), history.revisions()
        grants = tuple(dict.fromkeys((*consent.grants, grant)))
        homes = tuple(dict.fromkeys((*consent.homes, *homes)))
        history.save_consent(replace(consent, grants=grants, homes=homes))
        (work := _Import(hive)).run(found)
        now, notices = history.revisions(), idle_exclusions(history, history_settings(hive))
        if grant.project and (notice := _why_unknown(history, grant)):
            history.save_consent(replace(history.consent(), grants=consent.grants))
            notices.append(notice)
    if not hive.is_daemon and journal_start(hive) is not None:
        from hive_brain.history.journal.write import write_journal  # Slow to load.

        write_journal(hive)
    updated = sum(before.get(id, revision) != revision for id, revision in now.items())
    added = len(now.keys() - before)
    return Imported(added, updated, len(now), is_following(hive), work.problems, notices)


def catch_up(hive: Hive, only: Collection[Transcript] | None = None) -> bool:
    """Read what is new, if the person has agreed: in all transcripts, or `only` in some.

    The latest come first. Gives False if some had to wait, for lack of time or for another import.
    """
    resume_erasing(hive)
    if not is_following(hive):
        apply_limits(hive)
        return True
    if not (lock := import_lock(hive)).acquire(_PATIENCE_SECONDS):
        return False
    try:
        work = _Import(hive, time.monotonic() + _SECONDS)
        work.run(_find(hive.history.consent().homes) if only is None else only)
        if only is None:
            Backlog.of(hive).problems = work.problems
        return work.is_complete
    finally:
        lock.release()


def apply_limits(hive: Hive) -> None:
    """Remove the conversations that the settings rule out."""
    if found := ruled_out(hive) + _excluded_with_commands(hive):
        from hive_brain.history.forget import remove_ruled_out  # Slow to load, and seldom needed.

        remove_ruled_out(hive, found)


def resume_erasing(hive: Hive) -> None:
    """Finish a removal that was cut short, unless it is still under way."""
    if is_erasing_due(hive) and (lock := import_lock(hive)).acquire():
        from hive_brain.history.forget import erase_traces  # Slow to load, and seldom needed.

        try:
            run_and_log_failure(lambda: erase_traces(hive))
        finally:
            lock.release()


def _excluded_with_commands(hive: Hive) -> list[Sighting]:
    """The excluded conversations that history does not have, but whose commands a hook kept."""
    if not (settings := history_settings(hive)).exclude:
        return []
    bounds, ids = Bounds(settings), conversations_with_commands(hive.state)
    return [it for it in hive.history.left_out() if it.id in ids and bounds.excludes(it)]


def _why_unknown(history: HistoryStore, grant: Grant) -> str | None:
    """What to say of a project that has neither a conversation nor a folder, as after a typo."""
    place, seen = Place(grant.project), history.sightings()
    if place.is_on_disk or any(map(place.is_project_of, seen)):
        return None
    close = get_close_matches(grant.project, {short_name(it.project) for it in seen}, 1)
    fix = f"did you mean {close[0]!r}?" if close else "to follow a new project, give its folder"
    when = " of that time" if grant.since else ""
    return f"no conversation{when} is in a project called {grant.project!r}; {fix}"


def _find(homes: Collection[str]) -> list[Transcript]:
    return [*discover(homes), *discover_memory_files(homes)]


class _Import:
    """One pass over transcripts, by the holder of the import lock."""

    def __init__(self, hive: Hive, deadline: float = inf) -> None:
        self.problems: list[Problem] = []
        self.is_complete = True
        self._hive = hive
        self._history = hive.history
        self._deadline = deadline
        self._bounds = Bounds(history_settings(hive), hive.history.consent().grants)
        self._backlog = Backlog.of(hive)

    def run(self, transcripts: Collection[Transcript]) -> None:
        revision = self._history.revision()
        try:
            self._read(transcripts)
            if wanted := [it for it in self._history.left_out() if self._bounds.asks_for(it)]:
                self._read(self._rewind(wanted, transcripts))
            self._remove_deleted_memory_files()
            apply_limits(self._hive)
            if revision != self._history.revision():
                self._backlog.files = 1
                self._hive.index_history()
        finally:
            self._backlog.files = 0

    def _read(self, transcripts: Collection[Transcript]) -> None:
        # Memory files come last, as the transcripts tell which folder each is about.
        files = sorted(
            self._unread(transcripts), key=lambda it: (it.transcript.is_memory_file, -it.modified)
        )
        if not files:
            return
        self._backlog.files = len(files)
        batches, hive = list(_batches(files)), self._hive
        store = partial(
            _store, hive.dirs, hive.settings, self._bounds, set(self._history.revisions())
        )
        is_large = len(batches) >= _COMMITS_FOR_A_WORKER and self._deadline == inf
        if is_large and hive.indexer.may_start_workers:
            self._read_in_worker(store, batches)
            return
        for batch in batches:
            if time.monotonic() >= self._deadline:
                self.is_complete = False
                return
            self._note(batch, store(batch))

    def _read_in_worker(
        self, store: Callable[[list[Unread]], list[Problem]], batches: list[list[Unread]]
    ) -> None:
        """Index what another process has stored, while that reads on."""
        from hive_brain.index.workers import worker_pool

        with worker_pool(1) as pool:
            jobs = ((batch, pool.submit(store, batch)) for batch in batches)
            ahead = deque(islice(jobs, _MOST_AHEAD))
            self._hive.index_history()  # It opens the index while the worker starts.
            while ahead:
                batch, job = ahead.popleft()
                self._note(batch, job.result())
                if not (ahead and ahead[0][1].done()):
                    ahead += islice(jobs, _MOST_AHEAD - len(ahead))
                    if not ahead:
                        pool.shutdown(wait=False)  # It ends while the rest is indexed.
                    self._hive.index_history()

    def _note(self, batch: list[Unread], problems: list[Problem]) -> None:
        self._backlog.files -= len(batch)
        self.problems += problems

    def _unread(self, transcripts: Collection[Transcript]) -> Iterator[Unread]:
        signatures = self._history.signatures()
        for transcript in transcripts:
            with noting_unreadable(transcript.path, self.problems):
                signature, modified = signature_of(transcript)
                is_read = signature in ("", signatures.get(os.fsencode(transcript.path)))
                if not is_read and modified >= self._bounds.since:
                    yield Unread(transcript, signature, modified, transcript.path.stat().st_size)

    def _rewind(self, wanted: list[Sighting], named: Collection[Transcript]) -> set[Transcript]:
        """Drop the bookmarks of conversations that were left out and are asked for by now."""
        found, again = {*named, *_find(self._history.consent().homes)}, set()
        with self._history.writing():
            for sighting in wanted:
                self._history.save_sighting(replace(sighting, fate="kept"))
                again |= {each for each in found if _may_hold(each, sighting)}
            for transcript in again:
                self._history.drop_bookmark(os.fsencode(transcript.path))
        return again

    def _remove_deleted_memory_files(self) -> None:
        """An agent deletes one that no longer holds. Its clean-up would take the folder too."""
        paths = (Path(os.fsdecode(n)) for n in self._history.signatures() if n.endswith(b".md"))
        for path in [path for path in paths if not path.exists() and path.parent.is_dir()]:
            with self._history.writing():
                self._history.remove([memory_file_id(path)])
                self._history.drop_bookmark(os.fsencode(path))


def _store(
    dirs: VaultDirs,
    settings: Settings,
    bounds: Bounds,
    known_before: Collection[str],
    files: list[Unread],
) -> list[Problem]:
    """Store files in one transaction. It takes no hive, so that another process can run it."""
    # Loaded only where it is needed: most looks find nothing new.
    from hive_brain.history.storing import Batch

    with closing(HistoryStore(dirs)) as history, history.writing():
        return Batch(history, settings, bounds, known_before).read(files)


def _batches(files: list[Unread]) -> Iterator[list[Unread]]:
    start = size = 0
    for end, file in enumerate(files, 1):
        size += max(file.size, _BYTES_PER_FILE)
        if size >= _BYTES_PER_COMMIT or end == len(files):
            yield files[start:end]
            start, size = end, 0


def _may_hold(transcript: Transcript, sighting: Sighting) -> bool:
    if transcript.is_memory_file:
        return memory_file_id(transcript.path) == sighting.id
    return transcript.agent == sighting.agent and transcript.may_hold(sighting.id)
