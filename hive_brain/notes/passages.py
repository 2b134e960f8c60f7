"""Cuts a note's body into passages along its structure. Each is a stretch of the body."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from hive_brain.notes.inline import InlineReader
from hive_brain.notes.model import Passage
from hive_brain.notes.sentences import split_to_fit, with_indentation
from hive_brain.notes.structure import Block, block_structure

MAX_PASSAGE_CHARACTERS = 600
# For a passage that is one sentence, row or line of code.
MAX_SENTENCE_CHARACTERS = 1200
MAX_HEADING_CHARACTERS = 200
# A block shorter than this says too little alone and joins the next one.
_SHORT_BLOCK = 60
_MOST_LINES_BETWEEN = 3

_HEADING = re.compile(r" *(#+)(.*?)(?:[ \t]\1)?")
_LAYOUT = {
    "blockquote": re.compile(r"^[ \t]*(?:>[ \t]?)+", re.MULTILINE),
    "table": re.compile(r"(?<= ) +"),
}
_HAS_WORD = re.compile(r"\w")
# A long comment leaves as many empty lines.
_LONG_GAP = "\n" * (_MOST_LINES_BETWEEN + 2)


class _Piece(NamedTuple):
    """A heading, or a stretch of a block that may become a passage."""

    text: str
    plain: str
    # Counted from 0 in the body.
    line: int
    # Of a heading.
    level: int = 0


class Outline(NamedTuple):
    """A body's passages and its title."""

    passages: list[Passage]
    # The level-one heading that opens the note, if one does.
    title: str | None


def read_outline(
    body: str,
    first_line: int,
    inline: InlineReader,
    blocks_in: Callable[[str], Iterable[Block]] = block_structure,
) -> Outline:
    """The passages and the title of a body from which what is hidden has been dropped."""
    lines = body.split("\n")
    pieces = [piece for block in blocks_in(body) for piece in _pieces(block, lines, inline)]
    passages: list[Passage] = []
    open_headings: list[_Piece] = []
    section: list[_Piece] = []
    for piece in [*pieces, _Piece("", "", 0, level=-1)]:
        if not piece.level:
            _add(section, piece, lines)
            continue
        if open_headings and not section and piece.level <= open_headings[-1].level:
            # Nothing stands under this heading, so its own words are all there is to find.
            section.append(open_headings[-1])
        trail = tuple(heading.text for heading in open_headings)
        passages += [Passage.of(it.text, it.plain, first_line + it.line, trail) for it in section]
        section = []
        open_headings = [h for h in open_headings if h.level < piece.level] + [piece]
    first = next((piece for piece in pieces if _HAS_WORD.search(piece.plain)), None)
    return Outline(passages, first.text if first and first.level == 1 else None)


def cut_lines(text: str, line: int, *, is_code: bool = False) -> list[Passage]:
    """Passages of bounded size from running text that starts at `line`."""
    passages = []
    for part in [text] if is_code else text.split(_LONG_GAP):
        position = 0
        for start, end in split_to_fit(
            part, MAX_PASSAGE_CHARACTERS, longest=MAX_SENTENCE_CHARACTERS, is_code=is_code
        ):
            line += part.count("\n", position, start)
            position = start
            passages.append(Passage(part[with_indentation(part, start) : end], line))
        line += part.count("\n", position) + len(_LONG_GAP)
    return passages


def _pieces(block: Block, lines: list[str], inline: InlineReader) -> Iterator[_Piece]:
    """Cut a block into pieces of bounded size."""
    own = lines[block.start : block.end]
    if block.kind == "heading":
        # An underlined heading has two lines or more, and the last is the underline.
        marked = None if own[1:] else _HEADING.fullmatch(own[0].rstrip())
        text = marked[2].strip() if marked else " ".join(map(str.strip, own[:-1]))
        plain = " ".join(inline.plain(text).split())
        if len(plain) <= MAX_HEADING_CHARACTERS and len(text) <= MAX_PASSAGE_CHARACTERS:
            if _HAS_WORD.search(plain):
                yield _Piece(text, plain, block.start, block.level)
            return
    text = "\n".join(own)
    if block.kind == "table":
        yield from _table(text, block, inline)
        return
    is_code = len(block.code) == len(own)
    cuts = [(text.rstrip(), block.start)]
    if len(text) > MAX_PASSAGE_CHARACTERS or _LONG_GAP in text:
        cuts = [(cut.text, cut.line) for cut in cut_lines(text, block.start, is_code=is_code)]
    for source, line in cuts:
        plain = _plain(source, line, block, inline)
        if is_code or _HAS_WORD.search(plain):
            yield _Piece(source, plain, line)


def _table(text: str, block: Block, inline: InlineReader) -> Iterator[_Piece]:
    """Cut a table between its rows, and repeat its header over each piece."""
    header, rule, rows = [*text.split("\n", 2), "", ""][:3]
    names = _plain(header, block.start, block, inline)
    cuts = cut_lines(rows, block.start + 2)
    is_wide = len(names) > MAX_HEADING_CHARACTERS or len(header + rule) > MAX_SENTENCE_CHARACTERS
    if is_wide or not cuts:
        for cut in cut_lines(header, block.start) + cuts:
            yield _Piece(cut.text, _plain(cut.text, cut.line, block, inline), cut.line)
        return
    # A row means little without the names of its columns.
    for cut in cuts:
        above = [header, rule] if cut is cuts[0] else [header]
        plain = f"{names}\n{_plain(cut.text, cut.line, block, inline)}"
        yield _Piece("\n".join([*above, cut.text]), plain, cut.line - len(above))


def _plain(text: str, line: int, block: Block, inline: InlineReader) -> str:
    """A piece of the block without its markup. Code, at any depth, has none."""
    if block.kind in _LAYOUT:
        text = _LAYOUT[block.kind].sub("", text)
    if not block.code:
        return inline.plain(text).strip()
    runs = []
    numbered = enumerate(text.split("\n"), line - block.start)
    for is_code, rows in groupby(numbered, lambda row: row[0] in block.code):
        source = "\n".join([row for _, row in rows])
        runs.append(source if is_code else inline.plain(source))
    return "\n".join(runs).strip()


def _add(section: list[_Piece], piece: _Piece, lines: list[str]) -> None:
    """Adds the piece to the section: to its last passage, if that leads up to it."""
    if section and (len(section[-1].plain) < _SHORT_BLOCK or section[-1].plain[-1] in ":："):
        last = section[-1]
        end = last.line + last.text.count("\n")
        between = lines[end + 1 : piece.line]
        if piece.line > end and len(between) <= _MOST_LINES_BETWEEN:
            spaces = lines[end][len(lines[end].rstrip()) :]
            text = "\n".join([last.text + spaces, *between, piece.text])
            if len(text) < MAX_PASSAGE_CHARACTERS:
                gap = "\n" * (piece.line - end)
                section[-1] = _Piece(text, last.plain + gap + piece.plain, last.line)
                return
    if _HAS_WORD.search(piece.plain):
        section.append(piece)
