"""Joins what was found in the vault and in history.

Each has its own statistics, so their scores do not compare. The judges' relevance does.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from hive_brain.recall.judge import Found
from hive_brain.recall.pack import Pick, picks, worth_packing
from hive_brain.recall.search import Search

# Somebody chose to write a note, so it goes before a conversation that matches about as well.
_HEAD_START = 0.3
# What does not answer the question goes behind what does.
_NOT_COVERED = 0.3
# The second has its best passages in the pack if it is no further behind than this.
_CLOSE = 0.3
_PASSAGES_OF_THE_SECOND = 2
_TALK_IN_A_ROW = 2


class Match(NamedTuple):
    found: Found
    passage: int


def best_matches(search: Search, limit: int) -> list[Match]:
    """The best passage of each of the best notes and conversations."""
    return list(islice(_once_each(_merged(search, limit)), limit))


def evidence(search: Search, tokens: int) -> list[Pick]:
    """The passages to pack, in order. None if the question is not answered."""
    covered = [it for it in (search.found, search.history) if it and it.judge.is_covered()]
    if not covered:
        return []
    first, *second = sorted(covered, key=_strength, reverse=True)
    chosen = picks(first.ranking, worth_packing(first.ranking, tokens))
    if second and _strength(first) - _strength(second[0]) <= _CLOSE:
        more = picks(second[0].ranking, worth_packing(second[0].ranking, tokens))
        at = _PASSAGES_OF_THE_SECOND
        chosen = [*chosen[: at + 1], *more[:at], *chosen[at + 1 :], *more[at:]]
    return chosen


def _strength(found: Found) -> float:
    return found.judge.best_relevance() + _allowance(found)


def _allowance(found: Found) -> float:
    is_vault = not found.ranking.pool.is_history
    return _HEAD_START * is_vault - _NOT_COVERED * (not found.judge.is_covered())


def _merged(search: Search, limit: int) -> Iterator[Match]:
    """The stronger first. But notes that answer are not buried under much talk of the same."""
    notes, talk = (deque(_with_strengths(each, limit)) for each in (search.found, search.history))
    most_in_a_row = _TALK_IN_A_ROW if search.found and search.found.judge.is_covered() else limit
    for strength, note in notes:
        for _ in range(most_in_a_row):
            if talk and talk[0][0] > strength:
                yield talk.popleft()[1]
        yield note
    yield from (match for _, match in talk)


def _with_strengths(found: Found | None, limit: int) -> list[tuple[float, Match]]:
    """The hits in their ranking's order, each as strong as the most relevant from there on."""
    if not found:
        return []
    best, allowance = found.ranking.best_of_each_source(limit), _allowance(found)
    relevance = found.judge.relevance[best].tolist()
    strengths = [*accumulate(reversed(relevance), max)][::-1]
    if best:
        strengths[0] = max(strengths[0], found.judge.best_relevance())
    return [(s + allowance, Match(found, p)) for s, p in zip(strengths, best, strict=True)]


def _once_each(ordered: Iterable[Match]) -> Iterator[Match]:
    """A conversation and its note in the journal are one hit."""
    seen: dict[str, Found] = {}
    for match in ordered:
        conversation = match.found.ranking.pool.note(match.passage).note.first("conversation")
        if not conversation or seen.setdefault(conversation, match.found) is match.found:
            yield match
