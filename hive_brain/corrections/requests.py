"""What people said, and what was made of it."""

from typing import Literal

from msgspec import Struct

from hive_brain.core.fields import FilePath

Label = Literal["rule", "one-off", "noise"]


class Remarks(Struct, frozen=True, forbid_unknown_fields=True):
    """Messages of one person, in the order in which they were written."""

    texts: tuple[str, ...]
    source: Literal["prompt", "transcript", "review"]
    cwd: FilePath | None = None
    agent: str | None = None
    # A text counts once in a conversation. Without one, it counts each time.
    conversation: str = ""
    file: FilePath | None = None
    said_by: str | None = None


class ClassifyRequest(Struct, forbid_unknown_fields=True):
    text: str


class Verdict(Struct):
    label: Label
    # Each rule that the message states, without the task around it.
    rules: tuple[str, ...] = ()
    by: Literal["wording", "model"] = "wording"
    # Why the model that is configured did not decide.
    notice: str | None = None
