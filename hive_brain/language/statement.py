"""One sentence, taken apart far enough to compare: its subject, its verb and its values."""

import calendar
import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from hive_brain.language import vocabulary as english
from hive_brain.language.analyzer import exact_term, is_unspaced, terms_of
from hive_brain.language.clauses import denied_words, read_clauses
from hive_brain.language.periods import MONTH_NAMES, calendar_name

Role = Literal["subject", "verb", "object"]

_TOKEN = re.compile(
    r"\d+(?:[.,:/-]\d+)*+(?![\w.-]{0,40}[^\W\d][\w-]{0,40}\d)|[%$€£]|[<>=!]=|[<>]"
    r"|\w+(?:[.:/_+#-]+\w+)*[+#]*"
)
# Not 1.10 or 007, which are names rather than amounts.
_AMOUNT = re.compile(r"\d{1,3}(?:,\d{3})+|(?:0|[1-9]\d{0,11})(?:\.\d?[1-9])?")
_GRAMMAR = english.FILLERS | english.NEGATIONS | english.PREPOSITIONS
_INSTEAD = re.compile(english.CONTRASTING, re.IGNORECASE)
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))?")

_PERIODS = {
    "hourly": "1 hour", "daily": "1 day", "nightly": "1 day", "weekly": "1 week",
    "fortnightly": "2 weeks", "monthly": "1 month", "quarterly": "3 months", "yearly": "1 year",
    "annually": "1 year",
}  # fmt: skip
_SHARES = {"half": 50, "a third": 33, "a quarter": 25, "two thirds": 67, "three quarters": 75}
_SCALES = {"k": "thousand", "K": "thousand", "m": "million", "M": "million", "bn": "billion"}
_UNIT = "(?:second|minute|hour|day|week|month|year)"
_STATE = "(?:is|are|be|stays?|turn(?:ed)?|switch(?:ed)?)"

_SPELLINGS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\b(?:ca|wo)n['’]t\b": "can not",
    r"n['’]t\b": " not",
    r"['’](?:s|re|ve|ll|d|m)\b": "",
    r"(?<=\d)(?:st|nd|rd|th)\b": "",
    r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)\b": lambda m: (
        f"{int(m[3])} {calendar.month_abbr[int(m[2])]} {m[1]}"
    ),
    rf"\b({MONTH_NAMES})\.? ([0-3]?\d)\b(?![:.]\d)": r"\2 \1",
    r"(?<!\S)[-−](?=\d)": "minus ",
    r"(?<=[a-z]{2})-(?=[a-z]{2,}\b(?!-?\d))": " ",
    rf"\b(for|after|within|lasts?|takes?) an? (?={_UNIT})": r"\1 1 ",
    rf"\b(?:every|once an?|once per) (?={_UNIT}\b)": "1 ",
    rf"\b(?:{'|'.join(_PERIODS)})\b": lambda m: _PERIODS.get(m[0].lower(), m[0]),
    rf"\b({'|'.join(_SHARES)}) of\b": lambda m: f"{_SHARES.get(m[1].lower(), m[1])}% of",
    rf"\b({_STATE}) on(?= (?:in|for|by|at|on|unless)\b|\W*$)": r"\1 enabled",
    r"\b(is|are) (?:closed|shut)\b": r"\1 not open",
    r"([$€£])(\d[\d,.]*)(k|m|bn)?\b": lambda m: f"{m[2]} {_SCALES.get(m[3] or '', '')} {m[1]}",
    r"(?-i:(?<=\d)M\b)": " million",
    r"\b(?:lives?|resides?) (?=in|on|at|under)": "is ",
    r"\b(?:about|roughly|around|approximately) (?=\d|an? )": "",
    rf"\b({_STATE}) off\b": r"\1 disabled",
}
_COMPILED = [(re.compile(pattern, re.IGNORECASE), new) for pattern, new in _SPELLINGS.items()]


class Word(NamedTuple):
    """A telling word or a value, with its part in the sentence."""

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
    is_in_later_clause: bool = False


class Statement(NamedTuple):
    """A sentence. What a contrast turns down is no part of its `words` or `terms`."""

    text: str
    words: tuple[Word, ...]
    terms: frozenset[str]
    # How many of its words stand before "over", "than" or the like; 0 if it compares nothing.
    pivot: int
    mood: frozenset[str]
    turned_down: tuple[Word, ...]
    # Whether it asks for one thing and denies another. "You can use X instead of Y" only offers.
    takes_sides: bool
    # Its verb, if it says what to do or what we do, rather than describing something.
    instruction: str | None

    @property
    def subject(self) -> set[str]:
        return {word.term for word in self.words if word.role == "subject"}

    @property
    def verb(self) -> str | None:
        return next((word.term for word in self.words if word.role == "verb"), None)


