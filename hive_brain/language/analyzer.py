"""The one analyzer: notes and queries become terms by the same rules, for every engine."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from zlib import crc32

import Stemmer

from hive_brain.language.tokens import CJK

MAX_TERM_CHARACTERS = 128
SHORT_HASH_LENGTH = 7

# Scripts that put no space between words: CJK, Thai, Lao, Myanmar, Khmer.
_UNSPACED = rf"{CJK}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# `\w` leaves out combining marks, which Hebrew, Arabic and Indic words are full of.
_MARKS = r"\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD_PART = rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])++"
_WORD = re.compile(
    rf"[{_UNSPACED}]++|{_WORD_PART}(?:(?:[-./@'’]|::){_WORD_PART})*+(?:\+\+|#(?!\w))?"
)
_ASCII_WORD = re.compile(r"\w++(?:(?:[-./@']|::)\w++)*+(?:\+\+|#(?!\w))?", re.ASCII)
_PLAIN_WORD = re.compile(rf"(?<![\w/.-])[^\W\d_{_UNSPACED}]{{3,24}}+(?![\w/-])")
_ASCII_PLAIN_WORD = re.compile(_PLAIN_WORD.pattern, re.ASCII)
_IS_UNSPACED = re.compile(rf"[{_UNSPACED}]")
_IS_IDEOGRAPH = re.compile(r"[\u3400-\u9fff\uf900-\ufaff]")
_IS_CYRILLIC = re.compile(r"[\u0400-\u04ff]")
_JOINER = re.compile(r"[-./@_:+#']+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CLITIC = re.compile(r"'(?:s|t|d|m|re|ve|ll)$", re.IGNORECASE)
_HASH = re.compile(r"(?=.*\d)[0-9a-f]{8,}")
_ACCENTS = re.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})

_ENGLISH, _RUSSIAN = Stemmer.Stemmer("english"), Stemmer.Stemmer("russian")
_stemming = threading.Lock()  # A stemmer keeps state between calls.


def analyze(text: str) -> list[str]:
    """The terms of a text, in order."""
    return list(chain.from_iterable(map(terms_of, words(text))))


def words(text: str) -> list[str]:
    """The words of a text as written. An identifier, such as `os.path`, is one."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def find_words(text: str) -> Iterator[re.Match[str]]:
    """The same as `words`, with their positions."""
    return (_ASCII_WORD if text.isascii() else _WORD).finditer(text)


def plain_words(text: str) -> set[str]:
    """Dictionary-like words in lowercase, unstemmed: no numbers or parts of addresses."""
    found = set((_ASCII_PLAIN_WORD if text.isascii() else _PLAIN_WORD).findall(text))
    return {word.lower() for word in found}


def is_unspaced(word: str) -> bool:
    """Whether a word is in a script that puts no space between words."""
    return bool(_IS_UNSPACED.match(word))


@lru_cache(maxsize=100_000)
def terms_of(word: str) -> tuple[str, ...]:
    """A word's terms. An identifier gives its parts and then its whole, exact form."""
    word = unicodedata.normalize("NFKC", word).replace("’", "'")
    if is_unspaced(word):
        pairs = [word[start : start + 2] for start in range(len(word) - 1)]
        return (*pairs, *_IS_IDEOGRAPH.findall(word)) or (word,)
    word = _CLITIC.sub("", word)
    parts = [hump for part in _JOINER.split(word) for hump in _CAMEL_HUMP.split(part) if hump]
    terms = [_normalize(part) for part in parts]
    if parts != [word] and parts:
        terms.append(_normalize(word))
    terms += [term[:SHORT_HASH_LENGTH] for term in terms if _HASH.fullmatch(term)]
    return tuple(term for term in terms if 0 < len(term) <= MAX_TERM_CHARACTERS)


def exact_term(word: str) -> str:
    """The term that stands for a word as a whole."""
    return _normalize(word)


@lru_cache(maxsize=100_000)
def term_id(term: str) -> int:
    """A term as a number, so that the ranker can count it in arrays."""
    return crc32(term.encode())


@lru_cache(maxsize=100_000)
def _normalize(word: str) -> str:
    word = word.casefold()
    if _IS_CYRILLIC.match(word):
        return _stem(_RUSSIAN, word.replace("ё", "е").replace("\u0301", ""))
    if not word.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
        word = "".join(bare.translate(_STROKES).split())
    return _stem(_ENGLISH, word)


def _stem(stemmer: Stemmer.Stemmer, word: str) -> str:
    if not word.isalpha():
        return word
    with _stemming:
        return str(stemmer.stemWord(word))
