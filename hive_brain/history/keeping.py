"""What is kept of a text: nothing private, no credential, and only the two ends of a dump.

A text is masked before it is cut, since part of a key does not look like one.
"""

import re
from functools import lru_cache

from hive_brain.agents.transcripts.injected import without_our_quotes
from hive_brain.agents.transcripts.reader import Ended
from hive_brain.conversations.model import TurnKind
from hive_brain.core.secrets import without_private
from hive_brain.core.settings import Settings
from hive_brain.core.text import LEFT_OUT
from hive_brain.history.errors import error_lines, looks_failed, without_colours
from hive_brain.history.steps import masked_arguments, only_looks
from hive_brain.llm.model import without_secrets
from hive_brain.memory.purge.history import PurgedPhrases

# In characters.
_LONGEST, _LONGEST_PROSE = {"prompt": 8000, "command": 1000}, 30_000
_LONGEST_BLOCK, _LONGEST_HERE_DOCUMENT, _OUTPUT_READ = 1600, 300, 40_000
_MOST_REMEMBERED = 500

_FENCED = re.compile(r"^(```+)[^`\n]*\n(?P<body>.*?)(?=\n\1|\Z)(?:\n\1)?", re.M | re.S)
_HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-? ?\\?['"]?([A-Za-z_]\w*)[^\n]*\n(?P<body>.*?)(?=\n\s*\1\b|\Z)""", re.S
)


class Keeper:
    """Makes texts fit to keep."""

    def __init__(self, settings: Settings, purged: PurgedPhrases) -> None:
        self._settings = settings
        self._purged = purged
        # The same branches, files and commands come again and again.
        self.text = lru_cache(_MOST_REMEMBERED)(self._text)
        self.branch = lru_cache(_MOST_REMEMBERED)(self.safe)

    def safe(self, text: str) -> str:
        """A text without its private parts, credentials and purged memories."""
        text = without_secrets(self._settings, without_private(text.replace("\0", "")))
        return self._purged.erased_from(text).strip()

    def _text(self, kind: TurnKind, text: str) -> str:
        """What is kept as the text of a turn."""
        text = self.safe(text)
        if kind == "command":
            text = _with_short_bodies(
                _HERE_DOCUMENT, masked_arguments(text), _LONGEST_HERE_DOCUMENT
            )
        else:
            text = _with_short_bodies(_FENCED, text, _LONGEST_BLOCK)
        return _ends(text, _LONGEST.get(kind, _LONGEST_PROSE))

    def outcome(self, command: str, result: Ended) -> tuple[bool | None, str]:
        """Whether a command went well, and its error lines. A pipe may hide the exit code."""
        is_ok, output = result.is_ok, without_colours(result.output)
        if is_ok is not False and not _fails_unseen(command, is_ok, output):
            return is_ok, ""
        errors = error_lines(_ends(self.safe(without_our_quotes(output)), _OUTPUT_READ))
        return (False, errors) if is_ok is False or looks_failed(errors) else (is_ok, "")


def _fails_unseen(command: str, is_ok: bool | None, output: str) -> bool:
    """Whether the output tells of a failure that the exit code could not."""
    if is_ok and not re.search(r"[|;\n]", command):
        return False
    return looks_failed(output) and not only_looks(command)


def _with_short_bodies(block: re.Pattern[str], text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return block.sub(lambda it: it[0].replace(it["body"], _ends(it["body"], limit), 1), text)


def _ends(text: str, limit: int) -> str:
    """The head and tail of a long text, cut between lines where it has some."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit * 2 // 3], text[-limit // 3 :]
    head = head[:cut] if (cut := head.rfind("\n")) > len(head) // 2 else head
    tail = tail[cut + 1 :] if 0 <= (cut := tail.find("\n")) < len(tail) // 2 else tail
    return f"{head}\n{LEFT_OUT}\n{tail}"
