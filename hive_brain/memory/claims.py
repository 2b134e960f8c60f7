"""Whether two claims contradict or restate each other, judged from their words.

Two sentences contradict when they are about the same thing and differ in one respect: a value,
their polarity or a choice. When they differ in two ("enabled in staging", "disabled in
production"), one of the two is taken to be the scope, and both can be true.
"""

from functools import lru_cache
from typing import NamedTuple

from hive_brain.index.analyzer import analyze
from hive_brain.index.language import common_terms
from hive_brain.memory import vocabulary as english
from hive_brain.memory.statement import Statement, Word, read_statement
from hive_brain.notes.sentences import sentences

_SENTENCES_COMPARED = 8
_LONGEST_COMPARED = 60
_TERMS_SEARCHED = 32
_ROOT = 5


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
    agreed = set(ours) & set(theirs) if len(ours) + len(theirs) > 2 else set()
    mine, others = (
        [s for s in side if s not in agreed and len(s.words) <= _LONGEST_COMPARED][
            :_SENTENCES_COMPARED
        ]
        for side in (ours, theirs)
    )
    pairs = (sorted((a, b), key=_gist) for a in mine for b in others)
    reason = next(filter(None, (_Difference(a, b).contradiction() for a, b in pairs)), None)
    return Verdict(True, reason) if reason else None


def _gist(statement: Statement) -> list[tuple[str, bool]]:
    return [(word.term, word.is_denied) for word in statement.words]


def _restates(a: Statement, b: Statement) -> bool:
    """The same words, with at most one stretch moved from end to start: "the cluster has three
    nodes" is "three nodes are in the cluster", but "A calls B" is not "B calls A"."""
    if a.terms != b.terms or len(a.words) != len(b.words) or _is_reversed(a, b):
        return False
    ours, theirs = _gist(a), _gist(b)
    introduced_by = {word.term: word.preposition for word in b.words}
    directions = ({w.preposition, introduced_by[w.term]} - {None} for w in a.words)
    if any(len(both) == 2 and both & english.DIRECTIONS for both in directions):
        return False  # "To the bucket" is not "from the bucket".
    return any(ours[n:] + ours[:n] == theirs for n in range(len(ours)) if ours[n] == theirs[0])


def _is_reversed(a: Statement, b: Statement) -> bool:
    """Whether two things changed sides of "over", "than" or the like."""
    if not a.pivot or not b.pivot:
        return False
    near_a, near_b = ({w.term for w in s.words[: s.pivot]} for s in (a, b))
    far_a, far_b = ({w.term for w in s.words[s.pivot :]} for s in (a, b))
    return bool((near_a - far_a) & (far_b - near_b) and (far_a - near_a) & (near_b - far_b))


