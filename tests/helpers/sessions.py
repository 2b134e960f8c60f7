"""Claude Code's transcripts of whole conversations, at times counted back from now."""

import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

from helpers.transcripts import append, claude_file, claude_run, claude_user

HOUR, DAY = 3600, 86_400
FINDING = (
    "The root cause was a stale lock file, which the deploy script never removed. "
    "We decided to use flock instead of a lock file.\n\n"
    "Next steps:\n- Add a regression test for the zymurgy lock"
)


def converse(id, prompt, reply=FINDING, *, ago=HOUR, edits=("deploy.sh",), runs=(), cwd="/w/shop"):
    """Adds an exchange to a conversation."""
    tools = [
        {"type": "tool_use", "id": uuid.uuid4().hex, "name": "Edit", "input": {"file_path": path}}
        for path in (f"{cwd}/{name}" for name in edits)
    ]
    records = [
        claude_user(prompt),
        *(record for command in runs for record in claude_run(command)),
        *(
            {"type": "assistant", "message": {"content": [part]}}
            for part in (*tools, {"type": "text", "text": reply})
        ),
    ]
    at = datetime.fromtimestamp(time.time() - ago, UTC).isoformat()
    where = {"sessionId": id, "cwd": str(cwd), "gitBranch": "main", "timestamp": at}
    stamped = (record | where | {"uuid": uuid.uuid4().hex} for record in records)
    return append(claude_file(Path.home(), id), *stamped)
