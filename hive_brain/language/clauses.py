"""What a rule asks for and forbids, and whether one rule repeats or contradicts another."""

import re
from functools import lru_cache
from typing import NamedTuple

from hive_brain.language.analyzer import exact_term, words
from hive_brain.language.claims import Verdict, compare, read_claim
from hive_brain.language.common_words import common_terms
from hive_brain.language.vocabulary import GROUPS

Terms = frozenset[str]

_SENTENCE_END = re.compile(r"[.!?;]+(?:\s|$)|\n|\s[-–—]+\s|—")
# What follows these gives a reason, not the rule.
_ASIDE = re.compile(r"\b(?:because|since|so that|otherwise|even (?:if|for|when|in))\b.*")
_CLAUSE_START = re.compile(
    r"[,:]\s|\bbut\b|\band (?=(?:never|always|do not|don't|not|no|use|avoid)\b)"
    r"|(?=\b(?:instead of|rather than|in place of)\b)"
)
_PREFERENCE = re.compile(r"\b(prefer|favou?r|choose|pick)\b(.+?)\b(?:over|to)\b")
_REPLACEMENT = re.compile(r"\b(?:replace|switch(?:ed)? from|moved? from)\b(.+?)\b(?:with|to|by)\b")
_CONTRAST = re.compile(r"(\buse \S+(?: \S+)?) (not|never)\b")
_DENIAL = re.compile(
    r"\b(?:never|not|no|nobody|nothing|cannot|dont|\w+n't|avoid\w*|stop|quit|skip\w*|omit\w*"
    r"|forbid\w*|ban(?:ned)?|prohibit\w*|disallow\w*|disable\w*|deprecated|unnecessary|optional"
    r"|off limits|free of|instead of|rather than|in place of)\b"
)
_DOUBLE_DENIAL = re.compile(r"\b(?:never|not|don't) (?:forget|skip|omit|disable)\b")
_WITHOUT = re.compile(r"\b(?:without|unless|until)\b")
_FILLER = frozenset(
    map(
        exact_term,
        """
        always ever every only use prefer need want make sure remember keep told tell say said
        fine allow permit acceptable free feel good better best go going forward future onwards
        rule time anymore longer instead like repo repository project codebase team still directly
        straight put add write everywhere anywhere everything require favor favour choose pick
        actually already look now again please bother stay statement
        """.split(),  # noqa: SIM905
    )
)
_EXCEPTION = re.compile(r"\b(?:except|other than|apart from|outside)\b([^.;]*)")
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
# A correction often opens with a "no" that denies nothing in it.
_PROTEST = re.compile(r"\A(?:(?:no|nope|wrong|stop|again)\s*[,.:!—]\s*)+", re.IGNORECASE)


class Clause(NamedTuple):
    terms: Terms
    # Without the occasion: "print" of "use print for logging".
    act: Terms
    # What it says to use or to do, as against what it only mentions.
    chosen: Terms
    # The act without its subject: "go to main" of "small fixes may go to main".
    deed: Terms


class Stance(NamedTuple):
    wants: tuple[Clause, ...]
    forbids: tuple[Clause, ...]
    # Where its bans do not hold.
    exceptions: Terms
    # Each term that follows "before", "after", "from" or "to", with that word.
    directions: dict[str, str]

    @property
    def wanted(self) -> Terms:
        return Terms().union(*(clause.terms for clause in self.wants))

    @property
    def forbidden(self) -> Terms:
        return Terms().union(*(clause.terms for clause in self.forbids))


@lru_cache(maxsize=20_000)
def read_stance(text: str) -> Stance:
    text = text.lower().replace("’", "'")
    for spelling, usual in _SPELLINGS:
        text = spelling.sub(usual, text)
    clauses: dict[bool, list[str]] = {True: [], False: []}
    for sentence in _SENTENCE_END.split(text):
        sentence = _REPLACEMENT.sub(r", not \1, ", _ASIDE.sub("", _EXCEPTION.sub("", sentence)))
        sentence = _CONTRAST.sub(r"\1, \2", _PREFERENCE.sub(r"use \2, not ", sentence))
        for clause in _CLAUSE_START.split(_DOUBLE_DENIAL.sub("", sentence)):
            is_wanted = not _DENIAL.search(clause)
            act, *condition = _WITHOUT.split(clause, 1)
            if condition and is_wanted:
                clauses[False].append(condition[0])
            elif condition:  # "Never merge without review" asks for merging with review.
                act, is_wanted = f"{act} with {condition[0]}", True
            clauses[is_wanted].append(act)
    wants, forbids = ([*map(_clause, clauses[is_wanted])] for is_wanted in (True, False))
    return Stance(
        tuple(clause for clause in wants if clause.terms),
        tuple(clause for clause in forbids if clause.terms),
        terms_in(" ".join(_EXCEPTION.findall(text))),
        {exact_term(word): direction for direction, word in _DIRECTION.findall(text)},
    )


