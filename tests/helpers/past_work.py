"""Claude Code's transcripts of work in a folder, as the handoff's tests need them."""

import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from helpers.transcripts import append, claude_file, claude_run, claude_user


def work(id, folder, prompt, reply, *, branch="main", hours_ago=1, edits=(), command=None):
    """Adds a prompt, and what the agent did and said to it, to a conversation."""
    records = [claude_user(prompt), *(claude_run(command) if command else ())]
    for path in edits:
        call = {"type": "tool_use", "id": uuid.uuid4().hex, "name": "Write"}
        records.append(_agent(call | {"input": {"file_path": str(folder / path), "content": ""}}))
    if reply:
        records.append(_agent({"type": "text", "text": reply}))
    at = (datetime.now(UTC) - timedelta(hours=hours_ago)).isoformat()
    where = {"sessionId": id, "cwd": str(folder), "gitBranch": branch, "timestamp": at}
    stamped = (record | where | {"uuid": uuid.uuid4().hex} for record in records)
    return append(claude_file(Path.home(), id), *stamped)


def _agent(block):
    return {"type": "assistant", "message": {"role": "assistant", "content": [block]}}
