"""What a workflow asks of an agent, and how a tool call can go wrong."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from hive_brain.core.errors import HiveError
from hive_brain.core.settings import ToolName
from hive_brain.llm.chat import Reasoning

CommandGuard = Literal["no-force-push", "no-destructive-shell"]
MaxTokens = Annotated[int, Meta(ge=1, le=200_000)]
Text = Annotated[str, Meta(pattern=r"\S")]

DEFAULT_TOOLS: tuple[ToolName, ...] = ("recall", "read", "list", "search", "write", "edit")


class PathGuard(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """Patterns as in `.gitignore`, from the agent's folder."""

    restrict_writes_to: Text | tuple[Text, ...] | None = None
    protect_path: Text | tuple[Text, ...] | None = None


class Task(Struct, frozen=True, forbid_unknown_fields=True):
    """The arguments of an `agent` step."""

    task: Text
    # Absolute, or within the vault.
    folder: Text
    # A program can do all that its user can, so `run` must be asked for.
    tools: Annotated[tuple[ToolName, ...], Meta(min_length=1)] = DEFAULT_TOOLS
    # The command guards hold whether or not they are named here, unless `without_guards` has them.
    guards: tuple[CommandGuard | PathGuard, ...] = ()
    without_guards: tuple[CommandGuard, ...] = ()
    provider: str | None = None
    model: str | None = None
    strong_provider: str | None = None
    strong_model: str | None = None
    reasoning: Reasoning | None = None
    max_turns: Annotated[int, Meta(ge=1, le=500)] = 20
    # Of one reply.
    max_tokens: MaxTokens = 4096


class ToolError(HiveError):
    """The call could not be carried out."""


class BlockedError(ToolError):
    """A guard or a hook forbids the call."""