def read_statement(sentence: str) -> Statement:
    """Find the subject, verb and values in the clauses of one sentence."""
    sentence = " ".join(sentence.split())  # In a note, a line may end in the middle of a clause.
    clauses = read_clauses(respelled := _respelled(sentence))
    tokens, others = _read_tokens(clauses.rest), _read_tokens(" ".join(clauses.turned_down))
    if not tokens:  # "Instead of a lock use a queue" does not say where its contrast ends.
        tokens, others = _read_tokens(respelled), []
    verb = _main_verb(tokens)
    words, pivot = _telling_words(tokens, verb)
    mood = frozenset(english.MOODS[token.term] for token in tokens if token.term in english.MOODS)
    is_offer = "possible" in mood and _INSTEAD.search(sentence)
    return Statement(
        sentence,
        words,
        frozenset(word.term for word in words),
        pivot,
        mood,
        turned_down=_telling_words(others, -1)[0] if others else (),
        takes_sides=bool(clauses.asked and clauses.denied) and not is_offer,
        instruction=_instruction(tokens, verb),
    )


def _telling_words(tokens: list[Word], verb: int) -> tuple[tuple[Word, ...], int]:
    """The words that are not grammar, each with its part, and the statement's pivot."""
    # "Deploy the gateway on Mondays" is about the gateway, as if that were its subject.
    is_command = (
        verb >= 0
        and all(token.term in _GRAMMAR for token in tokens[:verb])
        and tokens[verb].term not in english.CHOOSING_VERBS
    )
    words: dict[int, Word] = {}
    is_later, preposition, pivot = False, None, 0
    for position, token in enumerate(tokens):
        term, is_opposite = english.GROUPS.get(token.term, (token.term, False))
        if token.term in english.COMPARING:
            pivot = len(words)
        is_later |= term in english.CONJUNCTIONS and position > verb + 1
        if term in english.PREPOSITIONS:
            preposition = term
        elif term not in _GRAMMAR or token.dimension or (token.text == "A" and position):
            is_topic = position < verb or (is_command and not preposition)
            role: Role = "verb" if position == verb else "subject" if is_topic else "object"
            is_name = not token.text.isalpha() or (position > 0 and not token.text.islower())
            marks = is_opposite, is_name, is_later
            words[position] = Word(term, token.text, token.dimension, role, preposition, *marks)
        if position == verb:
            preposition = None
    for position in denied_words([token.term for token in tokens], list(words)):
        words[position] = words[position]._replace(is_denied=not words[position].is_denied)
    return tuple(words.values()), pivot


def _instruction(tokens: list[Word], verb: int) -> str | None:
    """The verb that opens "Use tabs", "We use tabs" or "The team switched to tabs"."""
    for position, token in enumerate(tokens):
        if token.term in english.SWITCHING_VERBS:
            return token.term
        if token.term in english.CHOOSING_VERBS or position == verb:
            is_past = token.text.endswith("ed") or token.term in english.PAST
            return None if is_past or token.term in english.AUXILIARIES else token.term
        if token.term not in _GRAMMAR and token.term not in english.GENERIC:
            break
    return None


def _read_tokens(text: str) -> list[Word]:
    """Every word of a text, with a number and its unit as one."""
    tokens = [
        part
        for token in _TOKEN.findall(text)
        for part in (terms_of(token) if is_unspaced(token) else [token])
    ]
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
        return exact_term(token), "number" if token[0].isdigit() else None, 1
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
    """The position of the main verb, or -1.

    Many nouns look like verbs ("unit tests run"), so an auxiliary decides where there is one;
    otherwise a verb must agree in number with the word before it.
    """
    terms = [word.term for word in words]
    content = [n for n, term in enumerate(terms) if term not in _GRAMMAR or term == "use"]
    if not content:
        return -1
    for position, term in enumerate(terms):
        if term in english.CONJUNCTIONS and position > 2:
            break
        if term in english.AUXILIARIES:
            after = next((n for n in content if n > position), position)
            is_verb = words[after].text.endswith(("ed", "ing")) or terms[after] in english.VERBS
            return after if is_verb else position
    agreeing = [n for n in content if n and _agrees(words[n - 1], words[n])]
    known = [n for n in agreeing if terms[n] in english.VERBS]
    is_command = terms[0] in english.VERBS and not _ends_in_s(words[0]) and not known
    if is_command or terms[0] in _GRAMMAR - english.DETERMINERS - english.PREPOSITIONS:
        return content[0]
    verb = next(iter(known or [n for n in agreeing if n < len(words) - 1]), -1)
    return verb + 1 if verb + 1 in known and terms[0] not in english.DETERMINERS else verb


def _agrees(before: Word, word: Word) -> bool:
    """Whether a word could be the verb of the one before: "pool holds", "pools hold"."""
    if not word.text.islower() or before.term in english.PREPOSITIONS | english.DETERMINERS:
        return False
    is_past = word.text.endswith("ed") or word.term in english.PAST
    follows_name = not before.text.islower() and word.term in english.VERBS and _ends_in_s(word)
    is_present = _ends_in_s(word) != _ends_in_s(before) and not word.text.endswith("ing")
    return is_past or follows_name or is_present


def _ends_in_s(word: Word) -> bool:
    return word.text.endswith("s") and not word.text.endswith("ss")


def _respelled(text: str) -> str:
    """The text with one spelling for each contraction, date, period and amount."""
    for pattern, new in _COMPILED:
        text = pattern.sub(new, text)
    return text
