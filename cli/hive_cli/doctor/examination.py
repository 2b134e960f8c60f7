"""A vault as the checks see it, through its daemon or a copy of its index, and what they find."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from copy import copy
from functools import cached_property
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from hive_aeon.service.workflows import list_problems
from hive_brain.conversations.store import HISTORY_FILE
from hive_brain.core.daemon import find_daemon
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.core.fields import NoFields
from hive_brain.core.routes import STATUS
from hive_brain.core.settings import Embeddings, Settings, load_settings
from hive_brain.core.state import STATE_FILE
from hive_brain.hive import Hive
from hive_brain.index.access import MAIN, own_index
from hive_brain.service.status import status
from hive_brain.vault.problem import Problem


class Finding(NamedTuple):
    """One line of the doctor's output."""

    # Only a fault keeps something from working.
    level: Literal["ok", "advice", "fault"]
    # What was found and, unless all is well, its fix.
    message: str


def ok(message: str) -> Finding:
    return Finding("ok", message)


def advice(message: str) -> Finding:
    """A finding that is worth acting on, though all works."""
    return Finding("advice", message)


def fault(message: str) -> Finding:
    """A finding that keeps something from working."""
    return Finding("fault", message)


class CannotCheckError(Exception):
    """Another check's fault is in the way of this one."""


class StatusReport(Struct):
    """The part of a status that a daemon of any version gives."""

    version: str
    notes: int
    pending: int
    problems: list[Problem]


class Examination:
    """What the checks share about one vault. Each part is loaded when first asked for."""

    def __init__(self, dirs: VaultDirs) -> None:
        self.dirs = dirs
        self.daemon = find_daemon(dirs)
        self.is_served = self.daemon is not None and self.daemon.is_healthy()

    @cached_property
    def settings(self) -> Settings:
        try:
            return load_settings(self.dirs.home)
        except (HiveError, OSError) as error:
            raise CannotCheckError("the settings cannot be used") from error

    @cached_property
    def report(self) -> StatusReport:
        """The status from the daemon or, with none, from a copy of the index and state."""
        if self.daemon and self.is_served:
            try:
                return msgspec.convert(self.daemon.request(STATUS, {}), StatusReport)
            except (HiveError, OSError, msgspec.ValidationError) as error:
                raise CannotCheckError(f"the daemon gives no status ({error})") from error
        try:
            return self._report_from_copy()
        except (HiveError, OSError, sqlite3.Error) as error:
            raise CannotCheckError("the state cannot be opened") from error

    @cached_property
    def scratch_dirs(self) -> VaultDirs:
        """The same vault with a copy of its index, since to open an index is to write to it."""
        dirs = copy(self.dirs)
        try:
            dirs.state = self._scratch.name
            if os.path.isdir(self.dirs.file(MAIN)):
                shutil.copytree(self.dirs.file(MAIN), dirs.file(MAIN))
            self._copy_database(HISTORY_FILE)
        except OSError as error:
            raise CannotCheckError("the index cannot be copied to the temporary folder") from error
        return dirs

    def close(self) -> None:
        if "_scratch" in vars(self):
            self._scratch.cleanup()

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="hive-doctor-")

    def _copy_database(self, file: str) -> None:
        for name in (file, f"{file}-wal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(self.dirs.file(name), os.path.join(self._scratch.name, name))

    def _report_from_copy(self) -> StatusReport:
        settings = msgspec.structs.replace(self.settings, embeddings=Embeddings(enabled=False))
        self._copy_database(STATE_FILE)
        with (
            own_index(self.scratch_dirs, settings, may_start_workers=True) as indexer,
            closing(Hive(self.scratch_dirs, settings, indexer)) as hive,
        ):
            indexer.update()
            found = status(hive, NoFields())
            problems = found.problems + list_problems(hive, NoFields())
        return StatusReport(found.version, found.notes, found.pending, problems)
