"""The SKILL.md format, and telling a fused skill from one that a person has edited."""

import json
import re
import unicodedata

from hive_brain.errors import UsageError
from hive_brain.secrets import mask_new_lines
from hive_brain.vault.files import digest_of

MAX_NAME_CHARACTERS = 64
MAX_DESCRIPTION_CHARACTERS = 1024

_FINGERPRINT = re.compile(r"^  fingerprint: \"?(\w+)\"?\n", re.MULTILINE)


def skill_name(text: str) -> str:
    """Lowercase letters and digits, joined by single hyphens."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower())
    if not words:
        raise UsageError(f"{text!r} cannot name a skill: give a name with letters or digits")
    name = "-".join(words)[:MAX_NAME_CHARACTERS].encode()[:100].decode(errors="ignore")
    return name.rstrip("-")


def skill_text(name: str, description: str, body: str) -> str:
    # Validators end the frontmatter at the first `---`, even inside a value.
    description = re.sub(r"-{3,}", "—", description)
    description = "".join(filter(str.isprintable, description))[:MAX_DESCRIPTION_CHARACTERS]
    # Masked here, ahead of the writer, so that the fingerprint is of what reaches the disk.
    description, body = (mask_new_lines(text)[0] for text in (description, body))
    head = (
        f"---\nname: {name}\ndescription: {json.dumps(description, ensure_ascii=False)}\n"
        "metadata:\n  fused-by: hive-brain\n"
    )
    tail = f"---\n\n{body}"
    return f'{head}  fingerprint: "{digest_of((head + tail).encode())}"\n{tail}'


def is_untouched(text: str) -> bool:
    """Whether the skill is as it was fused. It carries the proof, so any machine can tell."""
    text = text.replace("\r\n", "\n")
    found = _FINGERPRINT.search(text)
    return found is not None and found[1] == digest_of(_FINGERPRINT.sub("", text, 1).encode())
