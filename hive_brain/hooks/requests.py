"""A moment in an agent's conversation, in one shape for all agents, and what to tell the agent."""

from typing import Literal

from msgspec import Struct

from hive_brain.core.fields import Edit, FilePath

HookEventName = Literal[
    "session-start", "prompt", "before-tool", "after-edit", "session-end", "compaction"
]


class HookEvent(Struct, kw_only=True, forbid_unknown_fields=True):
    # The agent that is really running, whichever one's settings named the hook.
    agent: str
    event: HookEventName
    conversation: str = ""
    cwd: FilePath
    # Why a session starts: startup, resume, clear or compact.
    source: str = ""
    prompt: str = ""
    # With absolute paths.
    edits: tuple[Edit, ...] = ()
    transcript: FilePath | None = None
    # False where the agent drops a hook's context at this event, so none counts as delivered.
    takes_context: bool = True


class HookReply(Struct):
    # For the model.
    context: str = ""
    # Why the tool call must not happen.
    deny: str = ""
    # For the person.
    notice: str = ""
