"""Looks through a text for credentials, and leaves out what is marked as no secret.

One quick pass finds cues: a telling word, or a long random run. The rules see only a bounded
stretch around a cue, which keeps the time linear. They are imported at the first cue, since most
texts have none.
"""

import re
from bisect import bisect
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

from hive_brain.core.secrets.words import ACCESS_CUES, ACCOUNT_CUES, NAME_CUES, SYNTAX_CUES

# Plain in YAML and in markdown, so masking changes no structure.
MASK = "REDACTED"
MARK = "(not a secret)"

# A long run of letters and digits that no word or slug would mix so.
_MIXED_RUN = (
    r"[\w+-]{9,}(?:\d[A-Za-z]+\d|[A-Za-z]\d+[A-Z]|[A-Z]{2}[a-z]+[A-Z]|[A-Z0-9]{11}|[a-z][A-Z]{2})"
    r"[\w+-]*"
)
_SHORTEST_RUN = 16
# A word with a digit and a sign in it, as passwords have.
_SIGNED_WORD = r"(?:^|[\s\"'`(,:])[\w!#$%&*@^+-]*(?:\d\w*[!#$%&*@^]|\w[!#$%&*@^]\w*\d)"
_ANY_CUE = f"{NAME_CUES}|{SYNTAX_CUES}|{ACCESS_CUES}|{_SIGNED_WORD}"

_MARKS = r"(?im)\(not a secret\)|(?P<comment>#|//|--|%%) ?not a secret *(?:%%|-->|\r?$)"
_BEFORE_MARK = r"\S*[ \t|]*"
_MARK_REACH = 500
# A link must go on naming its file, and masking it would hide nothing that the name shows.
_LINK_TARGET = r"""\[\[[^\s"'\[\]|][^\n\[\]| /]*[ /][^\n\[\]|]*(?=\||\]\])"""
_OUR_SIGNATURE = r"""signature: ["']?\d+\s+[A-Za-z0-9+/]{86}=="""
# What a title or a file name drops of the text that it is made from.
_DROPPED_IN_COPIES = r"[\W_]+"


class Secret(NamedTuple):
    """Where a credential stands in a text, and its kind."""

    start: int
    end: int
    kind: str


def find_secrets(text: str, marked: Collection[str] = ()) -> list[Secret]:
    """The credentials in a text, in order and not overlapping.

    A value that the text marks as no secret is left out wherever it stands, as are those `marked`.
    """
    secrets = _scan(text)
    if not secrets or not (marked := {*marked, *_marked_among(secrets, text)}):
        return secrets
    known = sorted(map(_letters, marked))

    def is_marked(secret: Secret) -> bool:
        value = text[secret.start : secret.end]
        letters = _letters(value)
        after = bisect(known, letters)
        if after and known[after - 1] == letters:
            return True
        is_cut = "…" in text[secret.end - 1 : secret.end + 1]  # At the end of a title.
        return is_cut and after < len(known) and known[after].startswith(letters)

    return [secret for secret in secrets if not is_marked(secret)]


def marked_values(text: str) -> set[str]:
    """The values that would be masked, had the text not marked them as no secret."""
    return _marked_among(_scan(text), text) if re.search(_MARKS, text) else set()


def keep_marks(text: str, earlier: str) -> str:
    """`text` with a mark after each value that its earlier version marked as no secret."""
    unmarked = marked_values(earlier) - marked_values(text)
    parts, position = [], 0
    for start, end, _ in _scan(text) if unmarked else ():
        if text[start:end] in unmarked and start >= position:
            unmarked.remove(text[start:end])
            rest = re.split(r"\s", text[end : end + _MARK_REACH])[0].rstrip(".,;")
            parts.append(f"{text[position : end + len(rest)]} {MARK}")
            position = end + len(rest)
    return "".join(parts) + text[position:]


def _scan(text: str) -> list[Secret]:
    """All that the rules find, in order, with overlaps joined and marks not yet heeded."""
    found = sorted(_found(text), key=lambda secret: (secret.start, -secret.end))
    if not found:
        return []
    spared = [match.span() for match in re.finditer(f"{_LINK_TARGET}|{_OUR_SIGNATURE}", text)]
    merged: list[Secret] = []
    for secret in found:
        before = bisect(spared, (secret.start, len(text)))
        if before and secret.start < spared[before - 1][1]:
            continue
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, secret.end))
        else:
            merged.append(secret)
    return merged


def _found(text: str) -> Iterator[Secret]:
    """What each family of rules finds, in no order."""
    data = text.encode(errors="replace")
    runs = [run for run in _spans(_MIXED_RUN, data) if run[1] - run[0] >= _SHORTEST_RUN]
    if runs:
        from hive_brain.core.secrets.shapes import keys_by_shape

        yield from map(Secret._make, keys_by_shape(text, runs))
    if not _compiled(_ANY_CUE).search(data):
        return
    if cues := _spans(NAME_CUES, data):
        from hive_brain.core.secrets.named import named_values

        yield from map(Secret._make, named_values(text, cues))
    if cues := _spans(SYNTAX_CUES, data):
        from hive_brain.core.secrets.syntax import values_by_syntax

        yield from map(Secret._make, values_by_syntax(text, cues))
    access = _spans(ACCESS_CUES, data)
    accounts = _spans(ACCOUNT_CUES, data) if _compiled(_SIGNED_WORD).search(data) else []
    if access or accounts:
        from hive_brain.core.secrets.nearby import Topic, values_near

        for cues, topic in ((access, Topic.ACCESS), (accounts, Topic.ACCOUNT)):
            for start, end in cues:
                yield from map(Secret._make, values_near(text, start, end, topic))


def _spans(pattern: str, data: bytes) -> list[tuple[int, int]]:
    """Where a pattern matches in UTF-8, counted in characters."""
    spans, position, characters = [], 0, 0
    for match in _compiled(pattern).finditer(data):
        start = characters + len(data[position : match.start()].decode())
        position, characters = match.end(), start + len(match[0].decode())
        spans.append((start, characters))
    return spans


@cache
def _compiled(pattern: str) -> Any:
    import re2  # It takes all the words in one pass, many times as fast as `re`.

    return re2.compile(pattern.encode())


def _marked_among(secrets: list[Secret], text: str) -> set[str]:
    """The values of those secrets that the text marks as none.

    A mark speaks of the value right before it, and a comment of the last one on its line.
    """
    ends, values = [secret.end for secret in secrets], set()
    for mark in re.finditer(_MARKS, text):
        if before := bisect(ends, mark.start()):
            start, end, _ = secrets[before - 1]
            between = ".*" if mark["comment"] else _BEFORE_MARK
            if mark.start() - end < _MARK_REACH and re.fullmatch(between, text[end : mark.start()]):
                values.add(text[start:end])
    return values


def _letters(value: str) -> str:
    return re.sub(_DROPPED_IN_COPIES, "", value) or value
