"""A SQLite file with numbered migrations, safe to share between threads."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from hive_brain.core.errors import HiveError

# A condition on a list of any length, which is bound as JSON.
AMONG = "IN (SELECT value FROM json_each(?))"


class NewerFormatError(HiveError, sqlite3.DatabaseError):
    """A newer hive-brain wrote the database.

    To a store that can be rebuilt, this is damage like any other.
    """


class Database:
    """An open SQLite file, migrated to its newest format.

    Reads use their own connection, so they never wait for a transaction. If it is `durable`, each
    commit waits for the disk.
    """

    def __init__(self, path: str, migrations: Sequence[str], *, durable: bool = False) -> None:
        self._writing = threading.Lock()
        self._reading = threading.Lock()
        self._writer, self._reader = (
            sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
            for _ in range(2)
        )
        self._writer.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self._writer.execute("PRAGMA secure_delete = ON")  # What is purged must not linger.
        if self.value("PRAGMA user_version") != len(migrations):
            self._migrate(path, migrations)

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        """All the rows of a query."""
        with self._reading:
            return self._reader.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: object) -> list[Any]:
        """The first column of every row of a query."""
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, *parameters)), None)

    def version(self) -> int:
        """A number that changes with every commit, by any process."""
        return int(self.value("PRAGMA data_version"))

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """A connection to write with. It commits at the end of the block, or rolls back."""
        with self._writing, self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer

    def execute(self, sql: str, *parameters: object) -> None:
        """Run one statement in a transaction of its own."""
        with self.transaction() as connection:
            connection.execute(sql, parameters)

    def scrub(self) -> None:
        """Rewrite the file and empty the write-ahead log, which may still hold deleted rows."""
        with self._writing, self._reading:
            self._writer.execute("VACUUM")
            self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._writing, self._reading:
            self._reader.close()
            self._writer.close()

    def _migrate(self, path: str, migrations: Sequence[str]) -> None:
        refuse_newer(path, self.value("PRAGMA user_version"), migrations)
        self._writer.execute("PRAGMA journal_mode = WAL")
        with self.transaction() as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            refuse_newer(path, version, migrations)  # Another process may have been quicker.
            for migration in migrations[version:]:
                for statement in migration.split(";"):
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(migrations)}")


def read_only_rows(path: str, sql: str) -> list[Any]:
    """Query a file without making or migrating it. One that cannot be read has no rows."""
    try:
        with closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(sql).fetchall()
    except sqlite3.Error:
        return []


def refuse_newer(path: str, version: int, migrations: Sequence[str]) -> None:
    """Raise NewerFormatError if the file's version is past the last of these migrations."""
    if version > len(migrations):
        raise NewerFormatError(
            f"{path} is in format {version}, and this hive-brain knows format {len(migrations)}: "
            "upgrade hive-brain"
        )
