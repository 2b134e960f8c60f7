"""Finds values that look like a password or a key, wherever a passage speaks of a credential.

No grammar is read, so this holds for any wording, language or command. In return the value itself
must be telling, and nothing may explain it as something else.
"""

import re
from collections.abc import Iterator
from enum import IntEnum

from hive_brain.core.secrets import words
from hive_brain.core.secrets.values import IDENTIFIER, Found, Looks, is_random, looks, read_value


class Topic(IntEnum):
    """What a passage speaks of. Each admits more values than the one before."""

    ACCOUNT = 1
    ACCESS = 2
    KEY = 3
    PASSWORD = 4


_BEFORE, _AFTER, _BELOW = 60, 100, 400
_LONGEST_KEY = 130

# A heading, a question, a lone word or a line with a final colon speaks of the lines under it.
_LEADS_IN = re.compile(r"#+ .{1,40}|\w+\s*|.*[:?：？][*\"]*\s*")
# Unless it is a field left empty, with the next field under it.
_EMPTY_FIELD = re.compile(r"([ \t]*)[\w.-]+(?<![sS]):[ \t]*\r?\n\1[\w.-]+:")
_BLOCK = re.compile(r"\s*(?:\n(?!#)[ \t]*\S.*)+")
_LONE_WORD = re.compile(r"\s*\n(?:```\w*\s+)?\S+(?=[ \t]*(?:\r?\n|$))")
_START = re.compile(
    r"""(?:(?<![!-~\u00c0-\u052f])|(?<=["'`(,:=])|(?<=\w/))(?!["'`(])"""
    r"(?=[!-~]{6})(?=[!-~]{0,40}?(?:\d|[a-z][A-Z]))"
)
_IN_ANOTHER_VALUE = re.compile(
    r"(?:://|\w\?\w+=|\]\(|base64,|\b(?:sha|SHA|h)\d+:)[^\s\"']*$|[/.]\S*/$"
)
_ASSIGNED = re.compile(r"""(?:\w ?:?= ?|["']: ?)\\?["'`]?$|/$""")
_LABELLED = re.compile(
    rf"(?i)(?:(?<![a-z])(?:{words.OTHER_LABELS})s?|(?-i:I[dD])|in as)(?: is| was)?\W{{1,5}}$"
    r"|(?:\s-[ul]|\bchage(?: -\w)?) $"
)
_SPEAKS_OF_DATA = re.compile(rf"(?i)(?<![a-z])(?:{words.DATA_LABELS})(?:e?s|ed|ted)?(?![a-z])")
_PLACED = re.compile(
    r"(?i)\b(?:on|in|for|at|of|by|via|through|into|under|the|an|after|since) [\"'`]?$"
)
# After a verb that gives it, in quotes, as a flag's argument, after a user's name, or on its own.
_HANDED_OVER = re.compile(
    r"(?i)(?:\b(?:with|using|to|be|try|use|type|enter|echo|it.s|admin|root|auth|default),? "
    r"""|["'`]|[a-z][,:]|[/—] |\s-\w (?:\w+ )?|@\S+ and |\b(?:p|p/w|pas+w\w+):? (?:is )?|^\W*)$"""
)
_ENDS_CLAUSE = re.compile(r"[ \t]*(?:$|[^\w\s]|\r?\n)| (?:is|was|as|and|but|then|if|so|because) ")
_GIVES = re.compile(r"is|was|now|still|value|one|me|us|paste|key|token|secret|auth")
_NUMBER_OR_COMMIT = re.compile(r"\d+|[0-9a-f]{40}")
_PRODUCT = re.compile(rf"(?i)(?:{words.PRODUCTS})(?:[a-z]{{0,5}}|[._-][\w.-]*)")

# Winter2027!, Tr0ub4dor&3
_SIGNED = re.compile(
    r"(?=.*\d)(?=(?:[^A-Za-z]*[A-Za-z]){3})(?=.*[!#$%&*@^])[\w!#$%&*@^+?.~-]{8,32}"
)
_SIGN_OF_CODE = re.compile(
    r"[\w.-]*@(?:v?\d+\.[\w.-]+|v\d+|[a-z-]{2,}\d{0,2}(?:[.-][\w.-]+)?)"  # package@1.2, user@host1
    r"|(?:[a-z_.-]+|[A-Z]+)#\d+|[A-Z]*\d+#[A-Za-z][\w.-]+"  # repo#12, RFC7617#section-2
    r"|[#@&*$!^][\w.-]+|.*\.[a-z]{2,4}#.*|@\w+#\d+|[a-z_]+\*\d\d?|[a-z]+!\d"
    r"|[\w.+-]*(?:%(?:[23][0-9A-F]|40)[\w.+-]*)+[A-Za-z]\w*"  # two%20words
)
_CHAT_NAME = re.compile(r"\w+#\d{4}")
# MapleTiger72, W1nter-maple3
_WORDS_AND_NUMBER = re.compile(
    r"(?=.*[A-Z])(?:[A-Z]?[a-z]{2,}+[_.-]?){1,4}\d{2,6}(?:[A-Za-z]|[_-]?[A-Z][a-z]+)?"
    r"|[a-z]{5,}[1-9]\d{1,3}"
)
_DIGITS_FOR_LETTERS = re.compile(
    r"[A-Za-z][a-z]*[013457][a-z]+[013457][\w-]*|[A-Z][a-z]*[0134][a-z][\w-]*\d"
)
_PASSCODE = re.compile(r"(?!20\d\d[01]|\d+000$)\d{6,8}")
_CHANGE_OF_CASE = re.compile(r"(?=[a-z][A-Z\d]|\d[A-Za-z]|[A-Z]\d)")


