"""Cuts a note's body into passages along its structure."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from hive_brain.notes.inline import InlineReader
from hive_brain.notes.model import Passage
from hive_brain.notes.sentences import split_to_fit
from hive_brain.notes.structure import block_structure

MAX_PASSAGE_CHARACTERS = 600
MAX_HEADING_CHARACTERS = 200
# A block shorter than this says too little alone and joins the next one.
_SHORT_BLOCK = 60

_HEADING_MARKS = re.compile(r"^ *#+|[ \t]#+[ \t]*$")
_LAYOUT = {
    "blockquote": re.compile(r"^[ \t]*(?:>[ \t]?)+", re.MULTILINE),
    "table": re.compile(r"(?<= ) +"),
}
_HAS_WORD = re.compile(r"\w")


class _Block(NamedTuple):
    kind: str
    line: int
    text: str
    level: int = 0


class Outline(NamedTuple):
    passages: list[Passage]
    # The level-one heading that opens the note, if one does.
    title: str | None


def read_outline(body: str, first_line: int, inline: InlineReader) -> Outline:
    blocks = [block for block in _blocks(body, first_line, inline) if _HAS_WORD.search(block.text)]
    passages: list[Passage] = []
    open_headings: list[_Block] = []
    section: list[Passage] = []
    for block in [*blocks, _Block("heading", 0, "")]:
        trail = tuple(heading.text for heading in open_headings)
        if block.kind != "heading":
            for piece in _pieces(block, trail):
                _add(section, piece)
            continue
        if open_headings and not section and block.level <= open_headings[-1].level:
            # Nothing stands under this heading, so its own words are all there is to find.
            section.append(Passage(trail[-1], open_headings[-1].line, trail))
        passages += section
        section = []
        open_headings = [h for h in open_headings if h.level < block.level] + [block]
    return Outline(passages, blocks[0].text if blocks and blocks[0].level == 1 else None)


def cut_lines(text: str, line: int, headings: tuple[str, ...] = ()) -> list[Passage]:
    """Passages of bounded size from running text that starts at `line`."""
    passages = []
    position = 0
    for start, end in split_to_fit(text, MAX_PASSAGE_CHARACTERS):
        line += text.count("\n", position, start)
        position = start
        passages.append(Passage(text[start:end], line, headings))
    return passages


def _blocks(body: str, first_line: int, inline: InlineReader) -> Iterator[_Block]:
    lines = body.split("\n")
    for kind, start, end, level, code in block_structure(body):
        line = first_line + start
        if kind == "heading":
            # An underlined heading has two lines or more, and the last is the underline.
            source = " ".join(lines[start : end - 1]) or _HEADING_MARKS.sub("", lines[start])
            text = " ".join(inline.plain(source).split())
            is_heading = len(text) <= MAX_HEADING_CHARACTERS
            yield _Block(kind, line, text, level) if is_heading else _Block("paragraph", line, text)
            continue
        # Code, at any depth, is copied as it stands.
        runs = []
        for is_code, numbers in groupby(range(end - start), code.__contains__):
            source = "\n".join([lines[start + number] for number in numbers])
            if kind in _LAYOUT:
                source = _LAYOUT[kind].sub("", source)
            runs.append(source if is_code else inline.plain(source))
        yield _Block(kind, line, "\n".join(runs))


def _pieces(block: _Block, headings: tuple[str, ...]) -> list[Passage]:
    if block.kind != "table":
        return cut_lines(block.text, block.line, headings)
    header, _, rows = [*block.text.split("\n", 2), "", ""][:3]
    pieces = cut_lines(rows, block.line + 2, headings)
    if not pieces or len(header) > MAX_HEADING_CHARACTERS:
        return cut_lines(header, block.line, headings) + pieces
    # A row means little without the names of its columns.
    return [Passage(f"{header}\n{piece.text}", piece.line - 1, headings) for piece in pieces]


def _add(section: list[Passage], piece: Passage) -> None:
    if section:
        last = section[-1]
        leads_in = len(last.text) < _SHORT_BLOCK or last.text.endswith((":", "："))
        if (
            leads_in
            and len(last.text) + len(piece.text) + piece.line - last.line < MAX_PASSAGE_CHARACTERS
        ):
            # As many line breaks as in the file, so that a match's line can be counted.
            gap = "\n" * max(piece.line - last.line - last.text.count("\n"), 1)
            section[-1] = Passage(last.text + gap + piece.text, last.line, last.headings)
            return
    section.append(piece)
