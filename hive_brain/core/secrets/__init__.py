"""Finds credentials in text and masks them. docs/secrets.md says what counts as one."""

from bisect import bisect
from collections.abc import Callable, Collection, Iterable
from itertools import accumulate
from typing import Any, TypeVar

import msgspec

from hive_brain.core.secrets.private import has_private_part, private_tags, without_private
from hive_brain.core.secrets.scan import MARK, MASK, Secret, find_secrets, keep_marks, marked_values
from hive_brain.core.text import split_at_spans

__all__ = [
    "HOW_TO_KEEP",
    "MASK",
    "Secret",
    "concealed",
    "find_secrets",
    "has_private_part",
    "keep_marks",
    "mask",
    "mask_fields",
    "mask_new_lines",
    "private_tags",
    "without_private",
]

T = TypeVar("T")

HOW_TO_KEEP = f"To keep a value that is no secret, write {MARK} right after it"
# Masking a value such as `1` would garble all output, and hide nothing.
_SHORTEST_SECRET = 6
_MOST_PASSES = 5


def mask(text: str, secrets: list[Secret]) -> str:
    """`text` with these replaced. Line breaks are kept, so that line numbers hold."""
    parts = split_at_spans(text, [(secret.start, secret.end) for secret in secrets])
    return "".join(MASK + _layout(part) if is_secret else part for part, is_secret in parts)


def mask_new_lines(
    text: str, before: str = "", marked: Collection[str] = ()
) -> tuple[str, list[str]]:
    """`text` with credentials masked, and their kinds. Lines that `before` had stay as is."""
    kept = set(before.splitlines())
    kinds: dict[str, None] = {}
    # A value that is gone can bring another within reach of a telling word.
    for _ in range(_MOST_PASSES):
        if not (secrets := _on_other_lines(find_secrets(text, marked), text, kept)):
            break
        text = mask(text, secrets)
        kinds |= dict.fromkeys(secret.kind for secret in secrets)
    return text, list(kinds)


def mask_fields(request: T) -> tuple[T, list[str]]:
    """A request with every text in it masked, and the kinds of credential that it held.

    A value that one field marks as no secret is kept in all of them.
    """
    fields = msgspec.to_builtins(request)
    marked: set[str] = set()
    kinds: dict[str, None] = {}

    def note_marks(text: str) -> str:
        marked.update(marked_values(text))
        return text

    def masked(text: str) -> str:
        text, found = mask_new_lines(text, marked=marked)
        kinds.update(dict.fromkeys(found))
        return text

    fields = _map_texts(masked, _map_texts(note_marks, fields))
    return msgspec.convert(fields, type(request)), list(kinds)


def concealed(text: str, secrets: Iterable[str] = (), shortest: int = _SHORTEST_SECRET) -> str:
    """`text` without these values, and without whatever else looks like a credential."""
    for secret in sorted(map(str.strip, secrets), key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, MASK)
    return mask_new_lines(text)[0]


def _layout(secret: str) -> str:
    """A secret's line breaks, and the margin that keeps what follows it within its block."""
    lines = secret.split("\n")
    margin = lines[-1].removesuffix(lines[-1].lstrip(" \t>")) if len(lines) > 1 else ""
    return "".join("\r\n" if line.endswith("\r") else "\n" for line in lines[:-1]) + margin


def _on_other_lines(secrets: list[Secret], text: str, kept: set[str]) -> list[Secret]:
    """The secrets that reach into a line that is not among `kept`."""
    if not secrets or not kept:
        return secrets
    ends = list(accumulate(map(len, text.splitlines(keepends=True))))
    is_kept = [line in kept for line in text.splitlines()]
    return [
        secret
        for secret in secrets
        if not all(is_kept[bisect(ends, secret.start) : bisect(ends, secret.end - 1) + 1])
    ]


def _map_texts(change: Callable[[str], str], value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _map_texts(change, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_texts(change, item) for item in value]
    return change(value) if isinstance(value, str) else value