def terms_in(text: str) -> Terms:
    return Terms(_terms_in_order(text))


def _clause(text: str) -> Clause:
    terms = _terms_in_order(text)
    occasion = _OCCASION.search(text)
    act = text[: occasion.end()] if occasion else text
    chosen = terms_in(" ".join(_CHOICE.findall(text)))
    opening = _terms_in_order(_OPENING.findall(text)[0])
    if len(opening) == 1 or not _DESCRIPTION.search(text):
        chosen |= Terms(opening[:1])
    return Clause(Terms(terms), terms_in(act), chosen, terms_in(_DESCRIPTION.split(act, 1)[-1]))


def _terms_in_order(text: str) -> list[str]:
    text = _DENIAL.sub(" ", text)
    common = common_terms(text)
    terms = (exact_term(word.removesuffix("'s")) for word in words(text))
    usual = (_usual(term) for term in terms if "'" not in term and term not in common)
    return [term for term in usual if term not in _FILLER]


def _usual(term: str) -> str:
    """One term for all that mean the same."""
    group, is_opposite = GROUPS.get(term, (term, False))
    return term if is_opposite else group


# A rule that does one of these to a forbidden thing is on the side of the ban.
_REMEDIES = terms_in("""
    remove drop strip clean purge fix replace move migrate convert rewrite refactor mask redact
    scrub hide sanitize escape revoke rotate flag detect catch scan check lint audit report warn
    alert reject refuse block deny fail prevent protect guard revert mock stub
""")
_PLACING = terms_in("store save place")


def repeats(new: str, old: str) -> bool:
    """Whether the new rule asks for nothing that the old one does not."""
    if new.casefold().split() == old.casefold().split():
        return True
    ours, theirs = read_stance(new), read_stance(old)
    is_turned = any(
        theirs.directions.get(term, way) != way for term, way in ours.directions.items()
    )
    if is_turned or ours.exceptions != theirs.exceptions:
        return False
    adds_nothing = ours.wanted <= theirs.wanted and ours.forbidden <= theirs.forbidden
    if adds_nothing and not contradicts(new, old):
        # All of what it wants, or all of what it forbids: less than that is a wider rule.
        sides = (ours.wanted, theirs.wanted), (ours.forbidden, theirs.forbidden)
        return any(one and one == other for one, other in sides)
    verdict = _as_claims(new, old)
    return bool(verdict and not verdict.is_conflict)


@lru_cache(maxsize=100_000)
def contradicts(one: str, other: str) -> bool:
    first, second = read_stance(one), read_stance(other)
    if (first.wanted | first.forbidden).isdisjoint(second.wanted | second.forbidden):
        return False
    if _asks_the_forbidden(first, second) or _asks_the_forbidden(second, first):
        return True
    if first.forbids or second.forbids:  # Two bans never clash.
        return False
    verdict = _as_claims(one, other)
    return bool(verdict and verdict.is_conflict)


def _as_claims(one: str, other: str) -> Verdict | None:
    return compare(read_claim(_PROTEST.sub("", one)), read_claim(_PROTEST.sub("", other)))


def _asks_the_forbidden(asking: Stance, forbidding: Stance) -> bool:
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


def _breaks(wish: Clause, banned: Terms, on_any_occasion: Terms) -> bool:
    if (wish.deed - banned) & _REMEDIES:
        return False
    # One word is easily just mentioned, as in "publish to the npm registry".
    asked = wish.chosen if len(banned) == 1 else wish.terms
    if len(banned) > 2:  # A thing and a place need no verb.
        asked |= _PLACING
    return banned <= asked or wish.terms == on_any_occasion
