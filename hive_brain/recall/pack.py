"""Spends a token budget on the best evidence, in the notes' own words."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hive_brain.core.dates import local_day
from hive_brain.core.text import LEFT_OUT
from hive_brain.index.catalog import Stored
from hive_brain.language.tokens import CHARACTERS_PER_TOKEN, count_pieces
from hive_brain.notes.sentences import Span, sentences, split_to_fit, with_indentation
from hive_brain.projects.names import short_name
from hive_brain.recall.excerpt import highlights
from hive_brain.recall.marks import Marks
from hive_brain.recall.query import Query
from hive_brain.recall.ranker import Ranking

# Evidence this far below the best is left out even when there is room for it.
_SCORE_WINDOW = 7.0
_MOST_PASSAGES = 400
# So many are tried, and more for a larger budget. The rest would only fill gaps with scraps.
_FEWEST_TRIED = 20
# Of two passages that score alike, the shorter goes first: in a note, and in a conversation.
_COST_OF_LENGTH = (0.5, 1.1)
_WORTH_TRIMMING_CHARACTERS = 80
_REACTIONS = 2
# In a conversation, the agent speaks until one of these says otherwise.
_USER, _AGENT = "User: ", "Agent: "


class Pick(NamedTuple):
    """A passage that is offered to the pack."""

    source: Stored
    position: int
    query: Query


class Pack(NamedTuple):
    text: str
    # Each cited note, with the line of its best passage.
    sources: list[tuple[Stored, int]]


class _Budget:
    """What is left of a token budget. Tokens are estimated by two counts, and each must fit."""

    def __init__(self, tokens: int) -> None:
        self.characters = tokens * CHARACTERS_PER_TOKEN
        self.pieces = tokens

    def fits(self, text: str) -> bool:
        return len(text) <= self.characters and count_pieces(text) <= self.pieces

    def spend(self, text: str) -> bool:
        """Take the text from the budget. False, with nothing spent, if it does not fit."""
        if not self.fits(text):
            return False
        self.characters -= len(text)
        self.pieces -= count_pieces(text)
        return True


class _Part(NamedTuple):
    text: str
    is_prompt: bool


class _Block(NamedTuple):
    """What the pack shows of one note or conversation."""

    source: Stored
    line: int
    header: str
    # By where they stand in it.
    texts: dict[tuple[int, int], _Part]


def pack(offered: Iterable[Pick], tokens: int, marks: Marks) -> Pack:
    """As many of these passages as fit within `tokens`, under numbered citations."""
    budget = _Budget(tokens)
    blocks: dict[int | str, _Block] = {}
    seen = set()

    def add(source: Stored, position: int, query: Query) -> bool:
        passage, block = source.note.passages[position], blocks.get(_key(source))
        whole, place = passage.text, (passage.line if passage.role else 0, position)
        if place in (block.texts if block else ()):
            return False
        is_repeat = whole in seen and not marks.rivals(source)
        if is_repeat or budget.characters < min(len(whole), _WORTH_TRIMMING_CHARACTERS):
            return False
        seen.add(whole)
        header = "" if block else _header(len(blocks) + 1, source, whole, marks.remarks(source))
        lead = f"\n\n{header}\n" if header else "\n"
        lead += _USER + _AGENT if passage.role == "prompt" else ""
        text = whole if budget.spend(lead + whole) else _trim(whole, query.forms(), lead, budget)
        if not text and not blocks:
            header = " ".join(["[1]", *marks.of(source)])
            text = _squeeze(whole, query.forms(), header, budget)
        if text:
            block = blocks.setdefault(_key(source), _Block(source, passage.line_at(0), header, {}))
            block.texts[place] = _Part(text, passage.role == "prompt" and header != "[1]")
        return bool(text)

    for source, position, query in offered:
        is_first_sight = _key(source) not in blocks
        if add(source, position, query) and is_first_sight:
            for rival in marks.rivals(source):  # Both sides of a conflict, or neither as fact.
                prose = (n for n, it in enumerate(rival.note.passages) if not it.is_properties)
                add(rival, next(prose, 0), query)
            for reaction in _reactions(source, position):
                add(source, reaction, query)
    text = "\n\n".join(map(_written, blocks.values()))
    return Pack(text, [(block.source, block.line) for block in blocks.values()])


def picks(ranking: Ranking, passages: Iterable[int]) -> list[Pick]:
    pool = ranking.pool
    return [Pick(pool.note(n), int(pool.position[n]), ranking.query) for n in passages]


def worth_packing(ranking: Ranking, tokens: int) -> list[int]:
    """The passages that score near the best, by what they give for their length."""
    best = ranking.passages[:_MOST_PASSAGES]
    best = best[ranking.scores[best] >= ranking.scores[best[0]] - _SCORE_WINDOW]
    cost = _COST_OF_LENGTH[ranking.pool.is_history]
    value = ranking.scores[best] - cost * np.log(ranking.pool.body.sizes[best] + 4)
    value[0] = np.inf
    return list(best[np.argsort(-value, kind="stable")[: _FEWEST_TRIED + tokens // 20]].tolist())


def _written(block: _Block) -> str:
    lines, was_prompt = [block.header], False
    for _, (text, is_prompt) in sorted(block.texts.items()):
        lines.append((_USER if is_prompt else _AGENT if was_prompt else "") + text)
        was_prompt = is_prompt
    return "\n".join(lines)


def _key(source: Stored) -> int | str:
    return source.note.conversation or source.id


def _reactions(source: Stored, position: int) -> list[int]:
    """After an error, what the agent said next, which most often names the cause or the fix."""
    passages = source.note.passages
    if passages[position].role != "error":
        return []
    later = range(position + 1, len(passages))
    return [n for n in later if passages[n].role in ("reply", "conclusion")][:_REACTIONS]


def _header(number: int, source: Stored, text: str, remarks: list[str]) -> str:
    note, day = source.note, local_day(source.date)
    # A memory's title is often its first words again, which an edit to it leaves behind.
    memory = note.memory
    is_derived = memory and ((memory.id and not note.first("title")) or text.startswith(note.title))
    name = memory.type if memory and is_derived else note.title
    if note.conversation:
        name = f"{note.first('agent')} in {short_name(note.first('project') or '')}"
    header = f"[{number}] {name}" if day in name else f"[{number}] {name}, {day}"
    return f"{header} ({'; '.join(remarks)})" if remarks else header


def _trim(text: str, terms: dict[str, float], lead: str, budget: _Budget) -> str:
    """The sentences with most of the query's words, as many as fit, in their order."""
    if budget.characters - len(lead) < _WORTH_TRIMMING_CHARACTERS // 2:
        return ""
    highlighted = highlights(text, terms)
    counts = {
        (with_indentation(text, start), end): len(
            {text[a:b].lower() for a, b in highlighted if start <= a < end}
        )
        for start, end in sentences(text)
    }
    kept: list[Span] = []
    for span in sorted(counts, key=lambda span: -counts[span]):
        if counts[span] and budget.fits(lead + _joined(text, [*kept, span])):
            kept.append(span)
        elif not kept:
            return ""  # A lesser sentence without the best would mislead.
    budget.spend(lead + (trimmed := _joined(text, kept)))
    return trimmed


def _joined(text: str, spans: list[Span]) -> str:
    """These stretches of the text, with an ellipsis wherever something is left out between them."""
    ordered = sorted(spans)
    parts = [text[slice(*ordered[0])]]
    for (_, last), (start, end) in pairwise(ordered):
        between = text[last:start]
        if between.strip():
            # On one line, two commands would read as one.
            between = f"\n{LEFT_OUT}\n" if "\n" in between else f" {LEFT_OUT} "
        parts += [between, text[start:end]]
    return "".join(parts)


def _squeeze(text: str, terms: dict[str, float], header: str, budget: _Budget) -> str:
    """The most telling words, for a budget that holds not even one sentence with its source."""
    starts, ends = zip(*sentences(text), strict=True)
    limit = budget.characters
    while True:
        spans = split_to_fit(text, limit)
        start, end = max(spans, key=lambda span: len(highlights(text[slice(*span)], terms)))
        best = f"{LEFT_OUT} " * (start not in starts) + text[start:end]
        best += f" {LEFT_OUT}" * (end not in ends)
        if budget.spend(f"{header}\n{best}"):
            return best
        limit = limit * 3 // 4
