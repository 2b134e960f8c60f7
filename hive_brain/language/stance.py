"""What a text wants and forbids, as terms, and whether one wants what another forbids."""

import re
from functools import lru_cache
from typing import NamedTuple

from hive_brain.language import vocabulary as english
from hive_brain.language.analyzer import exact_term, words
from hive_brain.language.clauses import read_clauses
from hive_brain.language.common_words import common_terms

Terms = frozenset[str]

_SPELLINGS = (
    # Keywords of code that would pass for grammar.
    (re.compile(r"`any`(?: types?\b)?|\bany(?: types?\b|(?=[.,;!]|$))"), "any_type"),
    (re.compile(r"\b(for|while|if)[- ](loop|statement)s?\b"), r"\1_\2"),
    (re.compile(r"\blet(?:'s| us)\b"), ""),
    (re.compile(r"\b(hard|re|pre|auto|sub)-(?=\w)"), r"\1"),
    (re.compile(r"(?<=[a-z])-(?=[a-z])"), " "),
    (re.compile(r"\b(?:pull requests?|merge requests?|prs)\b"), "pr"),
    (re.compile(r"\b(main|master) branch\b"), r"\1"),
    (re.compile(r"\b(?:when|while) (?:handling|dealing with|working with)\b"), "for"),
)
# What follows says when the rule holds. In "put tests in src" it is the rule itself.
_OCCASION = re.compile(r"\b(?:for|when|whenever|while|during|if)\b|\buse\b.*?\b(in)\b")
_DIRECTION = re.compile(r"\b(before|after|from|to) (?:the |an? )?(\w+)")
_PHRASE_END = r"(?=\b(?:in|on|at|to|for|from|of|into|that|which|when|if|before|after|and)\b|$)"
_CHOOSING = "use|using|add|write|run|call|allow|needs?|requires?|with|via"
_CHOICE = re.compile(rf"\b(?:{_CHOOSING})\b(.*?){_PHRASE_END}")
_OPENING = re.compile(rf".*?{_PHRASE_END}")
_DESCRIPTION = re.compile(r"\b(?:must|should|shall|may|can|is|are|needs?|go|goes|belongs?)\b")


class Demand(NamedTuple):
    """One clause that is wanted or forbidden."""

    terms: Terms
    # Without the occasion: "print" of "use print for logging".
    act: Terms
    # What it says to use or to do, as against what it only mentions.
    chosen: Terms
    # The act without its subject: "go to main" of "small fixes may go to main".
    deed: Terms


class Stance(NamedTuple):
    """All that a text wants and forbids."""

    wants: tuple[Demand, ...]
    forbids: tuple[Demand, ...]
    # Where its bans do not hold.
    exceptions: Terms
    # Each term that follows "before", "after", "from" or "to", with that word.
    directions: dict[str, str]

    @property
    def wanted(self) -> Terms:
        return Terms().union(*(demand.terms for demand in self.wants))

    @property
    def forbidden(self) -> Terms:
        return Terms().union(*(demand.terms for demand in self.forbids))


@lru_cache(maxsize=20_000)
def read_stance(text: str) -> Stance:
    """The clauses of a text as terms, in which the usual spellings of one thing are the same."""
    text = text.lower().replace("’", "'")
    for spelling, usual in _SPELLINGS:
        text = spelling.sub(usual, text)
    clauses = read_clauses(text)
    return Stance(
        tuple(demand for demand in map(_demand, clauses.asked) if demand.terms),
        tuple(demand for demand in map(_demand, clauses.denied) if demand.terms),
        _terms_in(" ".join(clauses.exceptions)),
        {exact_term(word): direction for direction, word in _DIRECTION.findall(text)},
    )


def asks_the_forbidden(asking: Stance, forbidding: Stance) -> bool:
    """Whether doing what the first wants would break a ban of the second."""
    # What the forbidding rule wants too is only its subject, as in "put tests here, not there".
    subject = forbidding.wanted
    shared_bans = {ban.terms for ban in asking.forbids}
    return any(
        _breaks(wish, ban.terms - subject, ban.act - subject)
        for ban in forbidding.forbids
        if ban.terms - subject and ban.terms - subject not in shared_bans
        for wish in asking.wants
        if wish.terms.isdisjoint(forbidding.exceptions - ban.terms)
    )


def _breaks(wish: Demand, banned: Terms, on_any_occasion: Terms) -> bool:
    if (wish.deed - banned) & english.REMEDIES:
        return False
    # One word is easily just mentioned, as in "publish to the npm registry".
    asked = wish.chosen if len(banned) == 1 else wish.terms
    if len(banned) > 2:  # A thing and a place need no verb.
        asked |= english.PLACING
    return banned <= asked or wish.terms == on_any_occasion


def _terms_in(text: str) -> Terms:
    return Terms(_terms_in_order(text))


def _demand(text: str) -> Demand:
    terms = _terms_in_order(text)
    occasion = _OCCASION.search(text)
    act = text[: occasion.end()] if occasion else text
    chosen = _terms_in(" ".join(_CHOICE.findall(text)))
    opening = _terms_in_order(_OPENING.findall(text)[0])
    if len(opening) == 1 or not _DESCRIPTION.search(text):
        chosen |= Terms(opening[:1])
    return Demand(Terms(terms), _terms_in(act), chosen, _terms_in(_DESCRIPTION.split(act, 1)[-1]))


def _terms_in_order(text: str) -> list[str]:
    common = common_terms(text)
    terms = (exact_term(word.removesuffix("'s")) for word in words(text))
    usual = (_usual(term) for term in terms if "'" not in term and term not in common)
    return [term for term in usual if term not in english.RULE_FILLERS]


def _usual(term: str) -> str:
    """The one term that stands for all that mean the same."""
    group, is_opposite = english.GROUPS.get(term, (term, False))
    return term if is_opposite else group
