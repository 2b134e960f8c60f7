"""Reads exclusions as people write them: in the note of exclusions, and as Obsidian's /…/ rules."""

import math
import re
from collections.abc import Callable
from urllib.parse import unquote

import regex
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from hive_brain.notes.frontmatter import split_frontmatter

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

MAX_MATCH_SECONDS = 0.25
MAX_REPEATS = 100_000
_MOST_TIMEOUTS = 3
_COUNT = regex.compile(r"\{([1-9]\d*)")
_COUNT_OF_GROUP = regex.compile(r"[)}]\{([1-9]\d*)")


class ExcludedFilesRule:
    """A regular expression from Obsidian's "Excluded files", matched under a time limit.

    A path that takes too long is excluded, and so is every path once the rule is given up.
    `on_timeout` is told the path, and whether it is the last that will be tried. Raises ValueError
    for an expression that cannot be used.
    """

    def __init__(self, expression: str, on_timeout: Callable[[str, bool], None]) -> None:
        # Counted repeats are spelled out in memory, and may stand inside each other.
        largest = max(map(int, _COUNT.findall(expression)), default=1)
        if largest * math.prod(map(int, _COUNT_OF_GROUP.findall(expression))) > MAX_REPEATS:
            raise ValueError(f"its counts multiply to over {MAX_REPEATS:,}")
        try:
            self._pattern = regex.compile(expression, regex.IGNORECASE)
        except (regex.error, RecursionError) as error:
            raise ValueError(error) from error
        self._on_timeout = on_timeout
        self._timeouts = 0

    def excludes(self, path: str) -> bool:
        if self._timeouts >= _MOST_TIMEOUTS:
            return True
        try:
            return bool(self._pattern.search(path, concurrent=False, timeout=MAX_MATCH_SECONDS))
        except TimeoutError:
            self._timeouts += 1
            self._on_timeout(path, self._timeouts >= _MOST_TIMEOUTS)
            return True


def patterns_in(note: str) -> list[str]:
    """Read the note of exclusions as gitignore patterns.

    A line gives its code spans, its links and the folders before them, or else itself: a sentence
    harmlessly matches nothing. Raises ValueError if broken frontmatter leaves it open where the
    patterns start.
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
    """The patterns in unmarked text. Quotation marks may be part of a name, or stand around it."""
    parts = _BETWEEN_PATTERNS.split(text)
    return [p for part in parts for p in dict.fromkeys((part, part.strip(_QUOTES))) if p]


def _pattern(mark: re.Match[str]) -> str:
    if mark["code"]:
        return mark["code"].strip()
    # A link may give only the end of a path, and may name a note or a folder.
    target = re.sub(r"^(\.*/)+", "", (mark["wikilink"] or unquote(mark["link"])).strip())
    return f"**/{GitIgnoreSpecPattern.escape(target)}"
