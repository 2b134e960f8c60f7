"""How a tool call goes wrong. The model is told, and the loop goes on."""

from hive_brain.errors import HiveError


class ToolError(HiveError):
    """The call could not be carried out."""


class BlockedError(ToolError):
    """A guard or a hook forbids the call."""
