"""Places where text can be cut without breaking a thought."""

import re

Span = tuple[int, int]

# A full stop after a digit or a single letter is a list number or an abbreviation.
_SENTENCE_END = re.compile(r"\n|[。！？]|[.!?](?<!\b\w\.)[\"'”’)]*(?= +[^a-z ])")
_CUTS = (re.compile(r"\n(?=\S)"), re.compile(r"\n"), _SENTENCE_END, re.compile(r"\s"))


def sentences(text: str) -> list[Span]:
    """The sentences and lines of a text, in order."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    spans = (_trim(text, span) for span in zip([0, *ends], [*ends, len(text)], strict=True))
    return [(start, end) for start, end in spans if start < end]


def split_to_fit(text: str, limit: int) -> list[Span]:
    """Spans of at most `limit` characters, cut at a list item, a line, a sentence or a word."""
    spans = []
    start = 0
    while start < len(text):
        end = len(text) if len(text) - start <= limit else _best_cut(text, start, start + limit)
        spans.append(_trim(text, (start, end)))
        start = end
    return [(start, end) for start, end in spans if start < end]


def _best_cut(text: str, start: int, end: int) -> int:
    earliest = start + (end - start) // 4
    for cut in _CUTS:
        if found := [match.end() for match in cut.finditer(text, earliest, end)]:
            return found[-1]
    return end


def _trim(text: str, span: Span) -> Span:
    piece = text[span[0] : span[1]]
    return span[1] - len(piece.lstrip()), span[0] + len(piece.rstrip())
