"""Reads the patterns in the note of exclusions, however a person lays them out in Obsidian."""

import re
from urllib.parse import unquote

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from hive_brain.notes.properties import split_frontmatter

_MARKERS = re.compile(r"\s*(>\s*)*(([-*+]|\d+[.)])(\s+|$)(\[.\](\s+|$))?)?")
# A fence, a heading or a horizontal rule.
_LAYOUT = re.compile(r"```[^`]*$|~~~|#|\*{3,}$")
_COMMENT = re.compile(r"%%.*?%%|<!--.*?-->")
# A table's bars, and what parts a folder from a remark or from the next folder.
_BETWEEN_PATTERNS = re.compile(r"\s*\|\s*|(?<=\S/)[\s,;:]+")
_QUOTES = "\"'“”‘’"
_MARKED = re.compile(
    r"`(?P<code>[^`]+)`"
    r"|\[\[(?P<wikilink>[^\[\]|#]+?)\\?([|#][^\[\]]*)?\]\]"
    r"|\[[^\[\]]*\]\(<?(?P<link>([^()<>#]|\([^()]*\))+)(#[^()]*)?>?\)"
)


def patterns_in(note: str) -> list[str]:
    """Each line's code spans, links and folders before them, or else the line.

    A sentence harmlessly matches nothing.

    Raises ValueError if broken frontmatter leaves it open where the patterns start.
    """
    if (front := split_frontmatter(note)).problem:
        raise ValueError(front.problem)
    patterns: list[str] = []
    for line in front.body.splitlines():
        line = _COMMENT.sub("", _MARKERS.sub("", line, count=1)).strip()
        if marks := list(_MARKED.finditer(line)):
            patterns += map(_pattern, marks)
            patterns += (p for p in _bare(line[: marks[0].start()]) if p.endswith("/"))
        elif not _LAYOUT.match(line):
            patterns += _bare(line)
    # Obsidian shows a note's name without its extension.
    return [p + end for p in patterns for end in (("",) if p.endswith("/") else ("", ".md"))]


def _bare(text: str) -> list[str]:
    """Quotation marks may be part of a name, or stand around it."""
    parts = _BETWEEN_PATTERNS.split(text)
    return [p for part in parts for p in dict.fromkeys((part, part.strip(_QUOTES))) if p]


def _pattern(mark: re.Match[str]) -> str:
    if mark["code"]:
        return mark["code"].strip()
    # A link may give only the end of a path, and may name a note or a folder.
    target = re.sub(r"^(\.*/)+", "", (mark["wikilink"] or unquote(mark["link"])).strip())
    return f"**/{GitIgnoreSpecPattern.escape(target)}"
