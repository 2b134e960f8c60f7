"""Spends a token budget on the best evidence, in the notes' own words."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hive_brain.core.dates import local_day
from hive_brain.core.text import LEFT_OUT
from hive_brain.index.catalog import Stored
from hive_brain.language.tokens import CHARACTERS_PER_TOKEN, count_pieces
from hive_brain.notes.sentences import Span, sentences, split_to_fit, with_indentation
from hive_brain.recall.excerpt import highlights
from hive_brain.recall.marks import Marks
from hive_brain.recall.ranker import Ranking

# Evidence this far below the best is left out even when there is room for it.
_SCORE_WINDOW = 7.0
_MOST_PASSAGES = 400
# Of two passages that score alike, the shorter goes first.
_COST_OF_LENGTH = 0.5
_WORTH_TRIMMING_CHARACTERS = 80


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


class _Block(NamedTuple):
    """What the pack shows of one note."""

    source: Stored
    line: int
    header: str
    # By their position in the note.
    texts: dict[int, str]


def pack(ranking: Ranking, tokens: int, marks: Marks, only: Sequence[int] = ()) -> Pack:
    """The best passages, or `only` these, under numbered citations and within `tokens`."""
    pool, budget, terms = ranking.pool, _Budget(tokens), ranking.query.forms()
    blocks: dict[int, _Block] = {}
    seen = set()

    def add(source: Stored, position: int) -> bool:
        passage, block = source.note.passages[position], blocks.get(source.id)
        whole = passage.text
        if position in (block.texts if block else ()):
            return False
        is_repeat = whole in seen and not marks.rivals(source)
        if is_repeat or budget.characters < min(len(whole), _WORTH_TRIMMING_CHARACTERS):
            return False
        seen.add(whole)
        header = "" if block else _header(len(blocks) + 1, source, whole, marks.remarks(source))
        lead = f"\n\n{header}\n" if header else "\n"
        text = whole if budget.spend(lead + whole) else _trim(whole, terms, lead, budget)
        if not text and not blocks:
            header = " ".join(["[1]", *marks.of(source)])
            text = _squeeze(whole, terms, header, budget)
        if text:
            block = blocks.setdefault(source.id, _Block(source, passage.line_at(0), header, {}))
            block.texts[position] = text
        return bool(text)

    for index in only or _worth_packing(ranking):
        source = pool.note(index)
        is_first_sight = source.id not in blocks
        if add(source, int(pool.position[index])) and is_first_sight:
            for rival in marks.rivals(source):  # Both sides of a conflict, or neither as fact.
                prose = (n for n, it in enumerate(rival.note.passages) if not it.is_properties)
                add(rival, next(prose, 0))
    texts = (
        "\n".join([b.header, *map(b.texts.__getitem__, sorted(b.texts))]) for b in blocks.values()
    )
    return Pack("\n\n".join(texts), [(block.source, block.line) for block in blocks.values()])


def _worth_packing(ranking: Ranking) -> list[int]:
    best = ranking.passages[:_MOST_PASSAGES]
    best = best[ranking.scores[best] >= ranking.scores[best[0]] - _SCORE_WINDOW]
    value = ranking.scores[best] - _COST_OF_LENGTH * np.log(ranking.pool.body.sizes[best] + 4)
    value[0] = np.inf
    return list(best[np.argsort(-value, kind="stable")].tolist())


def _header(number: int, source: Stored, text: str, remarks: list[str]) -> str:
    note, day = source.note, local_day(source.date)
    # A memory's title is often its first words again, which an edit to it leaves behind.
    memory = note.memory
    is_derived = memory and ((memory.id and not note.first("title")) or text.startswith(note.title))
    name = memory.type if memory and is_derived else note.title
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
