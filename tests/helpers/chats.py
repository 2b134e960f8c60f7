"""A conversation that Claude Code writes to its transcript, a record at a time."""

import re
import uuid
from datetime import UTC, datetime
from itertools import count

from helpers.transcripts import append

_seconds = count(int(datetime(2026, 3, 10, tzinfo=UTC).timestamp()))


class Chat:
    def __init__(self, home, id, cwd="/gone/shop", branch="main", at=None):
        self.id, self.cwd, self.branch, self.at = id, str(cwd), branch, at
        self.folder = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", self.cwd)
        self.file = self.folder / f"{id}.jsonl"
        self.records = []

    def write(self, *records):
        self.records += records
        append(self.file, *({**record, "sessionId": self.id} for record in records))
        return self

    def add(self, role, *blocks):
        moment = datetime.fromtimestamp(self.at or next(_seconds), UTC).isoformat()
        where = {"cwd": self.cwd, "gitBranch": self.branch, "timestamp": moment}
        message = {"role": role, "content": list(blocks)}
        return self.write({"type": role, "uuid": str(uuid.uuid4()), "message": message, **where})

    def say(self, text):
        return self.add("user", {"type": "text", "text": text})

    def reply(self, text):
        return self.add("assistant", {"type": "text", "text": text})

    def use(self, tool, **given):
        self.call = f"toolu_{uuid.uuid4().hex}"
        return self.add(
            "assistant", {"type": "tool_use", "id": self.call, "name": tool, "input": given}
        )

    def result(self, output="", ok=True):
        result = {"tool_use_id": self.call, "is_error": not ok, "content": output}
        return self.add("user", {"type": "tool_result", **result})

    def run(self, command, output="", ok=True):
        return self.use("Bash", command=command).result(output, ok)

    def edit(self, *files):
        for file in files:
            self.use("Edit", file_path=f"{self.cwd}/{file}").result()
        return self
