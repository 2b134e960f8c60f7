"""Other spellings of a query's term among the vault's own: corrections, and forms of the word."""

from hive_brain.index.analyzer import terms_of
from hive_brain.index.stores import Stores

_SHORTEST_CORRECTED = 4
_LONG_WORD = 7
_SHORTEST_ROOT = 5
_MOST_FORMS = 12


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
    """Short words are one letter apart all the time: "wine" is no slip for "wide"."""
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
