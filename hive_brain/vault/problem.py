"""A file that needs a person's attention."""

import os
from typing import Literal

from msgspec import Struct

# `place` is about where the vault and its state are.
ProblemKind = Literal["notes", "place", "workflow", "lesson"]


class Problem(Struct, frozen=True, order=True):
    path: str
    reason: str
    kind: ProblemKind = "notes"
    # Part of ordinary use, such as a run that waits at a gate.
    is_routine: bool = False


def printable(path: str) -> str:
    """A path with the bytes that are not UTF-8 replaced, so that it can be shown."""
    return os.fsencode(path).decode(errors="replace")