def values_near(text: str, start: int, end: int, topic: Topic) -> Iterator[Found]:
    """The telling values around the word that sets the topic."""
    head = text[max(start - _BEFORE - _LONGEST_KEY, 0) : start].rpartition("\n")[2]
    tail = text[end : end + _AFTER].partition("\n")[0]
    last = end + len(tail)
    is_lead_in = len(tail) < _BEFORE and _LEADS_IN.fullmatch(head + text[start:last])
    if is_lead_in and _EMPTY_FIELD.match(text, start - len(head)):
        is_lead_in = False
    if block := (_BLOCK if is_lead_in else _LONE_WORD).match(text, last, last + _BELOW):
        last = block.end()
    position = start - len(head)
    while (word := _START.search(text, position, last + _AFTER)) and word.start() < last:
        span = read_value(text[word.start() : word.start() + 2 * _LONGEST_KEY], 0)
        first, position = word.start() + span[0], word.start() + span[1]
        is_near = position > start - _BEFORE and not first <= start < position
        if is_near and _is_credential(text, first, position, topic):
            yield first, position, "Assigned Secret" if topic is Topic.KEY else "Password"
        else:
            position = word.start() + 1


def _is_credential(text: str, start: int, end: int, topic: Topic) -> bool:
    value = text[start:end]
    least = _least_topic(value)
    if not least or least > topic or _is_explained(text, start, end, topic):
        return False
    return value.isdigit() or (looks(value) >= Looks.CHOSEN and not _PRODUCT.fullmatch(value))


def _least_topic(value: str) -> Topic | None:
    """What a passage must speak of for a value of this form to be a credential."""
    if len(value) > _LONGEST_KEY:
        return None
    if _SIGNED.fullmatch(value):
        if _SIGN_OF_CODE.fullmatch(value):
            return None
        return Topic.ACCESS if _CHAT_NAME.fullmatch(value) else Topic.ACCOUNT
    if _PASSCODE.fullmatch(value):
        return Topic.PASSWORD
    if IDENTIFIER.fullmatch(value):
        return Topic.KEY if len(value) in (32, 40, 48, 64) else None
    is_chosen = _WORDS_AND_NUMBER.fullmatch(value) or _DIGITS_FOR_LETTERS.fullmatch(value)
    return Topic.ACCESS if is_chosen or _is_generated(value) else None


def _is_generated(value: str) -> bool:
    if not re.fullmatch(r"[A-Za-z0-9+]{8,}|[A-Za-z0-9_-]{12,}|[A-Za-z0-9+/]{40,}=*", value):
        return False
    if value.isupper() or value.islower():
        return value.islower() and value.isalnum() and len(value) >= 16 and is_random(value)
    if re.match(r"(?:[a-z]{2,}|[A-Z]{2,})[_-]", value):
        return False  # shapes.py tells a key's prefix from an identifier's.
    return len(_CHANGE_OF_CASE.findall(value)) * 3 > len(value) or is_random(value)


def _is_explained(text: str, start: int, end: int, topic: Topic) -> bool:
    """Whether what stands around a value shows it to be an id, a name or a part of code."""
    before = text[max(start - 2 * _BEFORE, 0) : start].rpartition("\n")[2]
    value = text[start:end]
    if _IN_ANOTHER_VALUE.search(before) or _LABELLED.search(before[-24:]):
        return True
    if _SIGNED.fullmatch(value):
        return False
    if _ASSIGNED.search(before[-8:]):
        return True
    is_placed = bool(_PLACED.search(before[-12:]))
    is_last = bool(_ENDS_CLAUSE.match(text, end))
    if _WORDS_AND_NUMBER.fullmatch(value):  # Users, hosts and products are named so too.
        if topic is Topic.PASSWORD and (is_last or not value.islower()):
            return is_placed
        is_offered = _HANDED_OVER.search(before) and not (topic is Topic.KEY and value.islower())
        return is_placed or not is_offered
    if _DIGITS_FOR_LETTERS.fullmatch(value) and not IDENTIFIER.fullmatch(value):
        return False
    previous = re.search(r"([a-z]+) [\"'`]?$", before[-24:])
    if previous and previous[1] in words.ABOUT_A_SECRET:
        return True
    if IDENTIFIER.fullmatch(value):  # Most are no secret, so any word before one may label it.
        if previous and not (_HANDED_OVER.search(before) or _GIVES.fullmatch(previous[1])):
            return True
        if _NUMBER_OR_COMMIT.fullmatch(value) and not is_last:
            return True
    return is_placed or bool(_SPEAKS_OF_DATA.search(before[-_BEFORE:] + text[end : end + 20]))
