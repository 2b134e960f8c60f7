"""The record of runs.

Each step is on disk before the next begins, so that a run can resume.
"""

import sqlite3
import time
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from hive_aeon.workflows.step import Outcome
from hive_brain.core.database import Database
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError, NotFoundError
from hive_brain.core.locks import Lock
from hive_brain.index.entry import key_of
from hive_brain.notes.model import fold
from hive_brain.vault.journal import Journal

RUNS_KEPT = 200

Trigger = Literal["manual", "schedule", "on_change", "after"]


class BusyError(HiveError):
    """The workflow is running already."""


class StepReport(Struct):
    kind: str
    id: str | None
    outcome: Outcome
    detail: str
    # `2` is the second step, `2[3]` its third item, `2.1` the first step of a workflow it calls.
    position: str
    attempts: int = 1
    # In seconds since 1970.
    started: float = field(default_factory=time.time)
    verified: list[str] = []
    unverified: list[str] = []


class Run(Struct):
    id: str
    name: str
    # `failed` until it has ended, since that is what a crash leaves behind.
    outcome: Outcome
    started: str
    steps: list[StepReport] = []
    trigger: Trigger = "manual"
    # Cut short by a crash, a stop or Ctrl-C.
    interrupted: bool = False
    # Positions whose `if` did not hold.
    skipped: list[str] = []
    changed: list[str] = []
    verified: list[str] = []
    unverified: list[str] = []


class RunOrigin(Struct):
    """What a run was started with."""

    path: str
    digest: str
    inputs: dict[str, str]
    # The notes that set it off, and the workflows that led to it, itself included.
    changed: list[str]
    chain: set[str]
    runs_programs: bool