class _Difference:
    """Two statements, and the words that each has to itself. Lists come in twos, one per side."""

    def __init__(self, a: Statement, b: Statement) -> None:
        a, b = _align(a, b), _align(b, a)
        self.sides = a, b
        self.own = [[w for w in x.words if w.term not in y.terms] for x, y in ((a, b), (b, a))]
        self.shared = {word.term for word in a.words if word.term in b.terms and not word.dimension}
        self.values = [[word for word in own if word.dimension] for own in self.own]
        telling = [
            [w for w in own if not w.dimension and w.term not in english.LIGHT_VERBS]
            for own in self.own
        ]
        self.verbs = [[word for word in words if word.role == "verb"] for words in telling]
        self.things = [[word for word in words if word.role != "verb"] for words in telling]
        self.subjects = [
            [w for w in own if w.role == "subject" and w.term not in english.LIGHT_VERBS]
            for own in self.own
        ]

    def contradiction(self) -> str | None:
        if not self.shared:
            return None
        is_opposed = self.sides[0].is_negative != self.sides[1].is_negative
        if all(self.subjects):
            return None if is_opposed else self._sole_subject()
        if all(self.values):
            return None if is_opposed else self._value()
        if is_opposed:
            return self._polarity()
        if _is_reversed(*self.sides) and not any(self.things) and not all(self.verbs):
            return "the comparison is reversed"
        return self._choice() if all(self.things) and not any(self.values) else None

    def _sole_subject(self) -> str | None:
        """Different subjects can share a predicate, unless it is one like "owns the pipeline"."""
        is_sole = any(
            w.term in english.EXCLUSIVE_WORDS and w.role != "subject" for w in self.sides[0].words
        )
        return _differ("choice", self.own) if is_sole and self.own == self.subjects else None

    def _value(self) -> str | None:
        kinds = [{word.dimension for word in values} for values in self.values]
        has_scopes = all(
            any(w.preposition in english.SCOPING for w in side) for side in self.things
        )
        has_bounds = all(any(w.term in english.BOUNDS for w in own) for own in self.own)
        is_when = bool(kinds[0] & {"date", "clock"}) or all(
            w.preposition == "in" for side in self.values for w in side
        )
        is_dated_amount = (
            len(kinds[0] & kinds[1]) > 1 and "date" in kinds[0] & kinds[1] and "clock" in kinds[0]
        )
        is_other_matter = len(self.shared) <= min(map(len, self.things)) or (
            all(self.verbs) and is_when
        )
        is_one_of_many = (
            self._is_inclusive()
            and not any(w.dimension != "number" for w in self.values[0])
            and all(
                side.words[-1] in own for side, own in zip(self.sides, self.values, strict=True)
            )
        )
        if (
            not kinds[0] & kinds[1]
            or has_scopes
            or has_bounds
            or is_other_matter
            or is_dated_amount
            or is_one_of_many
        ):
            return None
        return _differ("date" if is_when else "value", self.values)

    def _polarity(self) -> str | None:
        """The denial must fall on what both speak of, and not on something that one adds."""
        denied = [w for side in self.sides for w in side.words if w.is_denied]
        is_on_point = all(
            w.term in self.shared or w.role == "verb" or w.term in english.STANCES for w in denied
        )
        extra = [things + values for things, values in zip(self.things, self.values, strict=True)]
        stanceless = [[w for w in side if w.term not in english.STANCES] for side in extra]
        is_same_matter = (
            not all(stanceless)
            and len(self.shared) >= max(2, *map(len, stanceless))
            and not (
                any(self.subjects) and any(w.role != "subject" for side in stanceless for w in side)
            )
        )
        return "one denies what the other says" if is_on_point and is_same_matter else None

    def _choice(self) -> str | None:
        """Two fillers of one slot. Reworded, only names are told from mere synonyms."""
        if self.sides[0].is_negative or self._is_inclusive() or all(self.verbs):
            return None
        if len(self.shared) < min(map(len, self.things)):
            return None
        leads = {side[0].preposition for side in self.things}
        orders = [[w.term for w in side.words if w.term in self.shared] for side in self.sides]
        is_parallel = (
            not any(self.subjects)
            and (not any(self.verbs) or None not in leads)
            and not ("by" in leads and len(leads - {None}) > 1)
            and all(
                self._ends_with(side, own)
                for side, own in zip(self.sides, self.things, strict=True)
            )
            and sorted(set(orders[0])) == sorted(set(orders[1]))
        )
        are_names = all(any(w.is_name for w in side) for side in self.things) and not any(
            w.role == "subject" and not w.is_name and w.text.islower()
            for side in self.things
            for w in side
        )
        return (
            _differ("choice", self.things)
            if is_parallel
            or (
                are_names
                and not ("by" in leads and len(leads - {None}) > 1 and not any(self.subjects))
            )
            else None
        )

    def _ends_with(self, side: Statement, own: list[Word]) -> bool:
        """Whether the differing words stand together, and not as the unit of a shared number."""
        places = [n for n, word in enumerate(side.words) if word in own]
        return not (places[0] and side.words[places[0] - 1].dimension) and len(own) <= 4

    def _is_inclusive(self) -> bool:
        return all(side.verb in english.INCLUSIVE_VERBS for side in self.sides)


def _align(statement: Statement, other: Statement) -> Statement:
    """With each word that is a form of one of the other's, or its opposite by a prefix, as that."""
    unmatched = [term for term in other.terms - statement.terms if term.isalpha()]
    words = tuple(
        _aligned(word, unmatched) if word.term.isalpha() and word.term not in other.terms else word
        for word in statement.words
    )
    return Statement(words, frozenset(word.term for word in words), statement.pivot)


def _aligned(word: Word, terms: list[str]) -> Word:
    for term in sorted(terms):
        if len(term) > 3 and word.term.removesuffix(term) in english.NEGATING_PREFIXES:
            return word._replace(term=term, is_denied=not word.is_denied)
        if (
            len(term) >= _ROOT
            and word.term[:_ROOT] == term[:_ROOT]
            and term < word.term
            and not word.is_name
        ):
            return word._replace(term=term)
    return word


def _differ(respect: str, sides: list[list[Word]]) -> str:
    one, other = (" ".join(word.text for word in side[:6]) for side in sides)
    return f"they differ in {respect}: {one} or {other}"
