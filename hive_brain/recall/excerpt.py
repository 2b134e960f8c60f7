"""Shows where a passage matches: the words to highlight, and the stretch worth reading."""

from collections.abc import Collection

from hive_brain.index.analyzer import find_words, is_unspaced, terms_of
from hive_brain.notes.sentences import Span, split_to_fit

MAX_EXCERPT_CHARACTERS = 400


def highlights(text: str, terms: Collection[str]) -> list[Span]:
    wanted = frozenset(terms)
    spans: list[Span] = []
    for match in find_words(text):
        if wanted.isdisjoint(terms_of(match[0])):
            continue
        if not is_unspaced(match[0]):
            spans.append(match.span())
            continue
        for start in range(*match.span()):
            for end in (start + 2, start + 1):
                if text[start:end] in wanted:
                    begin = spans.pop()[0] if spans and spans[-1][1] >= start else start
                    spans.append((begin, end))
                    break
    return spans


def excerpt(text: str, terms: Collection[str]) -> tuple[str, list[Span]]:
    """The passage, or the part of a long one that holds most of the terms."""
    pieces = [text[start:end] for start, end in split_to_fit(text, MAX_EXCERPT_CHARACTERS)]
    marked = [(piece, highlights(piece, terms)) for piece in pieces]
    return max(marked, key=lambda m: len({m[0][start:end].lower() for start, end in m[1]}))
