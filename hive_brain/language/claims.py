"""Whether two claims contradict or restate each other, judged from their words.

Two sentences contradict when they are about the same thing and differ in one respect. When they
differ in two ("enabled in staging", "disabled in production"), one is the scope, and both can hold.
"""

import math
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from hive_brain.language import vocabulary as english
from hive_brain.language.cue_weights import CUE_WEIGHTS
from hive_brain.language.cues import cues_of
from hive_brain.language.difference import Difference
from hive_brain.language.statement import Statement, Word, read_statement
from hive_brain.notes.inline import plain_text
from hive_brain.notes.sentences import sentences

SENTENCES_COMPARED = 8
_SENTENCES_SEARCHED = 200
_LONGEST_COMPARED = 60
# Longer claims offer more pairs of sentences, and so more chances of a false alarm.
_DOUBT_PER_PAIR, _MOST_DOUBT = 0.25, 1.0
# A claim of up to this many words may restate another in a new order.
_SHORT = 5

Claim = tuple[Statement, ...]


class Verdict(NamedTuple):
    """That two claims conflict, or else that they say the same."""

    is_conflict: bool
    reason: str


@lru_cache(maxsize=4096)
def read_claim(text: str) -> Claim:
    """The statements in a piece of markdown."""
    plain = plain_text(text)
    statements = (read_statement(plain[start:end]) for start, end in sentences(plain))
    return tuple(statement for statement in statements if statement.words)


def compare(ours: Claim, theirs: Claim) -> Verdict | None:
    """Judge two claims. None when both can be true and one is not just the other again."""
    if ours and len(ours) == len(theirs) and all(map(_restates, ours, theirs)):
        return Verdict(False, "says the same")
    # A sentence that both have is agreed on, even if its neighbour looks like its opposite.
    ours, theirs = _unagreed(ours, theirs), _unagreed(theirs, ours)
    doubt = min(_DOUBT_PER_PAIR * (len(ours) * len(theirs) - 1), _MOST_DOUBT)
    for pair in ((a, b) for a in ours for b in theirs if _mentioned(a) & _mentioned(b)):
        difference = Difference(*sorted(pair, key=lambda s: [word.text for word in s.words]))
        if _odds(difference) > doubt:
            return Verdict(True, _reason(difference))
    return None


def _mentioned(statement: Statement) -> frozenset[str]:
    return statement.terms.union(word.term for word in statement.turned_down)


def _odds(difference: Difference) -> float:
    """The log-odds of a contradiction. Kinds of difference that have no weights always are one."""
    kind = difference.kind()
    if not kind:
        return -math.inf
    if kind not in CUE_WEIGHTS or difference.is_plain():
        return math.inf
    cues = cues_of(difference)
    return sum(weight * cues[cue] for cue, weight in CUE_WEIGHTS[kind].items())


def _unagreed(ours: Claim, theirs: Claim) -> Claim:
    """Those of our statements that are worth comparing and that theirs do not restate."""
    comparable = (s for s in ours[:SENTENCES_COMPARED] if len(s.words) <= _LONGEST_COMPARED)
    return tuple(
        s
        for s in comparable
        if not any(_restates(s, other) for other in theirs[:_SENTENCES_SEARCHED])
    )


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


def _restates(a: Statement, b: Statement) -> bool:
    """Whether both have the same telling words, in any order that leaves each in its role."""
    ours, theirs = _telling(a), _telling(b)
    counts = [Counter(word.term for word in words) for words in (ours, theirs)]
    extra = counts[0] - counts[1], counts[1] - counts[0]
    # "The billing service" is "billing", but not "the billing team".
    if (
        not ours
        or all(extra)
        or not (english.GENERIC | english.EMPTY).issuperset(extra[0] + extra[1])
    ):
        return False
    turned_down = [[(word.term, word.is_denied) for word in s.turned_down] for s in (a, b)]
    if a.mood != b.mood or turned_down[0] != turned_down[1] or not _deny_alike(ours, theirs):
        return False
    spellings = [{word.text.lower() for word in words} for words in (ours, theirs)]
    names = {
        w.text.lower()
        for w in ours + theirs
        if w.is_name and not w.dimension and w.term not in english.GROUP_NAMES
    }
    if not names <= spellings[0] & spellings[1]:
        return False  # "Robert" and "Roberts" have one stem.
    if _change_direction(a, b) or Difference(a, b).is_reversed():
        return False
    return _is_passive_of(a, b) or _is_passive_of(b, a) or not _change_roles(a, b)


def _telling(statement: Statement) -> list[Word]:
    """Its words, without a verb that says nothing. As a noun, "build" or "store" does."""
    return [
        w for w in statement.words if w.is_denied or w.role != "verb" or w.term not in english.EMPTY
    ]


def _deny_alike(ours: list[Word], theirs: list[Word]) -> bool:
    denied = [{word.term for word in words if word.is_denied} for words in (ours, theirs)]
    return denied[0] == denied[1]


def _change_direction(a: Statement, b: Statement) -> bool:
    """Whether a word changes direction, as in "to the bucket" and "from the bucket"."""
    leads = {word.term: word.preposition for word in b.words}
    pairs = ({word.preposition, leads.get(word.term)} - {None} for word in a.words)
    return any(len(both) == 2 and both & english.DIRECTIONS for both in pairs)


def _is_passive_of(passive: Statement, active: Statement) -> bool:
    agents = {word.term for word in passive.words if word.preposition == "by"} - english.GENERIC
    is_simple = sum(bool(word.dimension) for word in active.words) < 2
    return is_simple and bool(agents) and agents == active.subject - english.GENERIC


def _change_roles(a: Statement, b: Statement) -> bool:
    """Whether words trade places: "A calls B" and "B calls A", or two things and their numbers."""
    if a.verb and a.verb == b.verb and a.subject and b.subject and a.subject.isdisjoint(b.subject):
        return True
    shared = a.terms & b.terms
    ours, theirs = ([w for w in _telling(s) if w.term in shared] for s in (a, b))
    terms = [word.term for word in ours], [word.term for word in theirs]
    line, other = ("".join(f"{term}\n" for term in each) for each in terms)
    if ours and len(ours) == len(theirs) and f"\n{other}" in f"\n{line}{line}":
        return False  # One stretch has moved from end to start, as "on Mondays" can.
    # In any other new order, only a short claim with few things to mix up is safe.
    pinned = {word.term for word in ours + theirs if word.dimension or word.is_name}
    moved = [n for n, (x, y) in enumerate(zip(*terms, strict=False)) if x != y]
    is_exchange = len(moved) == 2 and (moved[1] - moved[0] > 1 or not a.verb)
    return len(pinned) > 1 or len(terms[0]) > _SHORT or is_exchange
