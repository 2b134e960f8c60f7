"""Transcripts as each agent writes them."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime
from itertools import count

NOON = "2026-03-10T12:00:00.000Z"
_ids = count()


def later(seconds):
    return f"2026-03-10T12:{seconds // 60:02}:{seconds % 60:02}.000Z"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def append(file, *records):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("ab") as handle:
        handle.writelines(r if isinstance(r, bytes) else lines(r) for r in records)
    return file


def claude_file(home, session="s1"):
    return home / f".claude/projects/-work-shop/{session}.jsonl"


def claude_reply(id, output=10, *, model="claude-sonnet-4-5", at=NOON, session="s1", **usage):
    used = {"input_tokens": 100, "output_tokens": output} | usage
    message = {"id": id, "model": model, "usage": used, "content": [{"type": "text", "text": "."}]}
    return {"type": "assistant", "sessionId": session, "timestamp": at, "message": message}


def claude_user(content, **flags):
    return {"type": "user", "message": {"role": "user", "content": content}, **flags}


def claude_call(tool, arguments, output="", ok=True, **flags):
    """A tool call and its result, whose line takes the flags."""
    call = f"toolu_{next(_ids)}"
    use = {"type": "tool_use", "id": call, "name": tool, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": call, "is_error": not ok, "content": output}
    return [{"type": "assistant", "message": {"content": [use]}}, claude_user([result], **flags)]


def claude_run(command, ok=True, output=""):
    return claude_call("Bash", {"command": command}, output, ok)


def codex_file(home, session, folder="sessions/2026/03/10"):
    return home / f".codex/{folder}/rollout-2026-03-10T12-00-00-{session}.jsonl"


def codex(type, at=NOON, /, **payload):
    return {"timestamp": at, "type": type, "payload": payload}


def codex_start(session, at=NOON, **meta):
    return [codex("session_meta", at, id=session, **meta), codex("turn_context", model="gpt-5")]


def codex_count(total, last, at=NOON):
    """Counts are input, of which half is cached, and a tenth of that as output."""

    def usage(n):
        return {"input_tokens": n, "cached_input_tokens": n // 2, "output_tokens": n // 10}

    info = {"total_token_usage": usage(total), "last_token_usage": usage(last)}
    return codex("event_msg", at, type="token_count", info=info)


def copilot(type, /, **data):
    return {"type": type, "timestamp": NOON, "data": data}


def opencode(home, *, session="ses_1", parent=None, created=0, title="", **tables):
    """Adds rows: (id, data) to `message` and `session_message`, (message, data) to `part`."""
    file = home / ".local/share/opencode/opencode.db"
    file.parent.mkdir(parents=True, exist_ok=True)
    row = "id PRIMARY KEY, session_id, time_created, time_updated, data"
    with closing(sqlite3.connect(file)) as database, database:
        database.executescript(f"""PRAGMA journal_mode = WAL;
            CREATE TABLE IF NOT EXISTS session
                (id PRIMARY KEY, parent_id, time_created, directory, title);
            CREATE TABLE IF NOT EXISTS message ({row});
            CREATE TABLE IF NOT EXISTS session_message ({row}, type);
            CREATE TABLE IF NOT EXISTS part (id, message_id, data)""")
        about = (session, parent, created, "/work/shop", title)
        database.execute("REPLACE INTO session VALUES (?, ?, ?, ?, ?)", about)
        for table, rows in tables.items():
            for name, data in rows:
                at = milliseconds(NOON) + next(_ids)
                values = {
                    "message": (name, session, at, at, json.dumps(data)),
                    "session_message": (name, session, at, at, json.dumps(data), data.get("role")),
                    "part": (f"prt_{at}", name, json.dumps(data)),
                }[table]
                database.execute(
                    f"REPLACE INTO {table} VALUES (?{',?' * (len(values) - 1)})", values
                )
    return file


def devin(home, *messages):
    """Each message is (session, chat_message)."""
    file = home / ".local/share/devin/cli/sessions.db"
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("""CREATE TABLE IF NOT EXISTS message_nodes
            (row_id INTEGER PRIMARY KEY, session_id, chat_message, created_at)""")
        rows = ((session, json.dumps(m), milliseconds(NOON) // 1000) for session, m in messages)
        database.executemany("INSERT INTO message_nodes VALUES (NULL, ?, ?, ?)", rows)


def milliseconds(moment):
    return int(datetime.fromisoformat(moment).timestamp() * 1000)
