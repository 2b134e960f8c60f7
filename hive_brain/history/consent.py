"""What the person lets history read and keep: their imports, their choices and the settings."""

import os
import time
from collections.abc import Sequence
from math import inf

from msgspec.structs import replace

from hive_brain.conversations.model import Grant, Sighting
from hive_brain.conversations.places import Place
from hive_brain.conversations.store import HistoryStore
from hive_brain.core.dates import DAY, parse_age
from hive_brain.core.errors import HiveError
from hive_brain.core.settings import History, load_settings
from hive_brain.history.requests import Choices, ChoicesRequest
from hive_brain.hive import Hive

_FIRST_JOURNAL = 7 * DAY


def choose(hive: Hive, request: ChoicesRequest) -> Choices:
    """Turn the following of conversations, or the journal, on or off."""
    consent, in_settings = hive.history.consent(), history_settings(hive).journal
    if request.follow and not consent.grants:
        raise HiveError("nothing was imported yet: run `hive-brain history import`")
    if request.journal is not None and in_settings not in (None, request.journal):
        raise HiveError("config.toml sets `journal` under [history]: change or remove it there")
    if request.follow is not None:
        consent = replace(consent, follow=request.follow)
    if request.journal is not None:
        consent = replace(consent, journal=request.journal)
    if consent != hive.history.consent():
        hive.history.save_consent(consent)
        journal_start(hive)
    journal = consent.journal if in_settings is None else in_settings
    return Choices(is_following(hive), journal, bool(consent.grants))


def is_following(hive: Hive) -> bool:
    """Whether transcripts may be read without being asked."""
    consent = hive.history.consent()
    return consent.follow and bool(consent.grants)


def is_journal_on(hive: Hive) -> bool:
    """Whether notes about conversations may be written into the vault."""
    in_settings = history_settings(hive).journal
    return bool(hive.history.consent().journal if in_settings is None else in_settings)


def journal_start(hive: Hive, moved_back_to: float = inf) -> float | None:
    """The time from which conversations get a journal note. None while the journal is off.

    A first journal begins a week back. One that is turned on again leaves out its pause.
    """
    if not hive.history.exists:
        return None
    is_on, start = is_journal_on(hive), hive.history.consent().journal_start
    if is_on == (start is not None) and moved_back_to == inf:
        return start
    with hive.history.writing():
        consent = hive.history.consent()
        if (start := consent.journal_start) is None:
            start = time.time() - (0 if consent.has_had_journal else _FIRST_JOURNAL.total_seconds())
        start = min(start, moved_back_to) if is_on else None
        hive.history.save_consent(replace(consent, journal_start=start, has_had_journal=True))
    return start


def history_settings(hive: Hive) -> History:
    """The settings as they are now: an exclusion must not wait for the daemon's next start."""
    try:
        status = os.stat(f"{hive.dirs.home}/config.toml")
    except FileNotFoundError:
        return History()
    version = (status.st_mtime_ns, status.st_size)
    return hive.cached("history settings", version, lambda: load_settings(hive.dirs.home).history)


def ruled_out(hive: Hive) -> list[Sighting]:
    """The stored conversations that the settings exclude, or that are too old."""
    settings = history_settings(hive)
    if not (settings.exclude or settings.max_age):
        return []
    visits = {it.id: it.visits for it in hive.history.sightings()} if settings.exclude else {}
    stored = (
        Sighting(
            it.id,
            project=it.project,
            folder=it.folder,
            ended=it.ended,
            visits=visits.get(it.id, set()),
        )
        for it in hive.history.newest()
    )
    return list(filter(Bounds(settings).forbids, stored))


def idle_exclusions(history: HistoryStore, settings: History) -> list[str]:
    """A warning for each entry of `exclude` that names neither a conversation nor a folder."""
    seen = history.sightings() if settings.exclude else []
    return [
        f"{each.typed!r} under [history] excludes nothing so far: if it should, write the "
        "project's name as `history list` shows it, or the folder's path from ~ or /"
        for each in map(Place, settings.excluded)
        if not (each.is_on_disk or any(map(each.covers, seen)))
    ]


class Bounds:
    """Which conversations may be kept."""

    def __init__(self, settings: History, grants: Sequence[Grant] = ()) -> None:
        self._grants = [(grant.since, grant.project and Place(grant.project)) for grant in grants]
        self._exclusions = [Place(typed) for typed in settings.excluded]
        self._oldest = 0.0
        if age := parse_age(settings.max_age or ""):
            # In whole days, as each removal has the index rebuilt.
            oldest = time.time() - age.total_seconds()
            self._oldest = oldest - oldest % DAY.total_seconds()
        # A file that was last written before this holds nothing that may be kept.
        self.since = max(self._oldest, min((grant.since for grant in grants), default=0))

    def asks_for(self, it: Sighting) -> bool:
        """Whether an import has asked for it, and the settings allow it."""
        return not self.forbids(it) and any(
            it.ended >= since and (not place or place.is_project_of(it))
            for since, place in self._grants
        )

    def forbids(self, it: Sighting) -> bool:
        """Whether the settings rule it out."""
        return it.ended < self._oldest or self.excludes(it)

    def excludes(self, it: Sighting) -> bool:
        """Whether it began in an excluded project, or went to work in one."""
        return any(each.covers(it) for each in self._exclusions)
