"""Reads Copilot CLI's transcripts.

Copilot CLI records each call. Older versions give full counts only when a run ends, either
for that run or for all runs so far.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field

from hive_brain.agents.transcripts.prompts import said
from hive_brain.agents.transcripts.reader import (
    Call,
    Count,
    Ended,
    LineReader,
    Ran,
    Talk,
    decoded,
    seconds,
)

_SUCCEEDED = re.compile(r"exit code 0>\s*\Z")


class _Usage(Struct, rename="camel"):
    input_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    output_tokens: Count = 0
    model: str | None = None

    def counts(self, calls: int | None) -> list[int]:
        cache = (self.cache_read_tokens, self.cache_write_tokens)
        return [count or 0 for count in (self.input_tokens, *cache, self.output_tokens, calls)]


class _Requests(Struct):
    count: Count = 0


class _Metrics(Struct):
    usage: _Usage = field(default_factory=_Usage)
    requests: _Requests = field(default_factory=_Requests)

    def counts(self) -> list[int]:
        return self.usage.counts(self.requests.count)


class _Result(Struct):
    content: str = ""


class _Data(Struct, rename="camel"):
    model: str | None = None
    new_model: str | None = None
    selected_model: str | None = None
    output_tokens: Count = 0
    usage: _Usage | None = None
    model_metrics: dict[str, _Metrics] | None = None
    content: Raw = Raw()
    source: str | None = None
    tool_call_id: str = ""
    tool_name: str = ""
    arguments: Any = None
    success: bool = False
    result: Raw = Raw()


class _Line(Struct, rename="camel"):
    type: str
    data: _Data
    id: str | None = None
    timestamp: datetime | None = None
    # Set for a subagent.
    agent_id: str | None = None


class Copilot(LineReader[_Line]):
    record = _Line

    model: str | None = None
    records_calls: bool = False
    run: int = 0
    # Of the run so far.
    replies: int = 0
    output: int = 0
    # By model, as the last run's end gave them.
    reported: dict[str, list[int]] = field(default_factory=dict)

    @staticmethod
    def may_hold(path: Path, conversation: str) -> bool:
        return path.parent.name == conversation

    def named_by(self, path: Path) -> str:
        return path.parent.name

    def calls(self, record: _Line) -> Iterator[Call]:
        data, run = record.data, f"{self.conversation} {self.run}"
        self.model = data.model or data.new_model or data.selected_model or self.model
        if record.type == "session.usage_record" and data.usage:
            self.records_calls = True
            key = record.id or f"{self.conversation} at {self.offset}"
            yield self._call(record, key, data.usage.model, data.usage.counts(1))
        elif self.records_calls:
            return
        elif record.type == "assistant.message":
            self.replies += 1
            self.output += data.output_tokens or 0
            # It stands for a run that never ends, and gives way to the first of the full counts.
            yield self._call(record, f"{run} 0", self.model, [0, 0, 0, self.output, self.replies])
        elif record.type == "session.shutdown" and data.model_metrics:
            used = self._of_this_run({name: m.counts() for name, m in data.model_metrics.items()})
            for place, model in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
                yield self._call(record, f"{run} {place}", model, used[model])
            self.run, self.replies, self.output = self.run + 1, 0, 0

    def events(self, record: _Line) -> Iterator[Talk]:
        data = record.data
        if record.agent_id:
            return
        if record.type == "user.message" and data.source in (None, "user"):
            yield from said(decoded(data.content, str))
        elif record.type == "tool.execution_start" and data.tool_name == "bash":
            if isinstance(data.arguments, dict):
                yield Ran(data.tool_call_id, str(data.arguments.get("command", "")))
        elif record.type == "tool.execution_complete":
            output = (decoded(data.result, _Result) or _Result()).content
            yield Ended(data.tool_call_id, data.success and bool(_SUCCEEDED.search(output)), output)

    def _of_this_run(self, now: dict[str, list[int]]) -> dict[str, list[int]]:
        """Counts are running totals if none fell, and their growth fits this run's replies."""
        before, self.reported = self.reported, now
        growth = {
            model: [a - b for a, b in zip(counts, before.get(model, [0] * 5), strict=True)]
            for model, counts in now.items()
        }
        if before.keys() - now.keys() or any(min(counts) < 0 for counts in growth.values()):
            return now

        def misfit(used: dict[str, list[int]]) -> int:
            *_, output, calls = map(sum, zip(*used.values(), strict=True))
            return abs(output - self.output) if self.output else abs(calls - self.replies)

        return min(growth, now, key=misfit) if self.replies else growth

    def _call(self, record: _Line, key: str, model: str | None, counts: list[int]) -> Call:
        return Call(
            key=key,
            conversation=self.conversation,
            model=model,
            at=seconds(record.timestamp),
            input=counts[0],
            cached=counts[1],
            cache_written=counts[2],
            output=counts[3],
            calls=counts[4] or 1,
        )
