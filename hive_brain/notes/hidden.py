"""Drops what a reader of the note never sees: comments and payloads. Line numbers are kept.

A comment can span blocks and hold half a code fence, so this runs before markdown-it does.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate

from hive_brain.core.text import LEFT_OUT, split_at_spans
from hive_brain.notes.inline import CODE_SPAN
from hive_brain.notes.model import MEMORY_TYPES, Properties, first_value, fold
from hive_brain.notes.sentences import Span
from hive_brain.notes.structure import indented_code_lines

_DATA_URI = re.compile(r";base64,[A-Za-z0-9+/=%]{60,}")
_BASE64_RUN = re.compile(r"[A-Za-z0-9+/]{60,}+={0,2}(?:\n\n?[A-Za-z0-9+/]{60,}+={0,2})*+")
_BASE64_AT_LEAST = 200
_HEXADECIMAL = re.compile(r"[0-9a-fA-F\s]+")
_PUBLIC_KEY = re.compile(r"AAAA(?:B3NzaC1|E2VjZHNh)\S{,1100}")
_PATHS = re.compile(r"(?:[A-Z]{0,4}[a-z]{2,}+\d{0,4}|[a-z]?\d{0,4}[/\n])++\w{0,4}")
_DRAWING_MARKS = re.compile(r"^==⚠.*$| \^[\w-]{8}$", re.MULTILINE)

# Where a backslash goes in a mark that would hide text, and where one stands already.
_BARE_MARK = re.compile(r"(?<=%)(?=%)|(?<=<)(?=!--)|(?<!\\)(?=<svg\s)")
_ESCAPED_MARK = re.compile(r"(?<=%)\\(?=\\*+%)|(?<=<)\\(?=\\*+!--)|(?<!\\)\\(?=\\*+<svg\s)")
_CODE_OPENER = re.compile(r"``*|~~~+")
_OPENER = re.compile(rf"%%|<(?<!\\<)(?:!--|svg\s)|\$\$?|{_CODE_OPENER.pattern}")
_CODE_SPAN = re.compile(CODE_SPAN)
_MATH = re.compile(
    r"\$\$(?<![^\s>]\$\$)(?:[^$\n]|\n(?![ \t>]*\n)){1,4000}+\$\$(?!\S)"
    r"|\$(?<![\w\\]\$)(?=[^\s$])[^$\n`]{1,200}+(?<!\s)\$(?![\w({])"
)
_ONE_LINE_COMMENT = re.compile(r"%%.*%%")
_AFTER_CONVERSION = re.compile(r"(?<!%)%[-+0#]?\d*(?:\.\d+)?l{0,2}[dfgisu] ?\Z")
# As in `${file%%.*}`.
_SHELL_EXPANSION = re.compile(r"\$\{\w+(?:\[[\w@*]+\])?%%[^\n}%]{1,200}\}")
_AFTER_NUMBER = re.compile(r"(?<=[\d}])%%(?![^\W\d])")
_BATCH_LOOP = re.compile(r"(?i)\bfor (?:/\w .{0,100}?)?%%[a-z] in \(")
_BATCH_VARIABLE = re.compile(r"(?i)%%(?:~[a-z]*)?[a-z]\b")
_HTML_HIDDEN = re.compile(
    r"<!--(?:[^<-]++|<(?!!--)|-(?!->))*+-->|<svg\s(?:[^<]++|<(?!/?svg))*+</svg>"
)
# What may stand before a fence on its line: indentation, quote marks and a list marker.
_FENCE_MARGIN = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?")
_FENCE_INFO = re.compile(r"[^`\n]*$", re.MULTILINE)
_FENCE_LINE = re.compile(r"^([ \t>]*)(```+|~~~+)[ \t]*$", re.MULTILINE)
_FENCE_LINE_OR_END_OF_QUOTE = re.compile(rf"{_FENCE_LINE.pattern}|\n(?![ \t]*>)", re.MULTILINE)
_CELL_MAGIC = re.compile(r"(?: {4}|\t)%%[a-z]+\b[^%\n]*$", re.MULTILINE)
_INDENTED = re.compile(r"[ >]*?(?: {4}|\t)")
_MAX_MARGIN = 200
_DRAWING_LANGUAGES = ("compressed-json", "handdrawn-ink", "handwritten-ink")
_TLDRAW_MARK = "START_OF_TLDRAW_DATA"


def drop_payloads(text: str) -> str:
    """Remove base64, which can be megabytes long, before anything else looks at the text."""
    return _BASE64_RUN.sub(_drop_base64, _DATA_URI.sub(f";base64,{LEFT_OUT}", text))


def visible_body(body: str, properties: Properties, path: str = "") -> str:
    """A note's body less what is hidden. A memory's reads as it was given to `remember`."""
    is_drawing = "excalidraw-plugin" in properties or path.lower().endswith(".excalidraw.md")
    body = drop_hidden(body, is_drawing=is_drawing)
    is_memory = fold(first_value(properties, "type") or "") in MEMORY_TYPES
    return unescape_comments(body) if is_memory else body


def drop_hidden(body: str, *, is_drawing: bool = False) -> str:
    """The text without comments and drawings."""
    if is_drawing:
        body = _DRAWING_MARKS.sub("", body)
    if not _OPENER.search(body):
        return body
    drawings = (*_DRAWING_LANGUAGES, "json") if is_drawing else _DRAWING_LANGUAGES
    parts = split_at_spans(body, list(_hidden_spans(body, drawings)))
    return "".join("\n" * part.count("\n") if is_hidden else part for part, is_hidden in parts)


def escape_comments(text: str, *, after: str = "") -> str:
    """Put a backslash, which Obsidian does not show, in each mark that would hide text.

    `after` is the text that it is added to, where a comment could start.
    """
    text = _replace_outside_code(_ESCAPED_MARK, r"\\\\", text)
    hides = any(end > len(after) for _, end in _hidden_spans(after + text, ()))
    return _replace_outside_code(_BARE_MARK, r"\\", text) if hides else text


def unescape_comments(text: str) -> str:
    """The text that `escape_comments` was given."""
    return _replace_outside_code(_ESCAPED_MARK, "", text) if "\\" in text else text


def _replace_outside_code(mark: re.Pattern[str], replacement: str, text: str) -> str:
    if not mark.search(text):
        return text
    spans, position = [], 0
    while opener := _CODE_OPENER.search(text, position):
        position = _end_of_code(text, opener)
        spans.append((opener.start(), position))
    is_indented = _indented_code(text)
    parts, position = [], 0
    for part, is_code in split_at_spans(text, spans):
        for line in part.splitlines(keepends=True):
            is_kept = is_code or not mark.search(line) or is_indented(position)
            parts.append(line if is_kept else mark.sub(replacement, line))
            position += len(line)
    return "".join(parts)


def _hidden_spans(body: str, drawings: tuple[str, ...]) -> Iterator[Span]:
    """Where the comments and drawings are.

    Code is passed over, because a comment mark inside it is just text.
    """
    is_indented = _indented_code(body)
    position = 0
    while opener := _OPENER.search(body, position):
        start, position = opener.span()
        if opener[0][0] in "`~":
            position = _end_of_code(body, opener)
            info, is_fence, code = body[opener.end() : position].partition("\n")
            if is_fence and (info.strip() in drawings or _TLDRAW_MARK in code):
                yield start, position
        elif opener[0][0] == "$":
            expansion = _SHELL_EXPANSION.match(body, start)
            position = expansion.end() if expansion else _end_of_math(body, start) or position
        elif is_indented(start):
            continue
        elif opener[0] == "%%":
            if end := _end_of_comment(body, start):
                position = end
                yield start, end
        elif hidden := _HTML_HIDDEN.match(body, start):
            position = hidden.end()
            yield start, position


def _line_start(body: str, position: int) -> int:
    earliest = max(position - _MAX_MARGIN, 0)
    return body.rfind("\n", earliest, position) + 1 or earliest


def _indented_code(body: str) -> Callable[[int], bool]:
    """A test of whether a position is in indented code. Indented lines of a list are not."""

    if "    " not in body and "\t" not in body:
        return lambda _: False
    starts = list(accumulate((len(line) + 1 for line in body.split("\n")), initial=0))
    code = cache(lambda: indented_code_lines(body))

    def holds(position: int) -> bool:
        line = bisect_right(starts, position) - 1
        return bool(_INDENTED.match(body, starts[line])) and line in code()

    return holds


def _end_of_comment(body: str, start: int) -> int | None:
    """Where the comment ends that the `%%` at `start` opens, if it opens one."""
    line = _line_start(body, start)
    is_text = start > line and (_CELL_MAGIC.match(body, line) or _is_format(body, start))
    if is_text or _is_batch_variable(body, start):
        return None
    if (close := body.find("%%", start + 2)) < 0:
        return len(body) if start == line else None
    is_percent = _AFTER_NUMBER.match(body, start) and (
        _AFTER_NUMBER.match(body, close) or _is_format(body, close)
    )
    return None if is_percent else close + 2


def _end_of_math(body: str, start: int) -> int | None:
    """Where the formula ends that starts here, if one does.

    Dollar signs are no proof of a formula, so what looks like a comment on its line is one.
    """
    if not (math := _MATH.match(body, start)) or "<!--" in math[0]:
        return None
    rest = body[math.end() : math.end() + _MAX_MARGIN].partition("\n")[0]
    is_comment = "%%" in math[0] and _ONE_LINE_COMMENT.search(math[0] + _MATH.sub("", rest))
    return None if is_comment else math.end()


def _is_format(body: str, start: int) -> bool:
    """Whether the `%%` is printf's percent sign, as in `%d%%`."""
    conversion = _AFTER_CONVERSION.search(body, max(start - 12, 0), start)
    return bool(conversion) and (body[start - 1] != " " or body.startswith(('"', "\\n"), start + 2))


