"""One sentence, taken apart far enough to compare: its subject, its values and what it denies."""

import re
from typing import Literal, NamedTuple

from hive_brain.index.analyzer import exact_term, is_unspaced, terms_of
from hive_brain.memory import vocabulary as english
from hive_brain.recall.periods import calendar_name

Role = Literal["subject", "verb", "object"]

_TOKEN = re.compile(
    r"\d+(?:[.,:/-]\d+)*+(?![\w.-]{0,40}[^\W\d][\w-]{0,40}\d)|[%$€£]|[<>=!]=|[<>]"
    r"|\w+(?:[.:/_+#-]+\w+)*[+#]*"
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"(?i)\b(?:ca|wo)n['’]t\b": "can not",
        r"(?i)n['’]t\b": " not",
        r"['’](?:s|re|ve|ll|d|m)\b": "",
        r"(?<=\d)(?:st|nd|rd|th)\b": "",
        r"(?<!\S)[-−](?=\d)": "minus ",
        r"(?<=[a-z]{2})-(?=[a-z]{2,}\b(?!-?\d))": " ",
        r"(?i)\b(?:rather than|instead of)\b": "over",
    }.items()
]
# Not 1.10 or 007, which are names rather than amounts.
_AMOUNT = re.compile(r"\d{1,3}(?:,\d{3})+|(?:0|[1-9]\d{0,11})(?:\.\d?[1-9])?")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))?")


class Word(NamedTuple):
    term: str
    # As it was written.
    text: str
    # For a number, date or time: what kind of value it is.
    dimension: str | None = None
    role: Role = "object"
    # The preposition that its phrase begins with.
    preposition: str | None = None
    is_denied: bool = False
    is_name: bool = False


class Statement(NamedTuple):
    words: tuple[Word, ...]
    terms: frozenset[str]
    # How many of its words stand before "over", "than" or the like; 0 if it compares nothing.
    pivot: int

    @property
    def verb(self) -> str | None:
        return next((word.term for word in self.words if word.role == "verb"), None)

    @property
    def is_negative(self) -> bool:
        return sum(word.is_denied for word in self.words) % 2 == 1


def read_statement(sentence: str) -> Statement:
    tokens = _with_values(_tokens(sentence))
    verb = _main_verb(tokens)
    words: list[Word] = []
    denies, preposition, pivot = False, None, 0
    for position, token in enumerate(tokens):
        term, is_opposite = english.GROUPS.get(token.term, (token.term, False))
        if term in english.COMPARING:
            pivot = len(words)
        if term in english.NEGATIONS:
            denies = not denies
        elif term in english.PREPOSITIONS:
            preposition = term
        elif term not in english.FILLERS or token.dimension or (token.text == "A" and position):
            role: Role = "subject" if position < verb else "verb" if position == verb else "object"
            is_name = not token.text.isalpha() or (position > 0 and not token.text.islower())
            words.append(
                Word(
                    term,
                    token.text,
                    token.dimension,
                    role,
                    preposition,
                    denies != is_opposite,
                    is_name,
                )
            )
            denies = False
        if position == verb:
            preposition = None
    if denies and words:  # "It is not."
        words[-1] = words[-1]._replace(is_denied=not words[-1].is_denied)
    return Statement(tuple(words), frozenset(word.term for word in words), pivot)


def _tokens(text: str) -> list[str]:
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    found = _TOKEN.findall(text)
    return [
        part for token in found for part in (terms_of(token) if is_unspaced(token) else [token])
    ]


def _with_values(tokens: list[str]) -> list[Word]:
    lowered = [token.lower() for token in tokens]
    words = []
    position = 0
    while position < len(tokens):
        term, dimension, length = _value(lowered, position)
        words.append(Word(term, " ".join(tokens[position : position + length]), dimension))
        position += length
    return words


def _value(tokens: list[str], start: int) -> tuple[str, str | None, int]:
    """The term that starts here, its dimension if it is a value, and how many tokens it takes.

    Numbers join their units, so that "one hour" and "60 minutes" are the same value.
    """
    token, after = tokens[start], tokens[start + 1 : start + 4]
    is_beside_a_number = any(t[0].isdigit() for t in tokens[max(start - 1, 0) : start + 2])
    follows_in = start > 0 and tokens[start - 1] in ("in", "until", "since", "by")
    if (name := calendar_name(token)) and (token != "may" or is_beside_a_number or follows_in):
        return name, "date", 1
    has_half = after[:1] in (["am"], ["pm"])
    if (clock := _CLOCK.fullmatch(token)) and (has_half or clock[2]):
        hour = int(clock[1]) % 12 + 12 * (after[0] == "pm") if has_half else int(clock[1])
        return f"{hour}:{clock[2] or '00'}", "clock", 1 + has_half
    if token not in english.NUMBERS and not _AMOUNT.fullmatch(token):
        term = exact_term(token)
        is_frequency = term in english.FREQUENCIES
        return term, "number" if token[0].isdigit() else "time" if is_frequency else None, 1
    amount = english.NUMBERS[token] if token in english.NUMBERS else float(token.replace(",", ""))
    length = 1
    for word in after:
        if unit := english.UNITS.get(word) or english.UNITS.get(word.removesuffix("s")):
            return f"{amount * unit[1]:.15g} {unit[0]}", unit[0], length + 1
        if word not in english.MULTIPLIERS:
            break
        amount, length = amount * english.MULTIPLIERS[word], length + 1
    return f"{amount:.15g}", "number", length


def _main_verb(words: list[Word]) -> int:
    """Its position, or -1. Many nouns look like verbs ("unit tests run"), so an auxiliary decides
    where there is one; otherwise a verb must agree in number with the word before it."""
    terms = [word.term for word in words]
    skipped = english.FILLERS | english.NEGATIONS
    content = [n for n, term in enumerate(terms) if term not in skipped]
    for position in range(len(words)):
        if terms[position] in english.AUXILIARIES:
            after = next((n for n in content if n > position), position)
            is_participle = (
                words[after].text.endswith(("ed", "ing")) or terms[after] in english.VERBS
            )
            return after if is_participle else position
        if terms[position] in ("and", "but", "unless", "becaus", "that", "which") and position > 2:
            break
    ends_in_s = [word.text.endswith("s") and not word.text.endswith("ss") for word in words]
    agreeing = [
        n
        for n in range(1, len(words))
        if words[n].text.isalpha()
        and words[n].text.islower()
        and terms[n] not in english.PREPOSITIONS | skipped - {"use"}
        and terms[n - 1] not in english.PREPOSITIONS | english.DETERMINERS
        and (
            ends_in_s[n] != ends_in_s[n - 1]
            or words[n].text.endswith("ed")
            or terms[n] in english.PAST
        )
    ]
    known = [n for n in agreeing if terms[n] in english.VERBS]
    opens_with_verb = content and terms[content[0]] in english.VERBS and not ends_in_s[content[0]]
    if (
        terms
        and terms[0] not in english.DETERMINERS
        and (terms[0] in skipped or (opens_with_verb and not known))
    ):
        return terms.index("use") if "use" in terms[:3] else content[0] if content else -1
    verb = next(iter(known or [n for n in agreeing if n < len(words) - 1]), -1)
    return verb + 1 if verb + 1 in known and terms[0] not in english.DETERMINERS else verb
