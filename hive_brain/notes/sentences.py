"""Places where text can be cut without breaking a sentence, a link or a command."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache

from hive_brain.notes.inline import CODE_SPAN

Span = tuple[int, int]

_ABBREVIATION = r"(?:\b(?:[Ee]\.g|[Ii]\.e|etc|vs|cf|approx|incl|Dr|Mrs?|Ms|Prof|St))\."
_CLOSERS = r"[\"'”’)*_]*"
_UNBREAKABLE = rf"{CODE_SPAN}|`++|\[\[[^\[\]\n]++\]\]|\[[^\[\]\n]*+\]\([^()\n]*+\)"
# A full stop after a digit or a single letter is a list number or an abbreviation. One that
# stands alone, or in a string, belongs to a command: `find . -name x`, `go test ./... -v`.
_MARK = re.compile(
    rf"""
      (?P<fence>^[ \t>]*+(?:```[^`\n]*+$|~~~.*+))
    | {_UNBREAKABLE} | {_ABBREVIATION}(?<!etc\.) | "(?<![^\s=(]")[^"\n]{{1,200}}+(?<![.!?])"
    | (?P<line>\n)
    | (?P<stop>[。！？]|[.!?](?<!\b\w\.)(?<![\s/].)(?<![\s/]\.\.){_CLOSERS}(?=[ ]+[^a-z &|-]))
    """,
    re.MULTILINE | re.VERBOSE,
)
_WORD = re.compile(rf"(?P<wrap>\n[ \t>]*+)?(?:{_UNBREAKABLE}|\S)+")

_OPENS_BLOCK = r"(?:[-*+•] |\d{1,3}[.)] |#{1,6} |\||`{3,}+(?!.*`)|~~~|\$\$|\[!|\[[^\]\n]{1,80}\]:)"
_BEFORE_BLOCK = re.compile(rf"\n(?={_OPENS_BLOCK})")
_LINE_END = re.compile(r"(?<!\\)\n")
_CODE_CUTS = (re.compile(r"(?<!\\)\n(?=\S)"), _LINE_END)
_MARGIN = " \t>"
_NEW_BLOCK = re.compile(rf"$|{_OPENS_BLOCK}")
_WHOLE_LINE = re.compile(r"$|#{1,6} |\||`{3,}+(?!.*`)|~~~|\$\$|\[!")
_LABEL = re.compile(r"[*_]*\w[\w.-]*(?: [\w.-]+){0,2}[*_]*::?[*_]*(?: |$)")
_FINISHED = re.compile(rf"[.!?。！？]{_CLOSERS}$")
_UNFINISHED = re.compile(
    rf"(?:[,、，(]|{_ABBREVIATION}|\.[A-Za-z]\.|\b(?:the|an?|and|or|but|of|to|in|at|by|for|from|with|than|as"
    r"|is|are|was|were|be|not|never|that|if|when|unless|except|into|via|its|our|your|their))$"
)
_OPENS_SENTENCE = re.compile(
    r"(?:The|An?|This|That|These|It|We|You|They|Our|If|When|Use|Do|Never|Always|Each|All|No) "
)
_REACHES_A_STOP = re.compile(
    rf"(?:[^\n]|\n(?![ \t>]*(?:\n|{_OPENS_BLOCK}))){{1,600}}?"
    rf"(?:[.!?]{_CLOSERS}(?!\S)|:(?![^\n])|[。！？])"
)
_LOOKED_AT = 300
# Lengths of a line that was wrapped: it could be, it may well be, it most likely is.
_NARROWEST, _FULL_LINE, _USUAL_WIDTHS = 15, 40, range(60, 121)


def sentences(text: str) -> list[Span]:
    """The sentences of a text in order, with list items, rows and lines of code as sentences."""
    ends = list(_sentence_ends(text))
    spans = (_trim(text, span) for span in zip([0, *ends], [*ends, len(text)], strict=True))
    return [(start, end) for start, end in spans if start < end]


def split_to_fit(text: str, limit: int, *, longest: int = 0, is_code: bool = False) -> list[Span]:
    """Spans of at most `limit` characters, cut at a list item, a line, a sentence or a word.

    A single sentence stays whole up to `longest` characters.
    """
    if len(text) <= limit:
        return [_trim(text, (0, len(text)))] if text.strip() else []

    @cache
    def ends() -> list[int]:
        found = (m.end() for m in _LINE_END.finditer(text)) if is_code else _sentence_ends(text)
        return [*found, len(text)]

    def best_cut(start: int, end: int) -> int:
        earliest = start + limit // 4
        for cut in _CODE_CUTS if is_code else (_BEFORE_BLOCK,):
            if found := [match.end() for match in cut.finditer(text, earliest, end)]:
                return found[-1]
        first, beyond = bisect_right(ends(), start), bisect_right(ends(), end)
        if fitting := ends()[first:beyond]:
            return max(fitting, key=lambda at: (at >= earliest and text[at - 1] == "\n", at))
        if ends()[beyond] - start <= longest:
            return ends()[beyond]
        # Not at a wrap, where what is left could pass for a whole line.
        words = [m.start() for m in _WORD.finditer(text, start, end + limit) if not m["wrap"]]
        spaces = [at for at in range(earliest, end) if text[at].isspace()]
        return max([at for at in words if earliest < at <= end + 1] or spaces or [end])

    spans = []
    start = 0
    while start < len(text):
        end = len(text) if len(text) - start <= limit else best_cut(start, start + limit)
        spans.append(_trim(text, (start, end)))
        start = end
    return [(start, end) for start, end in spans if start < end]


def as_title(text: str, limit: int) -> str:
    """The text on one line. If it is longer than `limit`, its first words and an ellipsis."""
    line = " ".join(filter(None, map(str.strip, text.splitlines())))
    if len(line) <= limit:
        return line
    return line[: split_to_fit(line[: 2 * limit], limit)[0][1]] + "…"


def clipped(text: str, limit: int) -> str:
    """As `as_title`, but cut within a sentence rather than leave much of the room unused."""
    if len(title := as_title(text, limit)) >= limit * 2 // 3 or not title.endswith("…"):
        return title
    line = " ".join(text.split())
    return line if len(line) <= limit else line[:limit].rsplit(" ", 1)[0] + "…"


def with_indentation(text: str, start: int) -> int:
    """`start`, moved back to the start of its line if only indentation stands before it."""
    earliest = max(start - _LOOKED_AT, 0)
    line = text.rfind("\n", earliest, start) + 1 or earliest
    return start if text[line:start].strip() else line


def _sentence_ends(text: str) -> Iterator[int]:
    """The position after each sentence, row and line of code."""
    marks = list(_MARK.finditer(text))
    bare = [not mark[0].strip(" \t>`~") for mark in marks if mark["fence"]]
    is_code, fences = False, 0
    for mark in marks:
        if mark["fence"]:
            # In a piece of a long list, a bare fence with no partner may close what began before.
            is_opening = not mark.start() or not bare[fences] or any(bare[fences + 1 : fences + 2])
            is_code, fences = is_opening and not is_code, fences + 1
        elif mark["line"]:
            is_continued = text.endswith("\\", 0, mark.start())
            if not is_continued and (is_code or not _is_hard_wrap(text, mark.start())):
                yield mark.end()
        elif mark["stop"] and not is_code:
            yield mark.end()


def _is_hard_wrap(text: str, position: int) -> bool:
    """Whether a sentence goes on after this line break. People also write a thought to a line."""
    line = text[position + 1 : position + _LOOKED_AT].partition("\n")[0]
    if _NEW_BLOCK.match(after := line.lstrip(_MARGIN)):
        return False
    before = text[max(position - _LOOKED_AT, 0) : position].rpartition("\n")[2]
    before = before.lstrip(_MARGIN).rstrip()
    is_label = _LABEL.match(after)
    if _WHOLE_LINE.match(before) or (is_label and _LABEL.match(before)):
        return False
    if before.rfind("[") > before.rfind("]") or before.rfind("(") > before.rfind(")"):
        return True
    is_capital = after.lstrip("*_")[:1].isupper()
    # A long word, such as an address, is moved down from a short line too.
    is_full = len(before) >= _FULL_LINE or len(before + after.partition(" ")[0]) > 2 * _FULL_LINE
    if _UNFINISHED.search(before[-12:]):
        return not (is_capital and before.endswith("etc."))
    if _FINISHED.search(before[-12:]):
        return is_full and after[0].islower()
    if is_capital and (is_label or len(before) < _NARROWEST or _OPENS_SENTENCE.match(after)):
        return False
    if is_full and (not is_capital or line.startswith("  ") or len(before) in _USUAL_WIDTHS):
        return True
    # Those who wrap their lines mostly end their sentences, too.
    return bool(_REACHES_A_STOP.match(text, position + 1))


def _trim(text: str, span: Span) -> Span:
    piece = text[span[0] : span[1]]
    return span[1] - len(piece.lstrip()), span[0] + len(piece.rstrip())
