"""The cues for whether a difference between two statements makes them contradict."""

import math
from itertools import pairwise

from hive_brain.language import vocabulary as english
from hive_brain.language.difference import Difference
from hive_brain.language.statement import Word


def cues_of(pair: Difference) -> dict[str, float]:
    """The value of each cue, by the name under which `CUE_WEIGHTS` weighs it."""
    overlap, scope, slot = _overlap(pair), _scope(pair), _slot(pair)
    # Where the wording is kept, every difference is meant. In a rewording, most are not.
    is_parallel = overlap["same order"] and not any(pair.verbs)
    meant = scope | {cue: overlap[cue] for cue in ("both add words", "words one adds")}
    meant |= {cue: slot[cue] for cue in ("inclusive verb", "several values", "both end in it")}
    parallel = {f"parallel, {cue}": is_parallel * value for cue, value in meant.items()}
    return overlap | scope | slot | _denials(pair) | parallel | {"parallel": is_parallel, "bias": 1}


def _overlap(pair: Difference) -> dict[str, float]:
    fewer, more = sorted(map(len, pair.things))
    orders = [[w.term for w in side.words if w.term in pair.shared] for side in pair.sides]
    return {
        "shared words": math.log(len(pair.shared)),
        "shared part": len(pair.shared) / (len(pair.shared) + fewer + more),
        "both add words": fewer > 0,
        "words both add": math.log1p(fewer),
        "words one adds": math.log1p(more - fewer),
        "same order": orders[0] == orders[1],
        "same opening": pair.sides[0].words[0].term == pair.sides[1].words[0].term,
        "shared value": any(
            w.dimension and w.term in pair.sides[1].terms for w in pair.sides[0].words
        ),
        "abbreviation": any(_abbreviates(x, y) for x in pair.telling[0] for y in pair.own[1])
        or any(_abbreviates(x, y) for x in pair.telling[1] for y in pair.own[0]),
    }


def _scope(pair: Difference) -> dict[str, float]:
    """Signs that the two are about different things, or hold in different places."""
    scopes = pair.own_words(lambda word: word.preposition in english.SCOPING and not word.dimension)
    variants = pair.own_words(lambda word: word.term in english.VARIANTS)
    return {
        "subjects differ": all(pair.subjects),
        "one subject narrower": any(pair.subjects),
        "scopes differ": all(scopes),
        "one scope narrower": any(scopes),
        "variants differ": all(variants),
        "one is a variant": any(variants),
        "both qualify a shared word": bool(_qualified(pair, 0) & _qualified(pair, 1)),
        "one adds a clause": any(pair.own_words(lambda word: word.is_in_later_clause)),
    }


def _slot(pair: Difference) -> dict[str, float]:
    """Signs that the differing words fill one slot, which has room for only one of them."""
    a, b = pair.sides
    fillers = pair.values if all(pair.values) else pair.things
    leads = {side[0].preposition for side in fillers if side}
    dimensions = [{word.dimension for word in side} for side in pair.values]
    return {
        "same verb": a.verb == b.verb and a.verb is not None,
        "verbs differ": all(pair.verbs),
        "one verb tells more": any(pair.verbs),
        "no verbs": a.verb is None and b.verb is None,
        "inclusive verb": a.verb in english.INCLUSIVE_VERBS and b.verb in english.INCLUSIVE_VERBS,
        "exclusive word": not english.EXCLUSIVE_WORDS.isdisjoint(a.terms | b.terms),
        "both name something": all(any(w.is_name for w in side) for side in pair.things),
        "same preposition": len(leads) == 1 and None not in leads,
        "other preposition": len(leads - {None}) > 1,
        "both end in it": all(
            side.words[-1] in own for side, own in zip(pair.sides, fillers, strict=True)
        ),
        "same dimension": bool(dimensions[0] & dimensions[1]),
        "one has a value": any(pair.values) and not all(pair.values),
        "values in subjects": all(any(w.role == "subject" for w in side) for side in pair.values),
        "several values": min(map(len, dimensions)) > 1 or min(map(len, pair.values)) > 1,
        "count other things": _counted(pair, 0) != _counted(pair, 1)
        and all(_counted(pair, side) for side in (0, 1)),
        "one stretch": pair.is_one_stretch(),
        "same class": any(
            english.CLASSES.get(x.term, 0) == english.CLASSES.get(y.term, 1)
            for x in pair.things[0]
            for y in pair.things[1]
        ),
    }


def _denials(pair: Difference) -> dict[str, float]:
    denied = [word for side in pair.denied for word in side]
    return {
        "both deny": all(pair.denied),
        "denies a shared word": any(word.term in pair.shared for word in denied),
        "denies its own word": any(w.term not in pair.shared | english.ATTITUDES for w in denied),
        "reversed": pair.is_reversed(),
        "restricts": any(side.terms & english.RESTRICTING for side in pair.sides),
    }


def _counted(pair: Difference, side: int) -> set[str]:
    """The words of its own that follow this side's numbers, as in "50 users"."""
    pairs = pairwise(pair.sides[side].words)
    return {
        after.term
        for word, after in pairs
        if word.dimension == "number" and after in pair.things[side]
    }


def _qualified(pair: Difference, side: int) -> set[str]:
    """The shared words that directly follow one of this side's own, as in "unit tests"."""
    words = pair.sides[side].words
    return {
        after.term
        for word, after in pairwise(words)
        if word in pair.things[side]
        and after.term in pair.shared
        and word.preposition == after.preposition
    }


def _abbreviates(short: Word, long: Word) -> bool:
    letters = iter(long.text.lower())
    is_short = len(short.term) <= 3 and short.term.isalpha() and short.term[0] == long.term[0]
    return is_short and all(letter in letters for letter in short.term)
