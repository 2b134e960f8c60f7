"""The state database: what cannot be rebuilt from the vault. docs/formats.md describes its tables.

A migration's number is the format's version. To change a table, append one: none is ever edited.
"""

import json
import sqlite3
from collections.abc import Collection

from hive_brain.core.database import AMONG, Database, NewerFormatError
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.core.locks import Lock

_VERSION_1 = """
CREATE TABLE writes (
    id INTEGER PRIMARY KEY,
    act TEXT NOT NULL,
    what TEXT NOT NULL,
    path TEXT NOT NULL,
    written REAL NOT NULL,
    digest TEXT NOT NULL,
    is_new INTEGER NOT NULL,
    is_ours INTEGER NOT NULL,
    patch BLOB
);
CREATE INDEX writes_by_act ON writes (act);
CREATE INDEX writes_by_path ON writes (path, id);
CREATE TABLE recalls (memory TEXT PRIMARY KEY, served REAL NOT NULL);
CREATE TABLE model_calls (
    id INTEGER PRIMARY KEY,
    run TEXT,
    called REAL NOT NULL,
    provider TEXT NOT NULL,
    model TEXT NOT NULL,
    is_settled INTEGER NOT NULL,
    cost REAL,
    input_tokens INTEGER,
    cached_tokens INTEGER,
    output_tokens INTEGER,
    response_id TEXT
);
CREATE INDEX model_calls_by_time ON model_calls (called);
CREATE TABLE searches (
    task TEXT NOT NULL,
    source TEXT NOT NULL,
    searched REAL NOT NULL,
    findings BLOB NOT NULL,
    PRIMARY KEY (task, source)
);
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    started REAL NOT NULL,
    ended REAL,
    outcome TEXT,
    report BLOB NOT NULL,
    origin BLOB NOT NULL
);
CREATE INDEX runs_by_name ON runs (name, started);
CREATE INDEX runs_by_end ON runs (ended);
CREATE TABLE steps (
    run TEXT NOT NULL,
    position TEXT NOT NULL,
    report BLOB NOT NULL,
    gives BLOB,
    PRIMARY KEY (run, position)
);
CREATE TABLE approvals (path TEXT PRIMARY KEY, digest TEXT NOT NULL);
CREATE TABLE failures (name TEXT PRIMARY KEY, digest TEXT NOT NULL, count INTEGER NOT NULL);
CREATE TABLE duties (name TEXT PRIMARY KEY, timing TEXT NOT NULL, last_due REAL NOT NULL);

CREATE TABLE team (id INTEGER PRIMARY KEY, owners BLOB NOT NULL, signature TEXT NOT NULL);
CREATE TABLE decisions (lesson TEXT PRIMARY KEY, path TEXT NOT NULL, decision BLOB NOT NULL);
CREATE TABLE stopped (
    lesson TEXT NOT NULL,
    path TEXT NOT NULL,
    found TEXT NOT NULL,
    author TEXT NOT NULL,
    stopped REAL NOT NULL,
    PRIMARY KEY (lesson, path, found, author)
);

CREATE TABLE remarks (
    digest TEXT PRIMARY KEY,
    heard REAL NOT NULL
);
CREATE INDEX remarks_by_time ON remarks (heard);
CREATE TABLE agent_lines (
    path TEXT PRIMARY KEY,
    cwd TEXT NOT NULL,
    noted REAL NOT NULL,
    modified INTEGER NOT NULL,
    written BLOB NOT NULL
);
CREATE TABLE hand_fixes (
    cwd TEXT NOT NULL,
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    suffix TEXT NOT NULL,
    seen REAL NOT NULL
);

CREATE TABLE deliveries (
    conversation TEXT NOT NULL,
    day TEXT NOT NULL,
    hooked_in TEXT,
    latest REAL NOT NULL,
    searches INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    pack_tokens INTEGER NOT NULL,
    note_tokens INTEGER NOT NULL,
    PRIMARY KEY (conversation, day)
);
CREATE INDEX deliveries_by_time ON deliveries (latest);
CREATE TABLE machine AS SELECT lower(hex(randomblob(4))) AS id;

-- How far each was read: for its counters, with no conversation, or for a conversation.
CREATE TABLE transcripts (
    conversation TEXT NOT NULL,
    path BLOB NOT NULL,
    agent TEXT NOT NULL,
    signature TEXT NOT NULL,
    reader BLOB NOT NULL,
    PRIMARY KEY (conversation, path)
);
CREATE TABLE agent_calls (
    agent TEXT NOT NULL,
    key TEXT NOT NULL,
    conversation TEXT NOT NULL,
    model TEXT NOT NULL,
    at REAL NOT NULL,
    day TEXT NOT NULL,
    input INTEGER NOT NULL,
    cached INTEGER NOT NULL,
    cache_written INTEGER NOT NULL,
    kept_an_hour INTEGER NOT NULL,
    output INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    original TEXT,
    is_copy INTEGER NOT NULL DEFAULT 0,
    cost REAL,
    UNIQUE (agent, key)
);
-- It holds all that a report reads, in the order in which it is summed.
CREATE INDEX agent_calls_by_day ON agent_calls (
    day, agent, conversation, model, at, input, cached, cache_written, output, calls, cost,
    is_copy
);
CREATE INDEX agent_calls_unpriced ON agent_calls (model) WHERE cost IS NULL;
CREATE INDEX agent_calls_of_forks ON agent_calls (original) WHERE original IS NOT NULL;
-- A row without steps marks a prompt.
CREATE TABLE commands (
    id INTEGER PRIMARY KEY,
    kept REAL NOT NULL,
    conversation TEXT NOT NULL,
    call TEXT,
    steps TEXT NOT NULL,
    hides_failure INTEGER NOT NULL,
    is_ok INTEGER,
    UNIQUE (conversation, call)
);
CREATE TABLE settled_drafts (steps TEXT PRIMARY KEY)
"""

