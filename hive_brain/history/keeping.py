"""What is kept of a text: nothing private, no credential, and only the two ends of a dump.

A text is masked before it is cut, since part of a key does not look like one.
"""

import re

from hive_brain.core.settings import Settings
from hive_brain.core.text import LEFT_OUT
from hive_brain.history.errors import error_lines, looks_failed, without_colours
from hive_brain.history.steps import masked_command, only_looks
from hive_brain.llm.model import without_secrets

# In characters.
LONGEST_PROMPT, LONGEST_PROSE, _LONGEST_COMMAND = 8000, 30_000, 1000
_LONGEST_BLOCK, _LONGEST_HERE_DOCUMENT, _OUTPUT_READ = 1600, 300, 40_000

_PRIVATE_TAG = re.compile(r"<(/?)private(?:\s[^<>]*)?>", re.IGNORECASE)
_FENCED = re.compile(r"^(```+)[^`\n]*\n(?P<body>.*?)(?=\n\1|\Z)(?:\n\1)?", re.M | re.S)
_HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-? ?\\?['"]?([A-Za-z_]\w*)[^\n]*\n(?P<body>.*?)(?=\n\s*\1\b|\Z)""", re.S
)


def has_private_part(text: str) -> bool:
    return bool(_PRIVATE_TAG.search(text))


def without_private(text: str) -> str:
    """A text without what stands in `<private>` tags. One that is not closed reaches to the end."""
    parts, depth, position = [], 0, 0
    for tag in _PRIVATE_TAG.finditer(text):
        if not depth:
            parts.append(text[position : tag.start()])
        depth, position = max(depth - 1, 0) if tag[1] else depth + 1, tag.end()
    return "".join(parts) + ("" if depth else text[position:])


def safe_text(settings: Settings, text: str) -> str:
    """A text without its private parts and credentials."""
    return without_secrets(settings, without_private(text).replace("\0", "")).strip()


def kept_prose(settings: Settings, text: str, limit: int) -> str:
    text = safe_text(settings, text)
    return _ends(_with_short_bodies(_FENCED, text, _LONGEST_BLOCK), limit)


def kept_command(settings: Settings, command: str) -> str:
    command = masked_command(safe_text(settings, command))
    return _ends(
        _with_short_bodies(_HERE_DOCUMENT, command, _LONGEST_HERE_DOCUMENT), _LONGEST_COMMAND
    )


def outcome(
    settings: Settings, command: str, is_ok: bool | None, output: str
) -> tuple[bool | None, str]:
    """Whether a command went well, and its error lines. A pipe may have hidden the exit code."""
    if is_ok is not False and (not looks_failed(output) or only_looks(command)):
        return is_ok, ""
    errors = error_lines(_ends(safe_text(settings, without_colours(output)), _OUTPUT_READ))
    return (False, errors) if is_ok is False or looks_failed(errors) else (is_ok, "")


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
