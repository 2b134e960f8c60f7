"""Recognises what hive-brain itself told an agent, which must not come back as history.

Each reader passes over the places where its agent records hooks, rules files and MCP results.
This is for what arrives by other ways: pasted, repeated, or printed by a command.
"""

import re
from functools import cache
from typing import Any

from hive_brain.core.secrets import private_tags

# A terminal or a reply puts a margin before each line, and a terminal breaks long lines.
_MARGIN = r"[ \t>│⎿]*"
_NEXT = rf"\n{_MARGIN}"
_BROKEN_LINE = r".{60,}(?:\n.{60,})*\n.+"
_QUOTED_LINES = rf"(?:{_NEXT}\|(?:.*|{_BROKEN_LINE}))*{_NEXT}\|.*"
_DAY = r"\d{4}-\d\d-\d\d"
_CITED = rf"{_NEXT}\[\d+\] (?:history:\S+:\d+|.+:\d+ +obsidian://).*"
_START = rf"(?:^{_MARGIN})?"
_RULES = rf".*\):\r?(?:{_NEXT}(?:- |  \S).*)+"
_EXCERPT = rf"(?:(?:{_NEXT}\r?)*{_NEXT}   \S.*)+"
_HIT = rf"^{_MARGIN}\d+\. .*{_NEXT}(?:history:\S+|.+\.md):\d+  .*{_DAY}.*{_EXCERPT}"
_TURN = rf"{_NEXT}(?:\d+ (?:you   |agent |ran   |edited|plan  |todos ) | {{12}}).*"
_SHOWN = rf"^.*{_NEXT}\S+, [a-z-]+, .*, {_DAY} \d\d:\d\d\r?(?:(?:{_NEXT}\r?)?{_TURN})+"
# Each form of our output, after a piece of it that is quick to look for.
_FORMS = (
    # What a hook or `handoff` gives, and a handoff without its opening line.
    (
        "(hive-brain)",
        rf"{_START}\w[\w ]* \(hive-brain\)\.\s[\s>]*Each\b.*(?:\n.+){{0,3}}?{_QUOTED_LINES}",
    ),
    ("(history:", rf"^{_MARGIN}\| .*\(history:\S+\).*{_QUOTED_LINES}"),
    ("Locked team rules (", rf"{_START}Locked team rules \(signed {_RULES}"),
    ("Team lessons (", rf"{_START}Team lessons \(corrections {_RULES}"),
    # What `answer` prints, down to its sources. Without those, what it cites of a conversation.
    ("[1] ", rf"{_START}\[1\] .*{_DAY}(?s:.*?)(?:{_CITED})+"),
    ("[1] ", rf"{_START}\[\d+\] [a-z-]+ in \S+, {_DAY}(?: \(.*\))?\r?(?:{_NEXT}[^\s>│].*)+"),
    # What `recall` and `history show` print.
    (" history:", _HIT),
    (" obsidian://", _HIT),
    (" you    ", _SHOWN),
    (" agent  ", _SHOWN),
)

_ASKS = re.compile(
    r"(?:hive-brain|hive_cli)['\"]? +(?:--?[\w-]+(?:[ =]\S+)? +){0,4}"
    r"(?:answer|recall|handoff|history|hook|mcp|lesson|rules|check|why|conflicts|resolve|remember"
    r"|evolve|forget|consolidate|export|diff|undo|skill|capabilities|assimilate)\b"
    r"|/v1/(?:answer|recall|handoff)\b"
)
_SEARCHES = re.compile(r"\S*hive-brain (?:answer|recall) (?:[^;&\n]|2>&1)*")


def without_our_quotes(text: str) -> str:
    """A text without the output of ours that was pasted into it."""
    for sign, form in _FORMS:
        if sign in text:
            text = _compiled(form).sub(lambda found: private_tags(found[0]), text)
    return text


def asks_our_memory(command: str) -> bool:
    """Whether a shell command prints what hive-brain holds."""
    return ("hive" in command or "/v1/" in command) and bool(_ASKS.search(command))


def only_searches_our_memory(command: str) -> bool:
    """Whether a command is just a question to us. Kept, it would be the best hit for itself."""
    return bool(_SEARCHES.fullmatch(command))


@cache
def _compiled(form: str) -> Any:
    import re2  # It takes linear time, whatever was pasted.

    return re2.compile(rf"(?m){form}(?:\n[ \t]*>[ \t>]*$)*\n?")