MIGRATIONS = (_VERSION_1,)

STATE_FILE = "state.db"
FIX_FOR_DAMAGE = "restore it, or move it away and lose undo, runs, approvals and pinned owners"
_CONVERSATIONS = """
    CREATE TABLE told (
        conversation TEXT NOT NULL,
        item TEXT NOT NULL,
        at REAL NOT NULL,
        PRIMARY KEY (conversation, item)
    );
    CREATE INDEX told_by_time ON told (at);
    CREATE TABLE touches (
        project TEXT NOT NULL,
        path TEXT NOT NULL,
        conversation TEXT NOT NULL,
        agent TEXT NOT NULL,
        at REAL NOT NULL,
        PRIMARY KEY (project, path, conversation)
    )
"""


def open_state(dirs: VaultDirs) -> Database:
    """Open the vault's state database, creating or migrating it if need be."""
    path = dirs.file(STATE_FILE)
    # SQLite does not wait its turn when two processes switch a new file to WAL at once.
    with Lock(dirs.file("state.lock")):
        try:
            return Database(path, MIGRATIONS, durable=True)
        except NewerFormatError:
            raise
        except sqlite3.DatabaseError as error:
            raise HiveError(f"cannot open {path} ({error}): {FIX_FOR_DAMAGE}") from error


def read_machine_id(state: Database) -> str:
    return str(state.value("SELECT id FROM machine"))


def open_hook_state(dirs: VaultDirs) -> Database:
    """Open the database of what hooks have told each conversation lately.

    Its commits do not wait for the disk, as losing it costs only a repeat.
    """
    with Lock(dirs.file("conversations.lock")):
        return Database(dirs.file("conversations.db"), [_CONVERSATIONS])


def forget_touches(hook_state: Database, conversations: Collection[str]) -> None:
    """Delete the record of which files these conversations edited."""
    sql = f"DELETE FROM touches WHERE conversation {AMONG}"
    hook_state.execute(sql, json.dumps(list(conversations)))
