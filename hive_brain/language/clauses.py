"""Reads what English text asks for, denies and turns down, for memories and rules alike."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hive_brain.language import vocabulary as english
from hive_brain.language.analyzer import exact_term

_SENTENCE_END = re.compile(r"[.!?;]+(?:\s|$)|\n|\s[-–—]+\s|—")
_CLAUSE_START = re.compile(
    r"[,:]\s|\bbut\b|\band (?=(?:never|always|do not|don't|not|no|use|avoid)\b)", re.I
)
_REASON = re.compile(rf"\b(?:{english.EXPLAINING})\b.*", re.I)
_EXCEPTION = re.compile(rf"\b(?:{english.EXCEPTING})\b(.*)", re.I)
_CONDITION = re.compile(rf"\b(?:{english.LACKING})\b", re.I)
_DENIAL = re.compile(rf"\b(?:{english.DENYING})\b", re.I)
_DOUBLE_DENIAL = re.compile(r"\b(?:never|not|don't) (?:forget|skip|omit|disable)\b", re.I)

_CONTRAST = re.compile(
    rf"\((?:not(?! to\b)|{english.CONTRASTING}) ([^()]+)\)"
    rf"|(?:, not|\b(?:{english.CONTRASTING})) ((?:[^,;]|,(?=\d))+)",
    re.I,
)
_MISSING_COMMA = re.compile(r"(\buse (?:\S+ )?(\S*[^\s,])) (?=(?:not|never)\b)", re.I)
_PREFERENCE = re.compile(
    rf"\b({english.PREFERRING}) (?!to\b)(.{{1,200}}?) (over|to|than) (?=(\S+))", re.I
)
_REPLACEMENT = re.compile(rf"\b(?:{english.REPLACING})\b(.{{1,200}}?)\b(?:with|to|by)\b", re.I)
_NOT_ONLY = re.compile(r"(?:just|only|merely)\b", re.I)
_EITHER = re.compile(r"(\S+) n?or (\S+)\s*", re.I)


class Clauses(NamedTuple):
    """The parts of a text, by what it does with each. Reasons are in none of the first three."""

    asked: tuple[str, ...]
    # Forbidden, said to be untrue or turned down, without the words that say so.
    denied: tuple[str, ...]
    exceptions: tuple[str, ...]
    # What a contrast sets aside ("spaces" of "tabs, not spaces"), and the text without that.
    turned_down: tuple[str, ...]
    rest: str


def read_clauses(text: str) -> Clauses:
    """Split a text into clauses, and sort them into what it asks for and what it denies."""
    text = _MISSING_COMMA.sub(_with_comma, text)
    asked, denied, exceptions = [], [], []
    for sentence in _SENTENCE_END.split(text):
        exceptions += _EXCEPTION.findall(sentence)
        sentence = _DOUBLE_DENIAL.sub("", _REASON.sub("", _EXCEPTION.sub("", sentence)))
        for clause in _CLAUSE_START.split(_with_plain_denials(sentence)):
            is_denied = _DENIAL.search(clause)
            act, *condition = (_DENIAL.sub(" ", part) for part in _CONDITION.split(clause, 1))
            if not is_denied:
                asked.append(act)
                denied += condition
            elif condition:  # "Never merge without review" asks for merging with review.
                asked.append(f"{act} with {condition[0]}")
            else:
                denied.append(act)
    return Clauses(
        asked=tuple(filter(str.strip, asked)),
        denied=tuple(filter(str.strip, denied)),
        exceptions=tuple(exceptions),
        turned_down=tuple(map("".join, _CONTRAST.findall(text))),
        rest=_CONTRAST.sub(" ", text),
    )


def denied_words(terms: Sequence[str], telling: Sequence[int]) -> set[int]:
    """The positions, among `telling`, of the words on which the negations in `terms` fall.

    Each falls on the next one, or else on the last ("it is not"). Two on one word cancel out.
    """
    denied: set[int] = set()
    for position, term in enumerate(terms):
        if term in english.NEGATIONS and telling:
            denied ^= {next((n for n in telling if n > position), telling[-1])}
    return denied


def _with_comma(match: re.Match[str]) -> str:
    """Set off the contrast in "use tabs not spaces". "What we use is not free" has none."""
    is_grammar = exact_term(match[2]) in english.AUXILIARIES | english.CONJUNCTIONS
    return match[0] if is_grammar else f"{match[1]}, "


def _with_plain_denials(sentence: str) -> str:
    """Reword each way of turning a thing down as a clause of its own: "no spaces"."""
    sentence = _CONTRAST.sub(_contrast_as_denial, sentence)
    return _PREFERENCE.sub(_preference_as_denial, _REPLACEMENT.sub(r", no \1, ", sentence))


def _contrast_as_denial(match: re.Match[str]) -> str:
    other = match[1] or match[2]
    if _NOT_ONLY.match(other):  # "Not just the happy path" asks for that too.
        return f", {other}, "
    either = _EITHER.fullmatch(other)
    return "".join(f", no {each}, " for each in (either.groups() if either else [other]))


def _preference_as_denial(match: re.Match[str]) -> str:
    verb, chosen, link, following = match.groups()
    is_verb = exact_term(following) in english.VERBS and not following.endswith(("s", "ing"))
    # "Prefer pnpm to install packages" and "pick someone to ask" give a purpose.
    is_purpose = link == "to" and (is_verb or not verb.lower().startswith(("prefer", "favo")))
    return match[0] if is_purpose else f"use {chosen}, no "
