"""Compares a task with things that are not in the vault's indexes, by the analyzer's terms."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Annotated, NamedTuple

from msgspec import Meta

from hive_brain.language.analyzer import terms_of, words
from hive_brain.language.common_words import common_terms
from hive_brain.notes.sentences import sentences

TaskText = Annotated[str, Meta(min_length=1, max_length=2000)]

# How a task is asked for, rather than what it is about.
_FILLER = "add build create help implement let like make need new try use want way"
# Quoted text and commands are matched first, so that nothing inside them splits.
_BETWEEN_INTENTS = re.compile(
    r"""`[^`]*`|"[^"]*"|(?P<gap>[,;]\s+(?:and\s+)?(?:then\s+)?|\s+(?:and\s+then|and|then)\s+)""",
    re.IGNORECASE,
)
_IN_BODY_ONLY = 0.7


class Terms(NamedTuple):
    """The terms of one thing that can match. Its name counts for more than its body."""

    name: frozenset[str]
    body: frozenset[str]


class Match(NamedTuple):
    """How well the thing at a position fits a task."""

    position: int
    # From 0 to 1: the share of the task that it covers, rare words counting for more.
    score: float
    words: list[str]


def term_set(text: str) -> frozenset[str]:
    return frozenset(term for word in set(words(text)) for term in terms_of(word))


@lru_cache(maxsize=8192)
def terms_for(name: str, body: str) -> Terms:
    """The terms of a name and a body, cached."""
    return Terms(term_set(name), term_set(body))


def telling_words(text: str) -> dict[str, str]:
    """The terms that say what a text is about, in order, each with the word it came from."""
    common = common_terms(text) | term_set(_FILLER)
    found: dict[str, str] = {}
    for word in words(text):
        for term in terms_of(word):
            if term not in common:
                found.setdefault(term, word.lower())
    return found


def intents_of(task: str) -> list[str]:
    """The separate things that a task asks for, in order."""
    intents: list[str] = []
    for start, end in sentences(task):
        for gap in _BETWEEN_INTENTS.finditer(task, start, end):
            # In "find and fix the leak", the first verb has no object of its own.
            if gap["gap"] and len(task[start : gap.start()].split()) > 1:
                intents.append(task[start : gap.start()])
                start = gap.end()
        intents.append(task[start:end].rstrip(".?!"))
    return [" ".join(text.split()) for text in intents if telling_words(text)] or [task.strip()]


def rank(
    wanted: Mapping[str, str],
    things: Sequence[Terms],
    related: Mapping[str, Mapping[str, float]] | None = None,
) -> list[Match]:
    """The things that hold any of the `wanted` terms, or a word's `related` ones; best first."""
    scores: dict[int, float] = {}
    matched: dict[int, dict[str, None]] = {}
    total = 0.0
    for term, word in wanted.items():
        held = _holders({**(related or {}).get(word, {}), term: 1.0}, things)
        # A word that nothing holds weighs as much as a rare one, and no more.
        weight = math.log(2 + len(things) / max(len(held), 2))
        total += weight
        for position, strength in held.items():
            scores[position] = scores.get(position, 0) + weight * strength
            matched.setdefault(position, {})[word] = None
    matches = [Match(at, score / total, list(matched[at])) for at, score in scores.items()]
    # Of two equals, the one with less else in its name is the closer.
    return sorted(matches, key=lambda m: (-m.score, len(things[m.position].name), m.position))


def _holders(forms: Mapping[str, float], things: Sequence[Terms]) -> dict[int, float]:
    """How strongly each thing holds any of a word's forms, by position."""
    held: dict[int, float] = {}
    for form, strength in forms.items():
        for position, (name, body) in enumerate(things):
            if form in name or form in body:
                found = strength if form in name else strength * _IN_BODY_ONLY
                held[position] = max(held.get(position, 0), found)
    return held
