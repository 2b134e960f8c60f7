"""The SKILL.md format, and telling a fused skill from one that a person has edited."""

import json
import re
import unicodedata

from hive_brain.core.errors import UsageError
from hive_brain.core.secrets import mask_new_lines
from hive_brain.notes.frontmatter import split_frontmatter
from hive_brain.vault.generated import is_untouched, with_fingerprint

__all__ = ["is_untouched", "metadata_of", "skill_name", "skill_text"]

MAX_NAME_CHARACTERS = 64
MAX_DESCRIPTION_CHARACTERS = 1024


def skill_name(text: str) -> str:
    """Lowercase letters and digits, joined by single hyphens."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower())
    if not words:
        raise UsageError(f"{text!r} cannot name a skill: give a name with letters or digits")
    name = "-".join(words)[:MAX_NAME_CHARACTERS].encode()[:100].decode(errors="ignore")
    return name.rstrip("-")


def skill_text(name: str, description: str, body: str, metadata: dict[str, str]) -> str:
    entries = "".join(f"  {key}: {_quoted(value)}\n" for key, value in metadata.items())
    head = (
        f"---\nname: {name}\ndescription: {_quoted(description)}\n"
        f"metadata:\n  fused-by: hive-brain\n{entries}"
    )
    # Masked here, ahead of the writer, so that the fingerprint is of what reaches the disk.
    return with_fingerprint(f"{head}---\n\n{mask_new_lines(body)[0]}")


def metadata_of(text: str) -> dict[str, str]:
    properties = split_frontmatter(text.replace("\r\n", "\n")).properties
    return {
        key.removeprefix("metadata."): values[0]
        for key, values in properties.items()
        if key.startswith("metadata.")
    }


def _quoted(value: str) -> str:
    # Validators end the frontmatter at the first `---`, even inside a value.
    value = "".join(filter(str.isprintable, mask_new_lines(value)[0]))
    value = re.sub(r"-{3,}", "—", value)[:MAX_DESCRIPTION_CHARACTERS]
    return json.dumps(value, ensure_ascii=False)
