"""Leaves out what a person has put between `<private>` and `</private>`."""

import re

from hive_brain.core.text import split_at_spans

_TAG = re.compile(r"<(?P<closes>/)?private(?:\s[^<>]*)?>", re.IGNORECASE)


def without_private(text: str) -> str:
    """A text without its private parts. A tag with no partner hides all on its inner side."""
    if not (spans := _private_spans(text)):
        return text
    return "".join(part for part, is_private in split_at_spans(text, spans) if not is_private)


def has_private_part(text: str) -> bool:
    return bool(_private_spans(text))


def private_tags(text: str) -> str:
    """What must stay when this is cut out of a longer text, so that the rest stays private."""
    return "".join(tag[0] for tag in _TAG.finditer(text) if not _is_mention(tag))


def _private_spans(text: str) -> list[tuple[int, int]]:
    """In order, and not overlapping."""
    spans: list[tuple[int, int]] = []
    opened: list[re.Match[str]] = []

    def hide(start: int, end: int) -> None:
        while spans and spans[-1][0] >= start:
            spans.pop()
        spans.append((start, end))

    for tag in _TAG.finditer(text):
        if not tag["closes"]:
            opened.append(tag)
        elif not _is_mention(tag):
            hide(opened.pop().start() if opened else 0, tag.end())
        elif opened and _is_mention(opened[-1]):
            hide(opened.pop().start(), tag.end())
    if unclosed := next((tag for tag in opened if not _is_mention(tag)), None):
        hide(unclosed.start(), len(text))
    return spans


def _is_mention(tag: re.Match[str]) -> bool:
    """Whether a tag stands alone in backticks, as when a text speaks of it."""
    text, (start, end) = tag.string, tag.span()
    return text[start - 1 : start] == text[end : end + 1] == "`"
