"""A question, read as text and never as syntax: its terms and how much each one tells."""

import math
import re
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from hive_brain.index.stores import Stores
from hive_brain.language.analyzer import analyze, exact_term, is_unspaced, terms_of, words
from hive_brain.language.common_words import common_terms, is_foreign
from hive_brain.language.periods import Period, calendar_name, period_in
from hive_brain.notes.sentences import sentences
from hive_brain.semantic.cache import Vectors

if TYPE_CHECKING:
    from hive_brain.semantic.stores import VectorStores

# Of a long prompt, only the most telling terms count.
MAX_TERMS = 48
_MAX_TERMS_LOOKED_UP = 400
_MAX_CORRECTIONS = 10
# A prompt's other sentences are mostly background to its question.
_ASIDE = 0.6
_WORD = re.compile(r"\w+")
_IDENTIFIER = re.compile(r"[_./:+#@]|[a-z][A-Z]|[A-Za-z]-?\d|\d[A-Za-z]{3}")

_SHORTEST_CORRECTED = 4
_LONG_WORD = 7
_SHORTEST_ROOT = 5
_MOST_FORMS = 12


class Term(Struct):
    text: str
    # The word it came from, as typed.
    word: str
    # How much it tells: its rarity in the vault, and less if it is not in the question proper.
    weight: float
    # In how many passages it stands.
    frequency: int
    is_name: bool
    # Terms that count as this one, and terms of like meaning, with their strengths.
    forms: dict[str, float] = {}
    related: dict[str, float] = {}

    @property
    def is_plain(self) -> bool:
        """Whether it is an ordinary word, not an identifier or a part of one."""
        return self.word.isalpha() and len(terms_of(self.word)) == 1 and not is_unspaced(self.word)

    @property
    def is_identifier(self) -> bool:
        """Whether it is the exact form of something like `load_user_map`, `OAK-42` or a hash."""
        return bool(_IDENTIFIER.search(self.word)) and self.text == exact_term(self.word)


class Query(Struct):
    # With slips corrected.
    text: str
    terms: list[Term]
    # Every term, common ones too, in the order typed.
    sequence: list[str]
    period: Period | None
    corrections: dict[str, str]
    is_foreign: bool
    vector: Vectors | None = None
    # Every name of the project that the question is asked from.
    project: tuple[str, ...] = ()

    @property
    def weights(self) -> Vectors:
        """Each term's share of the query."""
        weights = np.array([term.weight for term in self.terms], np.float32)
        return np.asarray(weights / weights.sum())

    def forms(self) -> dict[str, float]:
        """What the engines search for, and what is highlighted."""
        return {text: share for term in self.terms for text, share in term.forms.items()}


def read_query(text: str, stores: Stores, vectors: "VectorStores | None") -> Query:
    """Turn a question into weighted terms, with slips corrected and, given a model, its vector.

    Raises ModelUnavailableError if the model fails.
    """
    terms = _telling_terms(text, stores)
    unknown = dict.fromkeys(t.word for t in terms if not t.frequency and t.is_plain)
    suspects = [w for w in unknown if not (vectors and vectors.embedder.knows(w.lower()))]
    meant = {word: correction(stores, word.lower()) for word in suspects[:_MAX_CORRECTIONS]}
    if corrections := {word: right for word, right in meant.items() if right}:
        text = _WORD.sub(lambda match: corrections.get(match[0], match[0]), text)
        terms = _telling_terms(text, stores)
    terms = sorted(terms, key=lambda term: (not term.frequency, -term.weight))[:MAX_TERMS]
    for term in terms:
        term.forms = word_forms(stores, term.text) | {term.text: 1.0}
    query = Query(text, terms, analyze(text), period_in(text), corrections, is_foreign(text))
    if vectors and terms:
        embedding = vectors.query_threads.submit(vectors.embed_query, text)
        plain = [term for term in terms if term.is_plain]
        related = vectors.thesaurus.related([term.word.lower() for term in plain])
        for term in plain:
            term.related = related.get(term.word.lower(), {})
        (query.vector,) = embedding.result()
    return query


def _telling_terms(text: str, stores: Stores) -> list[Term]:
    common = common_terms(text)
    if common.issuperset(analyze(text)):
        common = set()
    parts = [text[start:end] for start, end in sentences(text)]
    asking = [part for part in parts if part.endswith(("?", "？"))]
    # German capitalises every noun, and a title every word.
    marks_names = not is_foreign(text) and not text.istitle() and not text.isupper()
    total = stores.passages.count_passages()
    terms: dict[str, Term] = {}
    for part in asking + parts:
        emphasis = _ASIDE if asking and part not in asking else 1.0
        for position, word in enumerate(words(part)):
            for term in terms_of(word):
                if term not in common and term not in terms and len(terms) < _MAX_TERMS_LOOKED_UP:
                    frequency = stores.passages.frequency(term)
                    rarity = math.log(1 + (total + 1) / (frequency + 0.5))
                    is_name = marks_names and position > 0 and _looks_like_name(word)
                    terms[term] = Term(term, word, emphasis * rarity, frequency, is_name)
    return list(terms.values())


def _looks_like_name(word: str) -> bool:
    return word.isalpha() and not word.islower() and not calendar_name(word)


def correction(stores: Stores, typed: str) -> str | None:
    """The vault's word that a word in no note is a slip for. First letters are seldom mistyped."""
    if len(typed) < _SHORTEST_CORRECTED or not typed.isalpha():
        return None
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    known = stores.memo(f"words in {typed[0]}", lambda: stores.passages.words_starting(typed[0]))
    near = extract(typed, known, scorer=OSA.distance, score_cutoff=2, limit=20)
    ranked = [
        (distance, -frequency, word)
        for word, distance, _ in near
        if _is_likely_slip(typed, word, distance)
        and (frequency := stores.passages.frequency(terms_of(word)[-1]))
    ]
    return min(ranked)[2] if ranked else None


def _is_likely_slip(typed: str, word: str, distance: float) -> bool:
    """Whether `typed` is a slip for `word`. Short words are often alike: "wine" and "wide"."""
    same_letters = set(typed) == set(word)  # Swapped, or doubled in the wrong place.
    if distance == 1:
        return len(typed) >= _LONG_WORD - 1 or same_letters or len(word) > len(typed)
    return len(typed) >= _LONG_WORD and (same_letters or len(typed) > _LONG_WORD + 2)


def word_forms(stores: Stores, term: str) -> dict[str, float]:
    """Terms with the same root, by how much they share: endings that no stemmer here knows,
    and compounds."""
    if len(term) < _SHORTEST_ROOT or not term.isalpha():
        return {}
    forms = {}
    for other in stores.passages.terms_starting(term[:_SHORTEST_ROOT]):
        shorter, longer = sorted((len(term), len(other)))
        shared = next((n for n in range(shorter) if term[n] != other[n]), shorter)
        if other.isalpha() and (shared == shorter or shared >= 0.7 * longer):
            forms[other] = shared / longer
    return dict(sorted(forms.items(), key=lambda form: -form[1])[:_MOST_FORMS])
