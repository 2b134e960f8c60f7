"""Works out a conversation's folder where an agent records only a slug or a hash of it."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from hive_brain.agents.transcripts.reader import decoded

_PATH_IN_JSON = re.compile(rb'"/[^"\n]{1,400}"')
_SEARCHED_BYTES = 1 << 20


def start_of(file: Path) -> bytes:
    """The first megabyte of a file beside a transcript, or nothing if it cannot be read."""
    if not os.path.isfile(file):
        return b""
    try:
        with file.open("rb") as opened:
            return opened.read(_SEARCHED_BYTES)
    except OSError:
        return b""


def folder_mentioned(files: Iterable[Path], fits: Callable[[str], bool]) -> str:
    """The first folder that fits, among the paths in these JSON files and their parents."""
    for file in files:
        for quoted in dict.fromkeys(_PATH_IN_JSON.findall(start_of(file))):
            path = PurePosixPath(decoded(quoted, str) or "/")
            if found := next(filter(fits, map(str, (path, *path.parents))), ""):
                return found
    return ""


def folder_on_disk(slug: str, slug_of: Callable[[str], str], within: str = "/") -> str:
    """The folder with this slug, if it still exists. A slug has dashes between its parts."""
    if slug_of(within) == slug:
        return within
    try:
        children = [os.path.join(within, child) for child in os.listdir(within)]
    except OSError:
        return ""
    leading = (
        child
        for child in children
        if f"{slug}-".startswith(f"{slug_of(child)}-") and slug_of(child) != slug_of(within)
    )
    return next(filter(None, (folder_on_disk(slug, slug_of, child) for child in leading)), "")
