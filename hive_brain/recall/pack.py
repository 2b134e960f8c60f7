"""Spends a token budget on the best evidence, in the notes' own words."""

from typing import NamedTuple

from hive_brain.dates import local_day
from hive_brain.index.catalog import Stored
from hive_brain.notes.sentences import split_to_fit
from hive_brain.recall.excerpt import highlights
from hive_brain.recall.ranker import Ranking
from hive_brain.tokens import CHARACTERS_PER_TOKEN, count_pieces

# Evidence this far below the best is left out even when there is room for it.
_SCORE_WINDOW = 8.0
_MOST_PASSAGES_TRIED = 400


class Pack(NamedTuple):
    text: str
    # Each cited note, with the line of its best passage.
    sources: list[tuple[Stored, int]]


class _Budget:
    """The estimate is the larger of two counts, so each must stay within the budget."""

    def __init__(self, tokens: int) -> None:
        self.characters = tokens * CHARACTERS_PER_TOKEN
        self.pieces = tokens

    def fits(self, text: str) -> bool:
        return len(text) <= self.characters and count_pieces(text) <= self.pieces

    def spend(self, text: str) -> None:
        self.characters -= len(text)
        self.pieces -= count_pieces(text)


def pack(ranking: Ranking, tokens: int) -> Pack:
    pool, budget = ranking.pool, _Budget(tokens)
    chosen: dict[int, dict[int, str]] = {}
    order = ranking.best_passages()[:_MOST_PASSAGES_TRIED]
    for passage in order:
        if ranking.scores[passage] < ranking.scores[order[0]] - _SCORE_WINDOW:
            break
        note, text = int(pool.note_of[passage]), pool.passage(passage).text
        header = "" if note in chosen else f"\n\n{_header(len(chosen) + 1, pool.notes[note])}"
        if not chosen and not budget.fits(f"{header}\n{text}"):
            return Pack(
                _squeeze(text, ranking, budget), [(pool.note(passage), pool.passage(passage).line)]
            )
        if budget.fits(f"{header}\n{text}"):
            budget.spend(f"{header}\n{text}")
            chosen.setdefault(note, {})[passage] = text
    blocks = [
        "\n".join([_header(number, pool.notes[note]), *(texts[p] for p in sorted(texts))])
        for number, (note, texts) in enumerate(chosen.items(), 1)
    ]
    sources = [(pool.notes[n], pool.passage(next(iter(texts))).line) for n, texts in chosen.items()]
    return Pack("\n\n".join(blocks), sources)


def _header(number: int, note: Stored) -> str:
    title, day = note.entry.note.title, local_day(note.date)
    return f"[{number}] {title}" if day in title else f"[{number}] {title}, {day}"


def _squeeze(text: str, ranking: Ranking, budget: _Budget) -> str:
    """The most telling part of a passage that is too long for the whole budget."""
    limit = budget.characters
    while True:
        pieces = [text[start:end] for start, end in split_to_fit(text, limit)]
        best = max(pieces, key=lambda piece: len(highlights(piece, ranking.query.terms)))
        if budget.fits(cited := f"[1] {best}"):
            return cited
        limit = limit * 3 // 4
