"""Recognises what hive-brain itself told an agent, which must not come back as history.

Each reader passes over the places where its agent records hooks, rules files and MCP results.
This is for what arrives by other ways: pasted, repeated, or printed by a command.
"""

import re

# A line that names us, and the lines that it marks as quoted data.
_QUOTE = re.compile(r"^.*\(hive-brain\).*(?:\n\|.*)+\n?", re.M)
_ASKS = re.compile(
    r"(?:hive-brain|hive_cli)['\"]? +(?:--?[\w-]+(?:[ =]\S+)? +){0,4}"
    r"(?:answer|recall|handoff|history|hook|lessons?|show|get)\b"
)


def without_our_quotes(text: str) -> str:
    return _QUOTE.sub("", text) if "(hive-brain)" in text else text


def asks_our_memory(command: str) -> bool:
    """Whether a shell command prints what hive-brain holds."""
    return "hive" in command and bool(_ASKS.search(command))
