"""How two statements differ."""

from collections.abc import Callable
from itertools import groupby
from typing import Literal

from hive_brain.language import vocabulary as english
from hive_brain.language.stance import asks_the_forbidden, read_stance
from hive_brain.language.statement import Statement, Word

Kind = Literal["value", "polarity", "choice", "order", "refusal", "holder"]
Sides = list[list[Word]]

# Words that begin with this many of the same letters count as forms of one.
_ROOT = 5


class Difference:
    """The words that two statements share, and those that they do not.

    Each list of words comes in two, one for each statement.
    """

    def __init__(self, a: Statement, b: Statement) -> None:
        a, b = self.sides = _align(a, b), _align(b, a)
        self.own: Sides = [
            [w for w in x.words if w.term not in y.terms] for x, y in ((a, b), (b, a))
        ]
        self.shared = {word.term for word in a.words if word.term in b.terms and not word.dimension}
        self.values = self.own_words(lambda word: word.dimension)
        self.telling = self.own_words(lambda word: not word.dimension and _tells(word))
        self.verbs = [[word for word in side if word.role == "verb"] for side in self.telling]
        self.subjects = [[w for w in side if w.role == "subject"] for side in self.telling]
        self.things = [[word for word in side if word.role != "verb"] for side in self.telling]
        # What a later clause denies of something else is an added detail, and so is the other
        # statement's silence on "before" or "more".
        self.denied = [
            [w for w in side.words if w.is_denied and (w.term in self.shared or not _is_aside(w))]
            for side in self.sides
        ]

    def kind(self) -> Kind | None:
        """How they differ. None when one only adds to the other, or is about something else."""
        a, b = self.sides
        if (_turns_down(a, b) or _turns_down(b, a)) and not self.is_reversed():
            return "refusal"
        if not self.shared or self._is_about_another() or self._is_another_matter():
            return None
        if self._refuses():
            return "refusal"
        if sum(map(len, self.denied)) % 2:
            # "A is lower than B" is "B is higher than A".
            return None if self.is_reversed() else "polarity"
        if all(self.values):
            return "value"
        if self.is_reversed():
            return "order"
        if all(self.own) and all(word.role == "subject" for side in self.own for word in side):
            # Different subjects can share a predicate, unless it is one like "owns the pipeline".
            return "holder" if (a.terms - a.subject) & english.EXCLUSIVE_WORDS else None
        has_room = a.verb == b.verb and a.verb in english.INCLUSIVE_VERBS and a.subject == b.subject
        is_other_matter = any(self.values) and any(self.verbs)
        return "choice" if all(self.telling) and not has_room and not is_other_matter else None

    def is_plain(self) -> bool:
        """Whether the two are word for word the same, but for one thing said of their subject."""
        a, b = self.sides
        if self.kind() == "polarity":
            return a.terms - english.ATTITUDES == b.terms - english.ATTITUDES
        rests = [
            [word.term for word in side.words if word not in own]
            for side, own in zip(self.sides, self.own, strict=True)
        ]
        fillers = [word for side in self.own for word in side]
        is_one_slot = (
            rests[0] == rests[1]
            and self.is_one_stretch()
            and len({(word.role, word.preposition) for word in fillers}) == 1
            and fillers[0].role == "object"
        )
        is_short = all(word.dimension for word in fillers) or (
            len(fillers) <= 4 and not any(self.values)
        )
        has_room_for_both = (
            a.verb in english.INCLUSIVE_VERBS | {"like"}
            or bool(self.denied[0])
            or all(w.term in english.VARIANTS and w.preposition == "in" for w in fillers)
        )
        return is_one_slot and is_short and not has_room_for_both

    def is_reversed(self) -> bool:
        """Whether two things changed sides of "over", "than" or the like."""
        if not all(side.pivot for side in self.sides):
            return False
        near_a, near_b = ({w.term for w in side.words[: side.pivot]} for side in self.sides)
        far_a, far_b = (
            side.terms - near for side, near in zip(self.sides, (near_a, near_b), strict=True)
        )
        return bool(near_a & far_b and far_a & near_b)

    def own_words(self, test: Callable[[Word], object]) -> Sides:
        """Each side's words that the other lacks and that pass the test."""
        return [[word for word in side if test(word)] for side in self.own]

    def is_one_stretch(self) -> bool:
        """Whether each side's own words stand together."""
        places = (
            groupby(s.words, own.__contains__) for s, own in zip(self.sides, self.own, strict=True)
        )
        return all(sum(is_own for is_own, _ in side) == 1 for side in places)

    def _is_about_another(self) -> bool:
        """Whether the subjects are two things: tickets 41 and 42, "worker" and "Oslo worker"."""
        a, b = self.sides
        numbers = self.own_words(lambda word: word.dimension and word.role == "subject")
        if all(numbers) and numbers[0][0] != a.words[0] and numbers[1][0] != b.words[0]:
            return True  # At the very start, as in "41 tickets", a number would be an amount.
        is_named = any(word.is_name for side in self.subjects for word in side)
        return is_named and not all(self.subjects) and a.verb == b.verb

    def _is_another_matter(self) -> bool:
        """Whether only the subject is shared: "it keeps logs for 9 days", "it replies in 5 ms"."""
        a, b = self.sides
        if a.verb == b.verb or self.shared - (a.subject & b.subject):
            return False
        return any(
            any(map(_is_direct_object, things))
            and any(w.role == "object" and (w.preposition or w.dimension) for w in side.words)
            for side, things in zip(self.sides, self.things, strict=True)
        )

    def _refuses(self) -> bool:
        """Whether one says "not X" of something about which the other says X."""
        a, b = self.sides
        refused = _refused_terms(a, b) or _refused_terms(b, a)
        is_same_matter = len(self.shared) > 1 and not all(self.subjects)
        return bool(refused) and is_same_matter and not (a.pivot or b.pivot)


