"""Which duties are set off by changed notes and by finished runs. Never one that led to them."""

import os
from collections.abc import Iterable, Iterator

from hive_aeon import due
from hive_aeon.history import History
from hive_aeon.runner import Cause
from hive_aeon.workflow import Workflow
from hive_brain.hive import Hive
from hive_brain.notes.model import fold


def by_change(hive: Hive, duty: Workflow, paths: list[str], since: float) -> Cause | None:
    """`since` leaves out notes that were only read again, as when the index is rebuilt."""
    cause, history = Cause("on_change"), History(hive.state)
    digests = hive.catalog.digests(watched := duty.watched(paths))
    for path in watched:
        if (moment := _changed_at(f"{hive.place.vault}/{path}")) > since:
            authors = history.authors(path, digests.get(path), moment)
            if duty.key not in authors:
                cause.changed.append(path)
                cause.chain |= authors
    return cause if cause.changed else None


class Successes:
    """Follows the history rather than the loop's own runs, since commands run workflows too."""

    def __init__(self, hive: Hive) -> None:
        self._state = hive.state
        self._seen_until = 0.0

    def followers(self, duties: Iterable[Workflow]) -> Iterator[tuple[Workflow, Cause]]:
        """The duties that come after a run that has succeeded since the last look."""
        if not (waiting := [(fold(duty.after), duty) for duty in duties if duty.after]):
            return
        successes = History(self._state).successes_since(self._seen_until)
        latest = {name: (ended, origin) for name, ended, origin in successes}
        for name, (ended, origin) in latest.items():
            self._seen_until = max(self._seen_until, ended)
            for after, duty in waiting:
                follows = after == name and duty.key not in origin.chain
                if follows and ended > due.last_due(self._state, duty).timestamp():
                    yield duty, Cause("after", chain=set(origin.chain))


def _changed_at(file: str) -> float:
    """Unlike the modification time, this is not carried along by a move or by sync."""
    try:
        return os.stat(file).st_ctime
    except OSError:
        return _changed_at(os.path.dirname(file))  # A removal changes the folder.
