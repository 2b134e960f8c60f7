"""Reads Claude Code's transcripts.

Claude Code writes a line for each block of a reply, and each repeats the reply's usage.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from hive_brain.agents.transcripts.prompts import answered, said, tagged
from hive_brain.agents.transcripts.reader import (
    Call,
    Count,
    Edited,
    Ended,
    LineReader,
    Origin,
    Planned,
    Ran,
    Replied,
    Said,
    Talk,
    Text,
    Titled,
    Todos,
    decoded,
    seconds,
    text_of,
    total,
)
from hive_brain.agents.transcripts.tools import (
    digest,
    edited,
    finished_edits,
    stopped,
    text_in,
    todos,
)

_SHELLS = ("Bash", "PowerShell")
_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_SUBAGENTS = ("Agent", "Task")
_NOT_TYPED = (
    "[Request interrupted",
    "Stop hook feedback:",
    "Operation stopped by hook:",
    "Caveat: The messages below",
    "This session is being continued from a previous",
    "Unknown slash command:",
    "Unknown skill:",
    "The user wants to clarify these questions",
    "The user has indicated they have provided enough answers",
)
# How the result of a call begins if the person, a rule or a hook did not let it finish.
_STOPPED = re.compile(
    r"The user doesn't want to|(?:Exit code \d+\n)?\[Request interrupted|Interrupted by user"
    r"|Permission (?:to use|for this)|Claude requested permissions|This command requires approval"
    r"|(?:Hook )?PreToolUse:|<tool_use_error>(?:Sibling tool call|Cancelled|Blocked)"
)
# What the person gave as the reason for refusing a tool call.
_REASON = re.compile(r"the user said:\n(.*?)(?:\n\nNote: The user's next message.*)?\Z", re.S)
# An accepted plan opens a new conversation, as if the person had typed it.
_REPEATED_PLAN = re.compile(
    r"Implement the following plan:\n\n(.*?)\s*If you need specific details from before exiting",
    re.S,
)
_TASK_CREATED = re.compile(r"Task #(\S+) created successfully: (.*)")
_BACKGROUND = ("Command running in background", "Command was manually backgrounded")
# How far back the message is sought that a summary speaks of.
_SUMMARY_REACH_BYTES = 1 << 20


class _CacheWrites(Struct):
    ephemeral_1h_input_tokens: Count = 0


class _Usage(Struct):
    input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    output_tokens: Count = 0
    cache_creation: _CacheWrites | None = None


class _Message(Struct):
    id: str | None = None
    model: str | None = None
    usage: _Usage | None = None
    content: Raw = Raw()


class _Block(Struct):
    type: str = ""
    text: str | None = None
    id: str = ""
    name: str = ""
    input: Raw = Raw()
    tool_use_id: str = ""
    is_error: bool | None = None
    content: Raw = Raw()

    def arguments(self) -> dict[str, Any]:
        return decoded(self.input, dict) or {}

    def output(self) -> str:
        return text_of(decoded(self.content, str | list[Text]))


class _Result(Struct, rename="camel"):
    answers: dict[str, Any] = {}
    agent_id: str = ""
    status: str = ""


class _Source(Struct):
    kind: str = "human"


class _Attachment(Struct, rename="camel"):
    # It is "prompt" for what the person typed while the agent was at work.
    command_mode: str | None = None
    prompt: str | list[Text] | None = None
    is_meta: bool | None = None
    origin: _Source | None = None


class _Line(Struct, rename="camel"):
    type: str
    message: _Message = field(default_factory=_Message)
    attachment: _Attachment | None = None
    uuid: str | None = None
    session_id: str | None = None
    timestamp: Any = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    forked_from: Any = None
    cwd: str | None = None
    git_branch: str | None = None
    parent_uuid: str | None = None
    origin: _Source | None = None
    plan_content: str | None = None
    tool_use_result: Raw = Raw()
    tool_denial_kind: str | None = None
    # Of a change to the queue of prompts.
    operation: str | None = None
    content: Raw = Raw()
    # Of the lines that name a conversation.
    summary: Raw = Raw()
    leaf_uuid: str | None = None
    custom_title: str | None = None
    ai_title: str | None = None

    def result(self) -> _Result:
        return decoded(self.tool_use_result, _Result) or _Result()

    def blocks(self) -> list[_Block]:
        content = decoded(self.message.content, str | list[_Block]) or []
        return [_Block("text", content)] if isinstance(content, str) else content


class ClaudeCode(LineReader[_Line]):
    record = _Line
    learns_from_calls = False

    # The positions of prompts typed during a turn: those that wait, and those that the turn took.
    queued: list[int] = field(default_factory=list)
    taken: list[int] = field(default_factory=list)
    # Newer versions write such a prompt again when it is taken.
    attaches_prompts: bool = False
    # By a task's id: the position of the line that names it, and whether it is done.
    tasks: dict[str, tuple[int, bool]] = field(default_factory=dict)
    # The calls, other than commands and edits, whose results are read, with their tools.
    awaited: dict[str, str] = field(default_factory=dict)
    is_named_by_person: bool = False
    # If so it is named after the conversation that it was copied from.
    is_fork: bool = False
    # Of the plan in the latest record. It is the key, so that a plan is kept once.
    plan_digest: str = ""

    def records(self, path: Path, conversation: str | None) -> Iterator[_Line]:
        for line in super().records(path, conversation):
            if line.type == "queue-operation":
                self._follow_queue(line.operation)
                continue
            if line.attachment and line.attachment.command_mode:
                self.attaches_prompts = True
            elif line.type == "assistant" and self.taken:
                taken, self.taken = self.taken, []
                if not self.attaches_prompts:
                    yield from filter(None, map(self.record_at, taken))
            yield line

    def calls(self, record: _Line) -> Iterator[Call]:
        if record.type != "assistant" or not (used := record.message.usage):
            return
        written, cached = used.cache_creation_input_tokens, used.cache_read_input_tokens
        lasting = used.cache_creation.ephemeral_1h_input_tokens if used.cache_creation else 0
        yield Call(
            key=record.message.id or record.uuid or f"{self.conversation} {self.offset}",
            conversation=record.session_id or self.conversation,
            model=record.message.model,
            at=seconds(record.timestamp),
            input=total(used.input_tokens, written, cached),
            cached=cached or 0,
            cache_written=written or 0,
            kept_an_hour=lasting or 0,
            output=used.output_tokens or 0,
        )

    def events(self, record: _Line) -> Iterator[Talk]:
        self.plan_digest = ""
        self.is_fork |= bool(record.forked_from)
        if record.is_sidechain or record.is_meta or record.is_compact_summary or record.forked_from:
            return
        if record.type == "assistant" and record.message.model != "<synthetic>":
            for block in record.blocks():
                if block.type == "text" and block.text and not record.is_api_error_message:
                    yield Replied(block.text)
                elif block.type == "tool_use":
                    yield from self._use(block)
        elif record.type == "user":
            for block in record.blocks():
                if block.type == "text" and block.text:
                    yield from self._message(block.text, record)
                elif block.type == "tool_result":
                    yield from self._result(block, record)
        elif record.type == "queue-operation":
            prompt = text_of(decoded(record.content, str | list[Text]))
            if not re.fullmatch(r"/[\w:-]+\s*", prompt):
                yield from self._message(prompt, record)
        elif (added := record.attachment) and added.command_mode:
            yield from self._message(text_of(added.prompt), record)
        else:
            yield from self._title(record)

    def origin(self, record: _Line) -> Origin:
        at = seconds(record.timestamp)
        unnamed = f"{record.session_id or self.conversation} {at or self.offset}"
        return Origin(
            conversation=self.conversation,
            key=self.plan_digest or record.uuid or unnamed,
            at=at,
            cwd=record.cwd or "",
            branch="" if record.git_branch == "HEAD" else record.git_branch or "",
        )

    def _follow_queue(self, operation: str | None) -> None:
        if operation == "enqueue":
            self.queued.append(self.position)
        elif operation == "dequeue":  # It becomes a prompt of its own.
            del self.queued[:1]
        else:  # The turn took them, or the person took them back.
            self.taken += self.queued if operation == "remove" else []
            self.queued = []

    def _message(self, text: str, record: _Line) -> Iterator[Talk]:
        if text.startswith("<task-notification>"):  # A subagent in the background has ended.
            yield from self._edits_of(tagged(text, "task-id"))
        elif _is_typed(record):
            yield from self._prompt(text, record)

    def _edits_of(self, subagent: str) -> Iterator[Talk]:
        file = self.path.with_suffix("") / "subagents" / f"agent-{subagent}.jsonl"
        if re.fullmatch(r"[\w-]{1,100}", subagent) and file.is_file():
            reader = ClaudeCode()
            lines = (replace(line, is_sidechain=False) for line in reader.records(file, None))
            yield from finished_edits(event for line in lines for event in reader.talk(line))

    def _prompt(self, text: str, record: _Line) -> Iterator[Talk]:
        if text.startswith("<bash-input>"):
            yield Ran(record.uuid or "", tagged(text, "bash-input"), is_aside=True)
        elif text.startswith("<bash-stdout>"):
            output = "\n".join(tagged(text, tag) for tag in ("bash-stdout", "bash-stderr"))
            yield Ended(record.parent_uuid or "", None, output.strip())
        elif text.startswith(("<command-name>", "<command-message>")):
            yield from _slash_command(text)
        elif plan := record.plan_content or ((found := _REPEATED_PLAN.match(text)) and found[1]):
            self.plan_digest = digest(plan.strip())
            yield Planned(plan)
        elif not text.startswith(_NOT_TYPED):
            yield from said(text)

    def _use(self, block: _Block) -> Iterator[Talk]:
        if block.name in _SHELLS:
            given = block.arguments()
            yield Ran(block.id, text_in(given, "command"), bool(given.get("run_in_background")))
        elif block.name in _EDITORS:
            # A plan is taken when it is put forward, not while it is drafted.
            yield from (e for e in edited(block.id, block.arguments()) if isinstance(e, Edited))
        elif block.name == "ExitPlanMode":
            plan = text_in(block.arguments(), "plan")
            self.plan_digest = digest(plan.strip())
            yield Planned(plan)
        elif block.name == "TodoWrite":
            yield from todos(block.arguments().get("todos"))
        elif block.name == "TaskUpdate":
            yield from self._update_task(block.arguments())
        elif block.name in ("TaskCreate", "AskUserQuestion", *_SUBAGENTS):
            self.awaited[block.id] = block.name

    def _result(self, block: _Block, record: _Line) -> Iterator[Talk]:
        call, tool = block.tool_use_id, self.awaited.pop(block.tool_use_id, "")
        if block.is_error:
            output = block.output()
            if not (record.tool_denial_kind or _STOPPED.match(output)):
                yield Ended(call, False, output)
                return
            yield stopped(call)
            if output.startswith(("The user", "Permission")) and (reason := _REASON.search(output)):
                yield from self._prompt(reason[1], record)
        elif call in self.open_calls:
            output = block.output() if self.open_calls[call] else ""
            yield Ended(call, None if output.startswith(_BACKGROUND) else True, output)
        elif tool == "AskUserQuestion":
            yield from answered(record.result().answers.items())
        elif tool in _SUBAGENTS and (result := record.result()).status == "completed":
            yield from self._edits_of(result.agent_id)
        elif tool == "TaskCreate" and (created := _TASK_CREATED.match(block.output())):
            if all(is_done for _, is_done in self.tasks.values()):
                self.tasks = {}
            self.tasks[created[1]] = (self.position, False)
            yield self._todos()

    def _update_task(self, given: dict[str, Any]) -> Iterator[Todos]:
        task, status = str(given.get("taskId")), given.get("status")
        if not (before := self.tasks.get(task)):
            return
        position = self.position if text_in(given, "subject") else before[0]
        self.tasks[task] = (position, status == "completed" if status else before[1])
        if status == "deleted":
            del self.tasks[task]
        if self.tasks.get(task) != before:
            yield self._todos()

    def _todos(self) -> Todos:
        lines = (self.record_at(position) for position, _ in self.tasks.values())
        return Todos(
            tuple(
                (subject, is_done)
                for (task, (_, is_done)), line in zip(self.tasks.items(), lines, strict=True)
                if line and (subject := _subject(task, line))
            )
        )

    def _title(self, record: _Line) -> Iterator[Titled]:
        if self.is_fork:
            return
        if record.custom_title:
            self.is_named_by_person = True
            yield Titled(record.custom_title)
        elif self.is_named_by_person:
            return
        elif record.ai_title:
            yield Titled(record.ai_title)
        elif record.type == "summary" and self._has_passed(record.leaf_uuid or ""):
            yield Titled(decoded(record.summary, str) or "")

    def _has_passed(self, uuid: str) -> bool:
        """Whether this message came lately. Most summaries are of other conversations."""
        with self.path.open("rb") as file:
            start = file.seek(max(0, self.offset - _SUMMARY_REACH_BYTES))
            before = file.read(self.offset - start)
        return any(f'"uuid":{gap}"{uuid}"'.encode() in before for gap in ("", " "))


def _is_typed(record: _Line) -> bool:
    """Schedules, other agents and channels write prompts too."""
    added = record.attachment
    if added and (added.is_meta or added.command_mode != "prompt"):
        return False
    source = (added or record).origin
    return source is None or source.kind == "human"


def _slash_command(text: str) -> Iterator[Said]:
    """A command that prompts the model, or one of Claude Code's own if words came with it."""
    name, arguments = tagged(text, "command-name"), tagged(text, "command-args")
    if name.startswith("/") and (text.startswith("<command-message>") or " " in arguments):
        yield from said(f"{name} {arguments}")


def _subject(task: str, line: _Line) -> str:
    """A task's name, from the line that made or renamed it."""
    for block in line.blocks():
        if (created := _TASK_CREATED.match(block.output())) and created[1] == task:
            return created[2]
        if str((given := block.arguments()).get("taskId")) == task:
            return text_in(given, "subject")
    return ""
