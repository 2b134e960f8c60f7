"""How two statements differ, and the cues for whether that makes them contradict."""

import math
from collections.abc import Callable
from itertools import groupby, pairwise
from typing import Literal

from hive_brain.memory import vocabulary as english
from hive_brain.memory.statement import Statement, Word

Kind = Literal["value", "polarity", "choice", "order", "refusal", "holder"]
Sides = list[list[Word]]

_ROOT = 5


class Difference:
    """Each list of words comes in two, one for each statement."""

    def __init__(self, a: Statement, b: Statement) -> None:
        a, b = self.sides = _align(a, b), _align(b, a)
        self.own: Sides = [
            [w for w in x.words if w.term not in y.terms] for x, y in ((a, b), (b, a))
        ]
        self.shared = {word.term for word in a.words if word.term in b.terms and not word.dimension}
        self.values = self._own(lambda word: word.dimension)
        self._telling = self._own(lambda word: not word.dimension and _tells(word))
        self._verbs = [[word for word in side if word.role == "verb"] for side in self._telling]
        self._subjects = [[w for w in side if w.role == "subject"] for side in self._telling]
        self.things = [[word for word in side if word.role != "verb"] for side in self._telling]
        # What a later clause denies of something else is an added detail, and so is the other
        # statement's silence on "before" or "more".
        self._denied = [
            [w for w in side.words if w.is_denied and (w.term in self.shared or not _is_aside(w))]
            for side in self.sides
        ]

    def kind(self) -> Kind | None:
        """None when one statement only adds to the other, or they have nothing in common."""
        # "Ticket 41" and "ticket 42" are two things; "41 tickets" is an amount.
        labels = self._own(lambda word: word.dimension and word.role == "subject")
        is_labelled = all(
            own and own[0] != s.words[0] for own, s in zip(labels, self.sides, strict=True)
        )
        if not self.shared or is_labelled:
            return None
        a, b = self.sides
        refused = (x.turned_down & y.terms - x.terms for x, y in ((a, b), (b, a)))
        if (
            any(refused)
            and not (a.pivot or b.pivot)
            and len(self.shared) > 1
            and not all(self._subjects)
        ):
            return "refusal"
        if sum(map(len, self._denied)) % 2:
            # "A is lower than B" is "B is higher than A".
            return None if self.is_reversed() else "polarity"
        if all(self.values):
            return "value"
        if self.is_reversed():
            return "order"
        if all(self.own) and self._only_subjects_differ():
            # Different subjects can share a predicate, unless it is one like "owns the pipeline".
            predicate = {word.term for word in a.words if word.role != "subject"}
            return "holder" if predicate & english.EXCLUSIVE_WORDS else None
        return "choice" if all(self._telling) else None

    def is_plain(self) -> bool:
        """Whether the two are word for word the same, but for one thing said of their subject."""
        a, b = self.sides
        if self.kind() == "polarity":
            return a.terms - english.STANCES == b.terms - english.STANCES
        rests = [
            [word.term for word in side.words if word not in own]
            for side, own in zip(self.sides, self.own, strict=True)
        ]
        fillers = [word for side in self.own for word in side]
        is_one_slot = (
            rests[0] == rests[1]
            and self._stretches(0) == self._stretches(1) == 1
            and len({(word.role, word.preposition) for word in fillers}) == 1
            and fillers[0].role == "object"
        )
        is_short = all(word.dimension for word in fillers) or (
            len(fillers) <= 4 and not any(self.values)
        )
        has_room_for_both = (
            a.verb in english.INCLUSIVE_VERBS | english.OPEN_VERBS
            or bool(self._denied[0])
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

    def cues(self) -> dict[str, float]:
        overlap, scope, slot = self._overlap(), self._scope(), self._slot()
        # Where the wording is kept, every difference is meant. In a rewording, most are not.
        is_parallel = overlap["same order"] and not any(self._verbs)
        meant = scope | {cue: overlap[cue] for cue in ("both add words", "words one adds")}
        meant |= {cue: slot[cue] for cue in ("inclusive verb", "several values", "both end in it")}
        parallel = {f"parallel, {cue}": is_parallel * value for cue, value in meant.items()}
        return (
            overlap
            | scope
            | slot
            | self._stance()
            | parallel
            | {"parallel": is_parallel, "bias": 1}
        )

    def _only_subjects_differ(self) -> bool:
        return all(word.role == "subject" for side in self.own for word in side)

    def _overlap(self) -> dict[str, float]:
        fewer, more = sorted(map(len, self.things))
        orders = [[w.term for w in side.words if w.term in self.shared] for side in self.sides]
        return {
            "shared words": math.log(len(self.shared)),
            "shared part": len(self.shared) / (len(self.shared) + fewer + more),
            "both add words": fewer > 0,
            "words both add": math.log1p(fewer),
            "words one adds": math.log1p(more - fewer),
            "same order": orders[0] == orders[1],
            "same opening": self.sides[0].words[0].term == self.sides[1].words[0].term,
            "shared value": any(
                w.dimension and w.term in self.sides[1].terms for w in self.sides[0].words
            ),
            "abbreviation": any(_abbreviates(x, y) for x in self._telling[0] for y in self.own[1])
            or any(_abbreviates(x, y) for x in self._telling[1] for y in self.own[0]),
        }

    def _scope(self) -> dict[str, float]:
        """Signs that the two are about different things, or hold in different places."""
        scopes = self._own(lambda word: word.preposition in english.SCOPING and not word.dimension)
        variants = self._own(lambda word: word.term in english.VARIANTS)
        return {
            "subjects differ": all(self._subjects),
            "one subject narrower": any(self._subjects),
            "scopes differ": all(scopes),
            "one scope narrower": any(scopes),
            "variants differ": all(variants),
            "one is a variant": any(variants),
            "both qualify a shared word": bool(self._qualified(0) & self._qualified(1)),
            "one adds a clause": any(self._own(lambda word: word.is_in_later_clause)),
        }

    def _slot(self) -> dict[str, float]:
        """Signs that the differing words fill one slot, which has room for only one of them."""
        a, b = self.sides
        fillers = self.values if all(self.values) else self.things
        leads = {side[0].preposition for side in fillers if side}
        dimensions = [{word.dimension for word in side} for side in self.values]
        return {
            "same verb": a.verb == b.verb and a.verb is not None,
            "verbs differ": all(self._verbs),
            "one verb tells more": any(self._verbs),
            "no verbs": a.verb is None and b.verb is None,
            "inclusive verb": a.verb in english.INCLUSIVE_VERBS
            and b.verb in english.INCLUSIVE_VERBS,
            "exclusive word": not english.EXCLUSIVE_WORDS.isdisjoint(a.terms | b.terms),
            "both name something": all(any(w.is_name for w in side) for side in self.things),
            "same preposition": len(leads) == 1 and None not in leads,
            "other preposition": len(leads - {None}) > 1,
            "both end in it": all(
                side.words[-1] in own for side, own in zip(self.sides, fillers, strict=True)
            ),
            "same dimension": bool(dimensions[0] & dimensions[1]),
            "one has a value": any(self.values) and not all(self.values),
            "values in subjects": all(
                any(w.role == "subject" for w in side) for side in self.values
            ),
            "several values": min(map(len, dimensions)) > 1 or min(map(len, self.values)) > 1,
            "count other things": self._counted(0) != self._counted(1)
            and all(map(self._counted, (0, 1))),
            "one stretch": all(self._stretches(side) == 1 for side in (0, 1)),
            "same class": any(
                english.CLASSES.get(x.term, 0) == english.CLASSES.get(y.term, 1)
                for x in self.things[0]
                for y in self.things[1]
            ),
        }

    def _stance(self) -> dict[str, float]:
        denied = [word for side in self._denied for word in side]
        return {
            "both deny": all(self._denied),
            "denies a shared word": any(word.term in self.shared for word in denied),
            "denies its own word": any(w.term not in self.shared | english.STANCES for w in denied),
            "reversed": self.is_reversed(),
            "restricts": any(side.terms & english.RESTRICTING for side in self.sides),
        }

    def _own(self, test: Callable[[Word], object]) -> Sides:
        return [[word for word in side if test(word)] for side in self.own]

    def _counted(self, side: int) -> set[str]:
        """The words of its own that follow this side's numbers, as in "50 users"."""
        pairs = pairwise(self.sides[side].words)
        return {
            after.term
            for word, after in pairs
            if word.dimension == "number" and after in self.things[side]
        }

    def _stretches(self, side: int) -> int:
        """In how many places this side has words of its own."""
        places = groupby(self.sides[side].words, self.own[side].__contains__)
        return sum(is_own for is_own, _ in places)

    def _qualified(self, side: int) -> set[str]:
        """The shared words that directly follow one of this side's own, as in "unit tests"."""
        words = self.sides[side].words
        return {
            after.term
            for word, after in pairwise(words)
            if word in self.things[side]
            and after.term in self.shared
            and word.preposition == after.preposition
        }


def _tells(word: Word) -> bool:
    return word.is_name or word.term not in english.LIGHT


def _is_aside(word: Word) -> bool:
    return word.is_in_later_clause or word.term in ("befor", "more")


def _align(statement: Statement, other: Statement) -> Statement:
    """With each word that is a form of one of the other's, or its opposite by a prefix, as that."""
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


def _abbreviates(short: Word, long: Word) -> bool:
    letters = iter(long.text.lower())
    is_short = len(short.term) <= 3 and short.term.isalpha() and short.term[0] == long.term[0]
    return is_short and all(letter in letters for letter in short.term)
