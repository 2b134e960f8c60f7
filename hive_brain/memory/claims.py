"""Whether two claims contradict or restate each other, judged from their words.

Two sentences contradict when they are about the same thing and differ in one respect. When they
differ in two ("enabled in staging", "disabled in production"), one is the scope, and both can hold.
"""

import math
from functools import lru_cache
from typing import NamedTuple

from hive_brain.memory.cue_weights import CUE_WEIGHTS
from hive_brain.memory.cues import cues_of
from hive_brain.memory.difference import Difference
from hive_brain.memory.restatement import restates
from hive_brain.memory.statement import Statement, read_statement
from hive_brain.notes.inline import plain_text
from hive_brain.notes.sentences import sentences

SENTENCES_COMPARED = 8
_SENTENCES_SEARCHED = 200
_LONGEST_COMPARED = 60
# Longer claims offer more pairs of sentences, and so more chances of a false alarm.
_DOUBT_PER_PAIR, _MOST_DOUBT = 0.25, 1.0


Claim = tuple[Statement, ...]


class Verdict(NamedTuple):
    is_conflict: bool
    reason: str


@lru_cache(maxsize=4096)
def read_claim(text: str) -> Claim:
    """The statements in a piece of markdown."""
    plain = plain_text(text)
    statements = (read_statement(plain[start:end]) for start, end in sentences(plain))
    return tuple(statement for statement in statements if statement.words)


def compare(ours: Claim, theirs: Claim) -> Verdict | None:
    """None when they can both be true and one is not just the other again."""
    if ours and len(ours) == len(theirs) and all(map(restates, ours, theirs)):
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


def _unagreed(ours: Claim, theirs: Claim) -> Claim:
    comparable = (s for s in ours[:SENTENCES_COMPARED] if len(s.words) <= _LONGEST_COMPARED)
    return tuple(
        s
        for s in comparable
        if not any(restates(s, other) for other in theirs[:_SENTENCES_SEARCHED])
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
