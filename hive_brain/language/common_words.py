"""The words that carry a language's grammar rather than a subject, and that give it away.

They are indexed like any other, so that "to be or not to be" can be found. But a manual seldom
says "I" or "my", and rarity alone would make those the most telling words of a question.
"""

import re
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from hive_brain.language.analyzer import analyze, terms_of, words

_ENGLISH = """
a about after again all also am an and any anybody anyone anything are aren as at be because been
before being between both but by can cannot could couldn did didn do does doesn doing don during
each either else ever for from get got had hadn has hasn have haven having he hello her here hers
herself hey hi him himself his how i if in into is isn it its itself just me might mine more most
much must my myself no nor not now of off oh ok okay on once one onto or other our ours ourselves
out over please quite rather really shall she should shouldn so some somebody someone something
such than thank thanks that the their theirs them themselves then there these they this those
though through to too up upon us very was wasn we were weren what whatever when where whether which
while who whom whose why will with within would wouldn yes yet you your yours yourself
"""
_ENGLISH_WORDS = frozenset(_ENGLISH.split())
_CLITIC = re.compile("['’].*")


# Tantivy ships a list for each of these.
_OTHER_LANGUAGES = ("german", "french", "spanish", "italian", "portuguese", "dutch", "russian")
# Japanese writes its grammar in hiragana; Chinese has a handful of particles and question words.
_GRAMMAR = re.compile(r"[\u3040-\u309f]|[的了吗呢吧么我你]|如何|怎样|可以|是否|能否|哪[里些个]")
_OTHER_SCRIPT = re.compile(r"[^\W\x00-\u024f\u1e00-\u1eff]")


def common_terms(text: str) -> set[str]:
    """The terms of a text that are common words in the language it seems to be in."""
    terms = {term for word in _common_words(text)[1] for term in terms_of(word)}
    return terms if text.isascii() else terms | set(filter(_GRAMMAR.search, analyze(text)))


def is_foreign(text: str) -> bool:
    """Whether the text seems to be in a language other than English."""
    other_script = "".join(_OTHER_SCRIPT.findall(text))
    return len(other_script.encode()) * 3 > len(text.encode()) or _common_words(text)[0]


def _common_words(text: str) -> tuple[bool, list[str]]:
    """Whether a text's common words are not English, and those words.

    Only one language's list applies: German's "die" and "war" mean something in English.
    """
    typed = [word.lower() for word in words(text)]
    english = [word for word in typed if _CLITIC.sub("", word) in _ENGLISH_WORDS]
    if len(english) * 3 < len(typed):
        other = max((_stop_words(language, typed) for language in _OTHER_LANGUAGES), key=len)
        if len(set(other)) > max(len(set(english)), 1):
            return True, other
    return False, english


def _stop_words(language: str, typed: list[str]) -> list[str]:
    kept = set(_stop_filter(language).analyze(" ".join(typed)))
    return [word for word in typed if word not in kept]


@cache
def _stop_filter(language: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stopword(language)).build()
