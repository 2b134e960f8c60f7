"""Credentials reach a step from the environment, by name, and never come back out of it."""

import os
from collections.abc import Iterable

from hive_brain.core.errors import HiveError


def from_environment(names: Iterable[str]) -> dict[str, str]:
    try:
        return {name: os.environ[name] for name in names}
    except KeyError as error:
        raise HiveError(f"{error.args[0]} is not set; set it where the daemon starts") from error
