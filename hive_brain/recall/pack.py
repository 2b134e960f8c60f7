"""Spends a token budget on the best evidence, in the notes' own words."""

from typing import NamedTuple

import numpy as np

from hive_brain.dates import local_day
from hive_brain.index.catalog import Stored
from hive_brain.notes.sentences import Span, sentences, split_to_fit
from hive_brain.recall.excerpt import highlights, shown
from hive_brain.recall.ranker import Ranking
from hive_brain.tokens import CHARACTERS_PER_TOKEN, count_pieces

# Evidence this far below the best is left out even when there is room for it.
_SCORE_WINDOW = 7.0
_MOST_PASSAGES = 400
# Of two passages that score alike, the shorter goes first.
_COST_OF_LENGTH = 0.5
_WORTH_TRIMMING_CHARACTERS = 80
_GAP = " … "


class Pack(NamedTuple):
    text: str
    # Each cited note, with the line of its best passage.
    sources: list[tuple[Stored, int]]


class _Budget:
    """The estimate is the larger of two counts, so each must stay within the budget."""

    def __init__(self, tokens: int) -> None:
        self.characters = tokens * CHARACTERS_PER_TOKEN
        self.pieces = tokens

    def spend(self, text: str) -> bool:
        """False, with nothing spent, if the text does not fit."""
        if len(text) > self.characters or (pieces := count_pieces(text)) > self.pieces:
            return False
        self.characters -= len(text)
        self.pieces -= pieces
        return True


def pack(ranking: Ranking, tokens: int) -> Pack:
    pool, budget, terms = ranking.pool, _Budget(tokens), ranking.query.forms()
    chosen: dict[int, dict[int, str]] = {}
    headers: dict[int, str] = {}
    seen = set()
    for passage in _worth_packing(ranking):
        note, text = int(pool.note_of[passage]), shown(pool.passage(passage).text)
        if text in seen or budget.characters < min(len(text), _WORTH_TRIMMING_CHARACTERS):
            continue
        seen.add(text)
        header = headers.get(note) or _header(len(chosen) + 1, pool.notes[note])
        lead = "\n" if note in chosen else f"\n\n{header}\n"
        if not budget.spend(lead + text):
            text = _trim(text, terms, lead, budget)
        if not text and not chosen:
            header, text = "[1]", _squeeze(shown(pool.passage(passage).text), terms, budget)
        if text:
            headers[note] = header
            chosen.setdefault(note, {})[passage] = text
    blocks = [
        "\n".join([headers[n], *map(texts.__getitem__, sorted(texts))])
        for n, texts in chosen.items()
    ]
    firsts = [next(iter(texts)) for texts in chosen.values()]
    return Pack("\n\n".join(blocks), [(pool.note(p), pool.passage(p).line_at(0)) for p in firsts])


def _worth_packing(ranking: Ranking) -> list[int]:
    best = ranking.passages[:_MOST_PASSAGES]
    best = best[ranking.scores[best] >= ranking.scores[best[0]] - _SCORE_WINDOW]
    value = ranking.scores[best] - _COST_OF_LENGTH * np.log(ranking.pool.body.sizes[best] + 4)
    value[0] = np.inf
    return list(best[np.argsort(-value, kind="stable")].tolist())


def _header(number: int, note: Stored) -> str:
    title, day = note.entry.note.title, local_day(note.date)
    return f"[{number}] {title}" if day in title else f"[{number}] {title}, {day}"


def _trim(text: str, terms: dict[str, float], lead: str, budget: _Budget) -> str:
    """The sentences with most of the query's words, as many as fit, in their order."""
    if budget.characters - len(lead) < _WORTH_TRIMMING_CHARACTERS // 2:
        return ""
    marks = highlights(text, terms)
    counts = {
        (start, end): len({text[a:b].lower() for a, b in marks if start <= a < end})
        for start, end in sentences(text)
    }
    kept: list[Span] = []
    for start, end in sorted(counts, key=lambda span: -counts[span]):
        if not counts[start, end]:
            break
        if budget.spend((_GAP if kept else lead) + text[start:end]):
            kept.append((start, end))
        elif not kept:
            break  # A lesser sentence without the best would mislead.
    return _GAP.join(text[start:end] for start, end in sorted(kept))


def _squeeze(text: str, terms: dict[str, float], budget: _Budget) -> str:
    """The most telling words, for a budget that holds not even one sentence with its source."""
    limit = budget.characters
    while True:
        pieces = [text[start:end] for start, end in split_to_fit(text, limit)]
        best = max(pieces, key=lambda piece: len(highlights(piece, terms)))
        if budget.spend(f"[1]\n{best}"):
            return best
        limit = limit * 3 // 4
