"""Takes a purged memory out of the state folder: its databases and its logs."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from hive_brain.core.database import Database
from hive_brain.hive import Hive
from hive_brain.language.analyzer import analyze
from hive_brain.memory.purge.traces import PURGED, Traces

# In any other table, a row that quotes the memory is deleted.
_SPARED_TABLES = (
    *("writes", "runs", "steps"),  # They are changed instead.
    *("team", "decisions", "approvals", "duties", "failures"),  # A person's rules and workflows.
    *("agent_calls", "model_calls"),  # Many rows, and only counters.
)
_RECORDS = {"runs": ("id", "report", "origin"), "steps": ("run", "report", "gives")}
# In a run's record. The other fields are our own words, or name its workflow.
_FREE_TEXT = ("detail", "verified", "unverified", "inputs")
_WRITES_A_MEMORY = re.compile(r"hive-brain (?:remember|evolve)\b")
_LOGS = ("daemon.log*", "daemon.out*")


def purge_state(hive: Hive, traces: Traces) -> None:
    """Erase every trace from the databases, the logs and the scratch folders."""
    purge_runs(hive.state, traces)
    _purge_searches(hive.state, traces)
    for database in (hive.state, hive.hook_state):
        _delete_rows(database, traces)
        database.scrub()
    state = Path(hive.dirs.state)
    for file in (file for pattern in _LOGS for file in state.glob(pattern)):
        _purge_log(file, traces)
    # No run is under way, so these are the scratch folders of agents that crashed.
    shutil.rmtree(state / "agents", ignore_errors=True)


def purge_runs(state: Database, traces: Traces) -> None:
    """Erase it from the records of runs. Each keeps its shape, so the run can still be resumed."""
    cells = [
        (table, column, *row)
        for table, (run, *columns) in _RECORDS.items()
        for column in columns
        for row in state.rows(f"SELECT rowid, {run}, {column} FROM {table} WHERE {column} NOTNULL")
    ]
    # Only in these is a short phrase taken to be the memory's.
    involved = {run for *_, run, data in cells if traces.is_in(_text(data))}
    with state.transaction() as connection:
        for table, column, rowid, run, data in cells:
            if run in involved:
                erase = _erased_values if column == "gives" else _erased_record
                data = msgspec.json.encode(erase(msgspec.json.decode(data), traces))
                sql = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
                connection.execute(sql, (data, rowid))


def _erased_record(record: dict[str, Any], traces: Traces) -> dict[str, Any]:
    for name, value in record.items():
        if name in _FREE_TEXT:
            record[name] = _with_strings(value, lambda s: PURGED if traces.may_be_in(s) else s)
        elif name == "changed":
            record[name] = [PURGED if traces.is_in(path) else path for path in value]
        elif name == "steps":
            record[name] = [_erased_record(step, traces) for step in value]
    return record


def _erased_values(value: Any, traces: Traces) -> Any:
    """A step's result without the memory. Lists keep their length, for a resumed `for_each`."""
    match value:
        case dict() if any(map(traces.is_name, value.values())):  # Such as a hit of `recall`.
            return _with_strings(value, lambda _: PURGED)
        case dict():
            return {
                PURGED if traces.is_in(key) else key: _erased_values(item, traces)
                for key, item in value.items()
            }
        case list():
            return [_erased_values(item, traces) for item in value]
        case str():
            lines = value.split("\n")
            text = "\n".join(x for x in lines if not (traces.is_in(x) or traces.is_all_of(x)))
            return PURGED if traces.is_in(text) or (value and not text) else text
    return value


def _with_strings(value: Any, change: Callable[[str], str]) -> Any:
    match value:
        case dict():
            return {key: _with_strings(item, change) for key, item in value.items()}
        case list():
            return [_with_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _purge_searches(state: Database, traces: Traces) -> None:
    """Delete the searches for it. A task is stored as its sorted terms, so it shows no phrase."""
    terms = set(analyze(traces.text))
    for task in state.column("SELECT DISTINCT task FROM searches"):
        if len(terms.intersection(task.split())) >= max(2, len(task.split()) / 2):
            state.execute("DELETE FROM searches WHERE task = ?", task)


def _delete_rows(database: Database, traces: Traces) -> None:
    for table in database.column("SELECT name FROM sqlite_master WHERE type = 'table'"):
        if table in _SPARED_TABLES:
            continue
        with database.transaction() as connection:
            for rowid, *cells in connection.execute(f"SELECT rowid, * FROM {table}").fetchall():
                text = "\n".join(map(_text, cells))
                if (traces.may_be_in if _WRITES_A_MEMORY.search(text) else traces.is_in)(text):
                    connection.execute(f"DELETE FROM {table} WHERE rowid = ?", (rowid,))


def _text(cell: object) -> str:
    """A cell as text. Bytes are MessagePack, JSON or a path."""
    if not isinstance(cell, bytes):
        return str(cell)
    try:
        return str(msgspec.msgpack.decode(cell))
    except (msgspec.DecodeError, UnicodeDecodeError):
        return cell.decode(errors="replace")


def _purge_log(file: Path, traces: Traces) -> None:
    """Drop the lines that quote it, in place, since the daemon holds the file open."""
    lines = file.read_bytes().splitlines(keepends=True)
    kept = [line for line in lines if not traces.is_in(line.decode(errors="replace"))]
    if kept != lines:
        file.write_bytes(b"".join(kept))