class RunLog:
    """Reads and writes the runs and their steps in the state database."""

    def __init__(self, state: Database) -> None:
        self._state = state

    def begin(self, run: Run, origin: RunOrigin) -> None:
        """Record that a run has started or resumed."""
        self._state.execute(
            """INSERT INTO runs VALUES (?, ?, ?, NULL, NULL, ?, ?)
            ON CONFLICT (id) DO UPDATE SET ended = NULL, outcome = NULL""",
            *(run.id, fold(run.name), time.time(), *map(msgspec.json.encode, (run, origin))),
        )

    def end(self, run: Run) -> None:
        """Record a run's report, and drop the workflow's runs beyond `RUNS_KEPT`."""
        old = "SELECT id FROM runs WHERE name = ? ORDER BY started DESC LIMIT -1 OFFSET ?"
        with self._state.transaction() as connection:
            connection.execute(
                "UPDATE runs SET ended = ?, outcome = ?, report = ? WHERE id = ?",
                (time.time(), run.outcome, msgspec.json.encode(run), run.id),
            )
            if run.outcome == "succeeded":  # What the steps gave is private, and needed no more.
                connection.execute("DELETE FROM steps WHERE run = ?", (run.id,))
            for table, column in (("steps", "run"), ("runs", "id")):
                sql = f"DELETE FROM {table} WHERE {column} IN ({old})"
                connection.execute(sql, (fold(run.name), RUNS_KEPT))

    def record(self, run_id: str, step: StepReport, gives: dict[str, Any] | None = None) -> None:
        """Record a step's report and, if it succeeded, what it `gives` to later steps."""
        given = None if gives is None else msgspec.json.encode(gives)
        sql = "REPLACE INTO steps VALUES (?, ?, ?, ?)"
        self._state.execute(sql, run_id, step.position, msgspec.json.encode(step), given)

    def steps(self, run_id: str) -> list[StepReport]:
        reports = self._state.column(
            "SELECT report FROM steps WHERE run = ? ORDER BY rowid", run_id
        )
        return [msgspec.json.decode(report, type=StepReport) for report in reports]

    def given(self, run_id: str, position: str) -> dict[str, Any] | None:
        """What the step gave, if it has succeeded."""
        sql = "SELECT gives FROM steps WHERE run = ? AND position = ?"
        gives = self._state.value(sql, run_id, position)
        return None if gives is None else msgspec.json.decode(gives, type=dict[str, Any])

    def find(self, run_id: str) -> tuple[Run, RunOrigin]:
        for found in self._select("id = ?", run_id):
            return found
        raise NotFoundError(f"there is no run {run_id!r}; `hive-brain aeon runs` shows them")

    def ended(self, name: str | None, limit: int = RUNS_KEPT) -> list[tuple[Run, RunOrigin]]:
        """The runs that have ended, of one workflow or of all, newest first."""
        named = "name = ?1" if name else "?1 IS NULL"
        clause = f"{named} AND ended IS NOT NULL ORDER BY started DESC LIMIT ?2"
        return self._select(clause, fold(name) if name else None, limit)

    def unended(self) -> list[tuple[Run, RunOrigin]]:
        """The runs that are under way, and those that a crash left behind."""
        return self._select("ended IS NULL")

    def waiting(self) -> list[tuple[Run, RunOrigin]]:
        """The runs that stopped at a gate, newest first."""
        return self._select("outcome = 'waiting' ORDER BY started DESC")

    def outcomes_since(self, moment: float) -> list[tuple[str, str, int]]:
        """How runs have ended since then: workflow name, outcome and count, by name."""
        sql = """SELECT json_extract(CAST(report AS TEXT), '$.name'), outcome, count(*) FROM runs
            WHERE ended > ? GROUP BY name, outcome ORDER BY name, 3 DESC"""
        return self._state.rows(sql, moment)

    def latest_of_each(self, limit: int) -> list[Run]:
        """The last run that has ended of each workflow, newest first."""
        last = "SELECT id, max(started) FROM runs WHERE ended IS NOT NULL GROUP BY name"
        clause = f"id IN (SELECT id FROM ({last})) ORDER BY started DESC LIMIT ?"
        return [run for run, _ in self._select(clause, limit)]

    def successes_since(self, moment: float) -> list[tuple[str, float, RunOrigin]]:
        """The runs that have succeeded since then: folded name, end and origin, oldest first."""
        sql = """SELECT name, ended, origin FROM runs
            WHERE ended > ? AND outcome = 'succeeded' ORDER BY ended"""
        rows = self._state.rows(sql, moment)
        return [(name, end, msgspec.json.decode(data, type=RunOrigin)) for name, end, data in rows]

    def authors(self, path: str, digest: str | None, moment: float) -> set[str]:
        """The workflows that led to a note's having this content since this moment."""
        during = "started <= ?1 AND (ended IS NULL OR ended >= ?1)"
        writer = Journal(self._state).act_that_wrote(path, digest)
        # A program's writes are not journalled, so it answers for all that changed while it ran.
        return {
            name
            for run, origin in self._select(during, moment)
            if run.id == writer or origin.runs_programs
            for name in origin.chain
        }

    def _select(self, clause: str, *parameters: object) -> list[tuple[Run, RunOrigin]]:
        rows = self._state.rows(f"SELECT report, origin FROM runs WHERE {clause}", *parameters)
        return [
            (msgspec.json.decode(run, type=Run), msgspec.json.decode(origin, type=RunOrigin))
            for run, origin in rows
        ]


def lock_for(dirs: VaultDirs, name: str) -> Lock:
    """The lock that a workflow holds while it runs."""
    return Lock(dirs.file(f"run-{key_of(fold(name)):x}.lock"))


def redate_runs(connection: sqlite3.Connection, latest: float) -> None:
    """Move runs that lie after `latest` back to it, a millisecond apart to keep their order."""
    sql = """UPDATE runs SET started = ?1 - ((SELECT max(rowid) FROM runs) - rowid) / 1e3,
        ended = min(ended, ?1) WHERE started > ?1 OR ended > ?1"""
    connection.execute(sql, (latest,))
