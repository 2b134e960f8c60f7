"""Which duties are set off by changed notes and by finished runs. Never one that led to them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from hive_aeon.duties import due
from hive_aeon.runs.records import RunLog
from hive_aeon.runs.runner import Cause
from hive_aeon.workflows.workflow import Workflow
from hive_brain.hive import Hive
from hive_brain.notes.model import JOURNAL_FOLDER, fold
from hive_brain.vault.files import UnreadableError, digest_of, read_file

# Each path with its digest as it was indexed, in that order. A note that was removed has none.
Digests = list[tuple[str, str | None]]


class NoteChanges:
    """Follows the notes' contents, for the duties with `on_change`."""

    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        self._digests = hive.catalog.last_digests(hive.catalog.stamps())

    def among(self, indexed: Digests) -> list[str]:
        """The paths whose content changed. A note may only have been indexed again."""
        changed = []
        for path, digest in indexed:
            if digest != self._digests.pop(path, None):
                changed.append(path)
            if digest is not None:
                self._digests[path] = digest
        return list(dict.fromkeys(changed))

    def missed_by(self, duty: Workflow) -> list[str]:
        """The watched notes that have changed since the duty last fell due."""
        since = due.last_due(self._hive.state, duty).timestamp()
        watched = duty.watched(list(self._digests))
        return [path for path in watched if changed_at(self._hive.dirs.vault, path) > since]

    def cause(self, duty: Workflow, paths: list[str]) -> Cause | None:
        """The cause for a run, if any of these changes is watched and not the duty's own doing."""
        cause = Cause("on_change")
        # A duty that starts an agent would bring on another journal note, on any machine.
        for path in duty.watched([p for p in paths if not p.startswith(f"{JOURNAL_FOLDER}/")]):
            if duty.key not in (authors := self._authors(path)):
                cause.changed.append(path)
                cause.chain |= authors
        return cause if cause.changed else None

    def _authors(self, path: str) -> set[str]:
        dirs = self._hive.dirs
        with self._hive.writer.lock():
            try:
                digest = digest_of(read_file(dirs.vault, path).data)
            except UnreadableError:
                digest = None
            return RunLog(self._hive.state).authors(path, digest, changed_at(dirs.vault, path))


class SucceededRuns:
    """Follows the run log, for the duties with `after`. Commands run workflows too."""

    def __init__(self, hive: Hive) -> None:
        self._state = hive.state
        self._seen_until = 0.0

    def followers(self, duties: Iterable[Workflow]) -> Iterator[tuple[Workflow, Cause]]:
        """The duties that come after a run that has succeeded since the last look."""
        if not (waiting := [(fold(duty.after), duty) for duty in duties if duty.after]):
            return
        successes = RunLog(self._state).successes_since(self._seen_until)
        latest = {name: (ended, origin) for name, ended, origin in successes}
        for name, (ended, origin) in latest.items():
            self._seen_until = max(self._seen_until, ended)
            for after, duty in waiting:
                follows = after == name and duty.key not in origin.chain
                if follows and ended > due.last_due(self._state, duty).timestamp():
                    yield duty, Cause("after", chain=set(origin.chain))


def changed_at(vault: str, path: str) -> float:
    """When a file last changed on this disk. Unlike its mtime, a move or sync resets this."""
    file = Path(vault, path)
    for nearest in (file, *file.parents):  # A removal changes the folder.
        with suppress(OSError):
            return nearest.stat().st_ctime
    return 0
