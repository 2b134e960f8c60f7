"""A conversation with a model, in no provider's own shape."""

import re
from typing import Any, Literal

from msgspec import Struct

from hive_brain.core.errors import HiveError
from hive_brain.core.prices import Tokens

Reasoning = Literal["low", "medium", "high"]


class ToolSpec(Struct, frozen=True):
    name: str
    description: str
    schema: dict[str, Any]


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    # JSON, if the model got it right.
    arguments: str


class Message(Struct, frozen=True):
    role: Literal["user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()
    # Of a tool's result.
    call_id: str = ""
    is_error: bool = False
    # Signed blocks of reasoning, which Anthropic wants back unchanged.
    thinking: tuple[dict[str, Any], ...] = ()


class Chat(Struct, frozen=True):
    system: str
    messages: list[Message]
    max_tokens: int
    tools: tuple[ToolSpec, ...] = ()
    reasoning: Reasoning | None = None


class Reply(Struct):
    id: str | None
    message: Message
    # It ended at the token limit.
    is_cut: bool
    tokens: Tokens | None
    # In dollars: the provider's own figure, else its tokens at the model's price.
    cost: float | None = None
    seconds: float = 0


class ModelError(HiveError):
    """A model is not set up, or gave no usable reply."""

    @property
    def without_quotes(self) -> str:
        """The message less the provider's own words, which can repeat the prompt."""
        return re.sub(r' \(".*"\)', "", str(self))


class ModelTimeoutError(ModelError, TimeoutError):
    """No reply came in time."""


class BudgetError(ModelError):
    """A call was not made, because it could have cost more than is left."""


class DeclinedError(ModelError):
    """The provider did no work, so nothing is owed."""

    def __init__(self, message: str, *, is_temporary: bool, wait: float | None = None) -> None:
        super().__init__(message)
        self.is_temporary = is_temporary
        self.wait = wait
