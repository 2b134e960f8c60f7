"""Which lines of a note form which blocks, according to markdown-it.

That depends on how lines begin, not on their words, and sections of the same shape recur all over
a vault. So markdown-it, the slowest step of indexing, reads each shape once. It gives up on blocks
that would take gigabytes or minutes, such as a short table that stands for a million empty cells.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

MAX_STEPS = 500_000
_STEPS_PER_CHARACTER = 4
_STEPS_FOR_ANY_TEXT = 1000
# From a line's first character that can be no part of a block's marker.
_WORDS = re.compile(r"[^ \t\n>#*+=_0-9.)-].*")
# In code fences and tables, the whole line counts.
_NEEDS_WORDS = re.compile(r"```|~~~|-:? *\||\| *:?-|:-|-:")
_BEFORE_HEADING = re.compile(r"\n(?=#{1,6} )")
_CACHED_CHARACTERS = 2000


class TooComplexError(ValueError):
    """The markdown would take too long to parse."""


def limit_work(parser: MarkdownIt) -> None:
    """A markdown-it plugin that raises TooComplexError once parsing takes too many steps."""
    # As a rule that may end other blocks, it is asked at each of their lines.
    ends = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "limit", _count_step, {"alt": ends})


def _count_step(state: StateBlock, _start: int, _end: int, _silent: bool) -> bool:
    steps = state.env["steps"] = state.env.get("steps", 0) + 1
    allowed = min(MAX_STEPS, _STEPS_FOR_ANY_TEXT + _STEPS_PER_CHARACTER * len(state.src))
    if steps + len(state.tokens) > allowed:
        raise TooComplexError("its markdown has too many blocks, cells or levels; split it")
    return False


# Link definitions, footnotes and HTML stay ordinary paragraphs, so their words are kept.
_PARSER = (
    MarkdownIt("commonmark", {"maxNesting": 100})
    .enable("table")
    .disable(["normalize", "inline", "text_join", "reference", "html_block"])
    .use(limit_work)
)


class Block(NamedTuple):
    """A top-level paragraph, heading, list, table, quote or piece of code."""

    kind: str
    # Lines, counted from 0, with `end` not included.
    start: int
    end: int
    # Of a heading.
    level: int
    # Which of its lines are code, counted from `start`.
    code: frozenset[int]


def block_structure(body: str) -> Iterator[Block]:
    """The top-level blocks, but for rules and empty code."""
    if _NEEDS_WORDS.search(body):
        yield from parse_blocks(body + "\n")
        return
    offset = 0
    for shape in _BEFORE_HEADING.split(_WORDS.sub("x", body)):
        blocks = (_cached if len(shape) < _CACHED_CHARACTERS else parse_blocks)(shape + "\n")
        for kind, start, end, level, code in blocks:
            yield Block(kind, start + offset, end + offset, level, code)
        offset += shape.count("\n") + 1


def indented_code_lines(body: str) -> set[int]:
    """The lines, counted from 0, that are code by their indentation alone."""
    try:
        tokens = _PARSER.parse(body + "\n")
    except TooComplexError:
        return set()
    return {n for t in tokens if t.map and t.type == "code_block" for n in range(*t.map)}


def parse_blocks(text: str) -> list[Block]:
    """Run markdown-it for the top-level blocks. Text that is too complex is one paragraph."""
    blocks: list[Block] = []
    try:
        tokens = _PARSER.parse(text)
    except TooComplexError:
        return [Block("paragraph", 0, text.count("\n"), 0, frozenset())]
    code = {n for t in tokens if t.map and t.type in ("fence", "code_block") for n in range(*t.map)}
    for token in tokens:
        is_empty = token.type == "hr" or (token.type == "fence" and not token.content.strip())
        if token.map and not token.level and not is_empty:
            (start, end), kind = token.map, token.type.removesuffix("_open")
            own = frozenset(line - start for line in code.intersection(range(start, end)))
            blocks.append(
                Block(kind, start, end, int(token.tag[1]) if kind == "heading" else 0, own)
            )
    return blocks


_cached = lru_cache(maxsize=4096)(parse_blocks)
