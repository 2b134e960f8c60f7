"""Credentials reach a step from the environment, by name, and never come back out of it."""

import os
from collections.abc import Iterable

from hive_brain.errors import HiveError
from hive_brain.secrets import MASK, mask_new_lines

# Masking a value such as `1` would garble all output, and hide nothing.
_SHORTEST_SECRET = 6


def from_environment(names: Iterable[str]) -> dict[str, str]:
    try:
        return {name: os.environ[name] for name in names}
    except KeyError as error:
        raise HiveError(f"{error.args[0]} is not set; set it where the daemon starts") from error


def concealed(text: str, secrets: Iterable[str] = ()) -> str:
    """`text` without these values, and without whatever else looks like a credential."""
    for secret in sorted(map(str.strip, secrets), key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    return mask_new_lines(text)[0]
