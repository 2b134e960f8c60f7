"""Reads the patterns in the note of exclusions, however a person lays them out in Obsidian."""

import re
from urllib.parse import unquote

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from hive_brain.notes.properties import split_frontmatter

_MARKERS = re.compile(r"\s*(>\s*)*(([-*+]|\d+[.)])(\s+|$)(\[.\](\s+|$))?)?")
_FENCE = re.compile(r"```[^`]*$|~~~")
_COMMENT = re.compile(r"%%.*?%%|<!--.*?-->")
_MARKED = re.compile(
    r"`(?P<code>[^`]+)`"
    r"|\[\[(?P<wikilink>[^\[\]|#]+?)\\?([|#][^\[\]]*)?\]\]"
    r"|\[[^\[\]]*\]\(<?(?P<link>([^()<>#]|\([^()]*\))+)(#[^()]*)?>?\)"
)


def patterns_in(note: str) -> list[str]:
    """Each line's code spans and links, or else the line. A sentence harmlessly matches nothing.

    Raises ValueError if broken frontmatter leaves it open where the patterns start.
    """
    if (front := split_frontmatter(note)).problem:
        raise ValueError(front.problem)
    patterns = []
    for line in front.body.splitlines():
        line = _COMMENT.sub("", _MARKERS.sub("", line, count=1)).strip()
        if not _FENCE.match(line):
            patterns += [p for mark in _MARKED.finditer(line) for p in _patterns(mark)] or [line]
    return patterns


def _patterns(mark: re.Match[str]) -> list[str]:
    if mark["code"]:
        return [mark["code"].strip()]
    # A link may give only the end of a path, and may name a note or a folder.
    target = re.sub(r"^(\.*/)+", "", (mark["wikilink"] or unquote(mark["link"])).strip())
    anywhere = f"**/{GitIgnoreSpecPattern.escape(target)}"
    return [anywhere, f"{anywhere}.md"]
