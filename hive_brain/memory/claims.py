"""Whether two claims contradict or restate each other, judged from their words.

Two sentences contradict when they are about the same thing and differ in one respect. When they
differ in two ("enabled in staging", "disabled in production"), one is the scope, and both can hold.
"""

import math
from functools import lru_cache
from typing import NamedTuple

from hive_brain.index.analyzer import analyze
from hive_brain.index.language import common_terms
from hive_brain.memory import vocabulary as english
from hive_brain.memory.cue_weights import CUE_WEIGHTS
from hive_brain.memory.cues import cues_of
from hive_brain.memory.difference import Difference
from hive_brain.memory.statement import Statement, read_statement
from hive_brain.notes.sentences import sentences

_SENTENCES_COMPARED = 8
_LONGEST_COMPARED = 60
_TERMS_SEARCHED = 32
# Longer claims offer more pairs of sentences, and so more chances of a false alarm.
_DOUBT_PER_PAIR, _MOST_DOUBT = 0.25, 1.0


class Claim(NamedTuple):
    statements: tuple[Statement, ...]
    # What the keyword index would find similar claims by.
    terms: tuple[str, ...]


class Verdict(NamedTuple):
    is_conflict: bool
    reason: str


@lru_cache(maxsize=4096)
def read_claim(text: str) -> Claim:
    statements = (read_statement(text[start:end]) for start, end in sentences(text))
    common = common_terms(text)
    terms = tuple(term for term in dict.fromkeys(analyze(text)) if term not in common)
    return Claim(tuple(s for s in statements if s.words), terms[:_TERMS_SEARCHED] or tuple(common))


def compare(first: Claim, second: Claim) -> Verdict | None:
    """None when they can both be true and one is not just the other again."""
    ours, theirs = first.statements, second.statements
    if ours and len(ours) == len(theirs) and all(map(_restates, ours, theirs)):
        return Verdict(False, "says the same")
    # A sentence that both have is agreed on, even if its neighbour looks like its opposite.
    ours, theirs = _unagreed(ours, theirs), _unagreed(theirs, ours)
    doubt = min(_DOUBT_PER_PAIR * (len(ours) * len(theirs) - 1), _MOST_DOUBT)
    for pair in ((a, b) for a in ours for b in theirs if not a.terms.isdisjoint(b.terms)):
        difference = Difference(*sorted(pair, key=lambda s: [word.text for word in s.words]))
        if _odds(difference) > doubt:
            return Verdict(True, _reason(difference))
    return None


def _odds(difference: Difference) -> float:
    """The log-odds of a contradiction. Kinds of difference that have no weights always are one."""
    kind = difference.kind()
    if not kind:
        return -math.inf
    if kind not in CUE_WEIGHTS or difference.is_plain():
        return math.inf
    cues = cues_of(difference)
    return sum(weight * cues[cue] for cue, weight in CUE_WEIGHTS[kind].items())


def _unagreed(ours: tuple[Statement, ...], theirs: tuple[Statement, ...]) -> tuple[Statement, ...]:
    comparable = (s for s in ours[:_SENTENCES_COMPARED] if len(s.words) <= _LONGEST_COMPARED)
    return tuple(s for s in comparable if not any(_restates(s, other) for other in theirs))


def _restates(a: Statement, b: Statement) -> bool:
    """Strict, since the second text is not kept: the same telling words, in the same roles."""
    ours, theirs = _gist(a), _gist(b)
    if not ours or sorted(ours) != sorted(theirs):
        return False
    if (a.mood, a.turned_down) != (b.mood, b.turned_down) or Difference(a, b).is_reversed():
        return False
    leads = {word.term: word.preposition for word in b.words}
    directions = ({word.preposition, leads.get(word.term)} - {None} for word in a.words)
    if any(len(both) == 2 and both & english.DIRECTIONS for both in directions):
        return False  # "To the bucket" is not "from the bucket".
    if _is_passive_of(a, b) or _is_passive_of(b, a):
        return True
    if a.verb and a.verb == b.verb and a.subject and b.subject and a.subject.isdisjoint(b.subject):
        return False  # "A calls B" is not "B calls A".
    # "The cluster has three nodes" is "three nodes are in the cluster": one stretch has moved from
    # end to start. Any other change of order may change who does what.
    return any(ours[n:] + ours[:n] == theirs for n in range(len(ours)) if ours[n] == theirs[0])


def _is_passive_of(passive: Statement, active: Statement) -> bool:
    agents = {word.term for word in passive.words if word.preposition == "by"}
    values = sum(bool(word.dimension) for word in active.words)
    return values < 2 and bool(agents) and agents == active.subject


def _gist(statement: Statement) -> list[tuple[str, bool]]:
    telling = (
        w for w in statement.words if w.is_denied or w.is_name or w.term not in english.EMPTY
    )
    return [(word.term, word.is_denied) for word in telling]


def _reason(difference: Difference) -> str:
    kind = difference.kind()
    if kind in ("polarity", "refusal"):
        return "one denies what the other says"
    if kind == "order":
        return "the comparison is reversed"
    sides = difference.values if kind == "value" else difference.things
    is_date = any(word.dimension in ("date", "clock") for word in sides[0])
    one, other = (" ".join(word.text for word in side[:6]) for side in sides)
    respect = "date" if is_date else "value" if kind == "value" else "choice"
    return f"they differ in {respect}: {one} or {other}"
