"""What the person lets history read and keep: their imports, their choices and the settings."""

import os
import time
from fnmatch import fnmatchcase
from math import inf

from msgspec.structs import replace

from hive_brain.conversations.model import Grant, Sighting
from hive_brain.conversations.projects import is_called
from hive_brain.core.dates import DAY, parse_duration
from hive_brain.core.errors import HiveError
from hive_brain.core.git import is_checkout
from hive_brain.core.settings import History, load_settings
from hive_brain.history.memory_files import dashed
from hive_brain.history.requests import Choices, ChoicesRequest
from hive_brain.hive import Hive
from hive_brain.projects.names import canonical_project, project_names

# Any conversation may leave a file there.
_SCRATCH = ("/tmp", "/private/tmp", "/var/tmp")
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
    visits = hive.history.visits()
    stored = (
        Sighting(
            it.id,
            project=it.project,
            folder=it.folder,
            ended=it.ended,
            visits=visits.get(it.id, {}),
        )
        for it in hive.history.newest()
    )
    return list(filter(Bounds(settings).forbids, stored))


class Bounds:
    """Which conversations may be kept."""

    def __init__(self, settings: History, grants: tuple[Grant, ...] = ()) -> None:
        self._grants = grants
        self._excluded = settings.exclude
        self._oldest = 0.0
        if settings.max_age:
            # In whole days, as each removal has the index rebuilt.
            oldest = time.time() - parse_duration(settings.max_age).total_seconds()
            self._oldest = oldest - oldest % DAY.total_seconds()
        self._matches: dict[tuple[str, ...], bool] = {}
        # A file that was last written before this holds nothing that may be kept.
        self.since = max(self._oldest, min((grant.since for grant in self._grants), default=0))

    def asks_for(self, it: Sighting) -> bool:
        """Whether an import has asked for it, and the settings allow it."""
        return not self.forbids(it) and any(
            it.ended >= grant.since
            and (not grant.project or self._is_in(it.project, it.folder, grant.project))
            for grant in self._grants
        )

    def forbids(self, it: Sighting) -> bool:
        """Whether the settings rule it out."""
        return it.ended < self._oldest or self.excludes(it)

    def excludes(self, it: Sighting) -> bool:
        """Whether it began in an excluded project, or went to work in one."""
        return any(
            self._is_in(it.project, it.folder, typed) or self._has_visited(it, typed)
            for typed in self._excluded
        )

    def _has_visited(self, it: Sighting, typed: str) -> bool:
        # A plain folder that is called `api` is not the project of that name.
        return typed.rstrip("/") not in _SCRATCH and any(
            self._is_in(project, folder, typed)
            for folder, project in it.visits.items()
            if project or typed.startswith(("/", "~"))
        )

    def _is_in(self, *key: str) -> bool:
        if key not in self._matches:
            self._matches[key] = _is_in(*key)
        return self._matches[key]


def _is_in(project: str, folder: str, typed: str) -> bool:
    """Whether a checkout is in what a person named: a project, or a folder and all within it."""
    if folder.startswith("-"):  # Of a memory file whose folder is gone.
        return f"-{dashed(os.path.expanduser(typed)).strip('-')}-".lower() in f"{folder}-".lower()
    if not typed.startswith(("/", "~")):
        return is_called(project, typed) or is_called(folder, typed)
    path = os.path.normpath(os.path.expanduser(typed))
    patterns = {
        f"{each.rstrip('/').replace('[', '[[]')}/*" for each in (path, os.path.realpath(path))
    }
    if any(fnmatchcase(f"{each}/", pattern) for each in (folder, project) for pattern in patterns):
        return True
    is_top = is_checkout(path)  # Then its other clones are meant too.
    return is_top and canonical_project(project) in map(canonical_project, project_names(path))
