"""Finds a person's own words in a message, among what they pasted."""

import re

from hive_brain.notes.sentences import sentences

# Of a longer message only the two ends are read: the middle was pasted.
_END_CHARACTERS = 4000
_LONGEST_TYPED = 2500
_LONGEST_SENTENCE = 400
_ENCLOSED = re.compile(
    r'(```|~~~|""").*?(\1|\Z)|<!--.*?-->|^[ \t]*<([\w-]+)[^<>\n]*>.*?</\3>',
    re.DOTALL | re.MULTILINE,
)
_PASTED_LINE = re.compile(
    r"""\s*([>$|{}]|//|/\*|@@|\+\+\+|\[?\d\d+[-:/]\d\d|\[?(INFO|WARN|WARNING|ERROR|DEBUG)\b)"""
    r"|\s*(?i:[\w.]*(error|exception|warning)|fatal|panic|hint)(\[\w+\]| [A-Z]+\d+)?:"
    r"|(\t| {4})(?!\s*[-*] )|.*[{};]\s*$"
)
_HEADING = re.compile(r"^#{1,6} .*\n", re.MULTILINE)
_HANDS_OVER = re.compile(
    r"\b(summari[sz]e|translate|proofread|rewrite|reword|review|explain|pasted?|says|wrote"
    r"|here(['’]s| is| are) (the|an?|their)(?! rules| conventions))\b[^\n]{0,120}:[ \t]*\n",
    re.IGNORECASE,
)
_BULLET = re.compile(r"^\s*([-*•]|\d+[.)])\s+")
# A line that was wrapped in the middle of a sentence.
_WRAP = re.compile(r"(?<=[^\n]{50}[\w,]) ?\n(?=[a-z])")
# People who do not capitalise still end their sentences.
_LOWER_CASE_END = re.compile(r"(?<=\w{3}[.!?])(?<!etc\.) +(?=[a-z])")


def own_sentences(message: str) -> list[str]:
    """The sentences that the person typed, without code, logs, quotations and documents."""
    text = "\n".join(message.lstrip("\ufeff").splitlines())
    if len(text) > 2 * _END_CHARACTERS:
        text = f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"
    text = _ENCLOSED.sub("\n", text).strip()
    if handing_over := _HANDS_OVER.search(text):
        text = text[: handing_over.end()]
    if heading := _HEADING.search(text):
        text = text[: heading.start()]
    text = "\n".join(line for line in text.split("\n") if not _PASTED_LINE.match(line)).strip()
    if len(text) > _LONGEST_TYPED:
        first, *rest = text.split("\n\n")
        text = "\n".join(part for part in (first, *rest[-1:]) if len(part) <= _LONGEST_TYPED / 2)
    found = (_BULLET.sub("", sentence) for sentence in split_sentences(_WRAP.sub(" ", text)))
    return [sentence for sentence in found if len(sentence) <= _LONGEST_SENTENCE]


def split_sentences(text: str) -> list[str]:
    """Split a chat message into sentences. Each line ends one: a new line is a new thought."""
    found = (line[start:end] for line in text.split("\n") for start, end in sentences(line))
    return [part for sentence in found for part in _LOWER_CASE_END.split(sentence)]