def _turns_down(one: Statement, other: Statement) -> bool:
    """Whether the other asks for just what the one rejects, and on the same matter.

    A rule holds wherever it is served. A memory holds only of its subject, so here it takes more.
    """
    if not one.takes_sides or "past" in other.mood:
        return False
    ours, theirs = read_stance(one.text), read_stance(other.text)
    rejected = [ban.terms - ours.wanted for ban in ours.forbids]
    if not any(terms and terms <= theirs.wanted for terms in rejected):
        return False
    adds = theirs.wanted - ours.wanted - ours.forbidden - english.LIGHT - english.GENERIC
    if one.instruction and one.instruction not in ours.wanted and other.instruction:
        # A bare choice, as in "use X, not Y", is about every use of Y, unless it names an occasion.
        has_occasion = any(wish.act != wish.terms for wish in ours.wants) or len(ours.wants) > 1
        return not (adds and has_occasion) and asks_the_forbidden(theirs, ours)
    # Otherwise the other must be the same sentence, with what is rejected for what is chosen.
    has_subject = bool(one.instruction) or one.subject - english.GENERIC <= other.terms
    is_swapped = bool(ours.wanted & theirs.wanted and ours.wanted - theirs.wanted)
    return has_subject and is_swapped and not adds


def _refused_terms(one: Statement, other: Statement) -> set[str]:
    """What the one turns down and the other says."""
    if not one.takes_sides:
        return set()
    turned_down = {(word.term, word.is_denied) for word in one.turned_down}
    said = {word.term for word in other.words if (word.term, word.is_denied) in turned_down}
    return said - one.terms


def _tells(word: Word) -> bool:
    return word.is_name or word.term not in english.LIGHT


def _is_direct_object(word: Word) -> bool:
    return word.role == "object" and not word.preposition


def _is_aside(word: Word) -> bool:
    return word.is_in_later_clause or word.term in ("befor", "more")


def _align(statement: Statement, other: Statement) -> Statement:
    """The statement, using the other's term for each form of it, or opposite by a prefix."""
    unmatched = sorted(term for term in other.terms - statement.terms if term.isalpha())
    words = tuple(w if w.term in other.terms else _aligned(w, unmatched) for w in statement.words)
    return statement._replace(words=words, terms=frozenset(word.term for word in words))


def _aligned(word: Word, terms: list[str]) -> Word:
    for term in terms:
        if len(term) > 3 and word.term.removesuffix(term) in english.NEGATING_PREFIXES:
            return word._replace(term=term, is_denied=not word.is_denied)
        is_same_root = len(term) >= _ROOT and word.term[:_ROOT] == term[:_ROOT]
        if is_same_root and term < word.term and not word.is_name:
            return word._replace(term=term)
    return word
