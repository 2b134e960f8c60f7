"""Shows where a passage matches: the words to highlight, and the line to open."""

from collections import Counter
from collections.abc import Collection

from hive_brain.language.analyzer import find_words, is_unspaced, terms_of
from hive_brain.notes.model import Passage
from hive_brain.notes.sentences import Span


def highlights(text: str, terms: Collection[str]) -> list[Span]:
    """Where these terms stand in a text."""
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


def excerpt(passage: Passage, terms: Collection[str]) -> tuple[str, list[Span], int]:
    """The passage's text, its highlights, and the note's line that holds most of them."""
    spans = highlights(passage.text, terms)
    lines = Counter(passage.line_at(start) for start, _ in spans)
    line = max(lines, key=lines.__getitem__, default=passage.line_at(0))
    return passage.text, spans, line