def _is_batch_variable(body: str, start: int) -> bool:
    """Whether the `%%` starts the variable of a batch file's `for` loop in its paragraph."""
    if not _BATCH_VARIABLE.match(body, start):
        return False
    paragraph = body[max(start - 1000, 0) : start].rpartition("\n\n")[2]
    return bool(_BATCH_LOOP.search(paragraph + body[start : start + len("%%f in (")]))


def _end_of_code(body: str, opener: re.Match[str]) -> int:
    """Where the fenced block or code span ends that these marks open; else where they end."""
    start, end = opener.span()
    if len(opener[0]) >= 3:
        margin = body[_line_start(body, start) : start]
        if _FENCE_MARGIN.fullmatch(margin) and (info := _FENCE_INFO.match(body, end)):
            return _end_of_fence(body, margin, opener[0], info.end())
    return code.end() if (code := _CODE_SPAN.match(body, start)) else end


def _end_of_fence(body: str, margin: str, fence: str, position: int) -> int:
    endings = _FENCE_LINE_OR_END_OF_QUOTE if ">" in margin else _FENCE_LINE
    for line in endings.finditer(body, position):
        if not line[2]:
            return line.start()
        if line[2].startswith(fence) and len(line[1].expandtabs(4)) < len(margin.expandtabs(4)) + 4:
            return line.end()
    return len(body)


def _drop_base64(match: re.Match[str]) -> str:
    run = match[0]
    is_path = "/" in run and _PATHS.fullmatch(run)
    is_text = is_path or _HEXADECIMAL.fullmatch(run) or _PUBLIC_KEY.fullmatch(run)
    return run if len(run) < _BASE64_AT_LEAST or is_text else LEFT_OUT + "\n" * run.count("\n")
