"""Reads stdin, up to a limit, since a pipe may have no end."""

import sys

from hive_brain.core.errors import UsageError

MAX_PIPED_BYTES = 500_000


def piped_bytes(limit: int) -> bytes:
    if len(data := sys.stdin.buffer.read(limit + 1)) > limit:
        raise UsageError(f"the input is over {limit:,} bytes; pipe in less")
    return data


def piped_text(limit: int = MAX_PIPED_BYTES, errors: str = "strict") -> str:
    try:
        return piped_bytes(limit).decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        raise UsageError("the input is not UTF-8 text; save it as that") from error
