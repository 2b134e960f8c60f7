"""Reads a value out of a text, and judges how much it looks like a credential."""

import re
from collections.abc import Iterator
from enum import IntEnum

from hive_brain.core.secrets.words import FOREIGN_PASSWORD, ORDINARY


class Looks(IntEnum):
    """How much a value looks like a credential. The more, the less its context has to say so."""

    HARMLESS = 0
    # swordfish, 483920
    PLAIN = 1
    # correcthorsebatterystaple, purple-monkey-dishwasher, summer-2026
    PHRASE = 2
    # hunter2, Tr0ub4dor&3
    CHOSEN = 3
    RANDOM = 4


# Where a credential is: its start, its end and its kind.
Found = tuple[int, int, str]

UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
IDENTIFIER = re.compile(rf"{UUID}|[0-9a-fA-F]+|[0-7][0-9A-HJKMNP-TV-Z]{{25}}")
LONGEST_VALUE = 4000
_JUDGED_CHARACTERS = 160
_STRETCH = 200

_PLACEHOLDERS = {
    "masked": r"(?i:redacted|x{4})|\*\*\*|•••|\.\.\.|^…|[^A-Za-z0-9]…$",
    "template": r"""\$\{|\{\{|^#\{|\{[a-z_][\w.\[\]'"]*\}|^<[^>]*>|^<\w+$|^__\w+__$|^@\w+@$""",
    "format": r"^%[\w:()]+%$|^%\(?\w*\)?s$|%[sd]\W+%[sd]",
    "HTML": r"&(?:#x?\w{2,4}|quot|lt|gt);|<(?:span|a|code)$|^[A-Z]<.*>$",
    "variable": r"\$\([a-z]|^\$\w+\{|^\$(?:[A-Z_][A-Z0-9_]*|\d)(?![\w!#@*])",
    "lowercase variable": r"^\$[a-z_]+(?:[A-Z][a-z_]{2,})*\d?(?:$|[.:\[/-]\D*$)",
    "YAML tag or anchor": r"^[&*!:@][a-z_-]+(?:[A-Z][a-z]{2,})*$|^!(?:Ref|Sub|GetAtt)$",
    "instruction": r"(?i:(?<![a-z])your|(?:change|replace)[_-]?(?:me|this|it)|[_-]here$)",
    "example": r"(?i:placeholder|(?<![a-z])(?:example|dummy|fake|sample)(?![a-z])|^test[_-])",
    "counting": r"(?i:^(?:abc|foo|xyz)?123(?:456?)?(?:abc)?$)",
}
_PLACEHOLDER = re.compile("|".join(_PLACEHOLDERS.values()))
_ALGORITHM = (
    r"(?:sha|md|aes|rsa|[erhp]s|ed|x|p|crc|utf|base|blake|argon|pbkdf|bcrypt|scrypt|yescrypt|hmac"
    r"|scram|x?chacha|poly|ecdsa|secp|nistp|curve|tlsv?|ssh|pkcs|fido|oauth|wpa|ntlmv|rfc|iso|ssha"
    r"|gcm|cbc|ctr|des|uuidv?|u?int|ipv|fips|cve)"
)
_EXTENSION = (
    r"pem|key|pub|crt|p8|p12|pfx|jks|json|ya?ml|toml|txt|md|env|ini|conf|cfg|gpg|age|kdbx|sh|py|go"
    r"|[jt]sx?|rs|rb|java|html|css|xml|csv|pdf|png|jpe?g|gif|svg|zip|gz|db|sql|log|enc"
)
_OTHER_THINGS = {
    "path": r"(?:~|\.\.?|\$\w+|/[A-Za-z][a-z_.-]+\d?|[/#])/.*|[A-Za-z]:\\.*|/[a-z.]+",
    "relative path": r"\.?[A-Za-z][a-z_.-]+\d?"
    r"(?>/(?:[A-Z]?[a-z_.-]*+\d*+(?:[_.-][\w.-]*+)?|[A-Z_]++\d?)(?=/|$))+",
    "file": rf"[\w./ -]*\.(?:{_EXTENSION})(?::\d+)*|\.[a-z][\w.-]*",
    "address": r"[a-z][\w+.-]*://.*|@[A-Z][\w.]+\(.*",
    "reference": r"(?:arn|urn|vault|env|file|ssm|op|keyring|sha\d+|SHA256|ref):\S.*",
    "email or handle": r"[\w.+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}|@[a-z][\w/-]*",
    "host": r"[a-z][a-z0-9_-]+(?:\.[a-z0-9_-]+)*\.[a-z]{2,}(?::\d+)?(?:/.*)?|localhost:\d+",
    "date": r"\d{4}-\d\d(?:-\d\d)?(?:T[\d:.+Z-]+)?|Q\d.{0,5}",
    "time or short date": r"\d\d?(?:[:/.-]\d\d?)+(?:\d\d)?(?:[ap]m)?|(?:\d\d?[dhms])+",
    "version": r"[v^~>=]*\d+(?:\.[\dx]+)+(?:[-+:/]?\w{1,12}){0,2}|v\d+\w{0,6}",
    "amount": r"[~<>$€]?\d{1,4}(?:[.,-]\d+)*\+?(?:%|-?[a-z]{1,2}|(?:-[a-z]{3,})+"
    r"|-?(?:[KMG]i?B?|min|sec|bit|char|byte|day|hour)s?)|\d+[a-zA-Z]{1,6}/[a-z]+",
    "algorithm": rf"(?i:(?:{_ALGORITHM}(?:\d{{1,5}}(?:id|url|[a-z]\d?)?)?(?![a-z\d])[-_/+:]?"
    r"|with)++(?:[-_/+:]?(?:\d{1,4}(?!\d)|[a-z]+(?![a-z]))){0,3}+)|[23]FA\S*",
    "ticket or colour": r"[A-Z]{2,8}-\d{1,5}|\(?#[0-9a-fA-F]{1,8}\)?",
    "pod": r"[a-z][a-z-]+-[0-9a-f]{8,10}-[a-z0-9]{5}",
    "shortcut": r"(?i:(?:ctrl|cmd|alt|shift|mod|meta)[+-].*)",
    "public key, its id or a wallet": r"AAAA[BCE]\S{30,}|0x(?:[0-9a-fA-F]{1,16}|\w{40})",
    "attribute": r"(?![^_]*\d\d$)[&*@]?[A-Za-z_]+(?:\d{1,5}[A-Za-z_]*)?"
    r"(?:(?:\??\.|::|->)(?:[A-Za-z_]++(?:\d{1,5}[A-Za-z_]*)?|\d{1,3}))+!?",
    "generic type": r"[A-Za-z][a-z]{2}\w*<[A-Za-z]{3}.*",
    "regular expression": r"\^.*[\]}$]|.*(?:a-z|A-Z|0-9\]|\(\?[:=!P]|\\[swd][*+]).*",
    "password manager": r"(?i:1password|keepass\w{0,2})",
    "translated label": rf"(?i:{FOREIGN_PASSWORD})",
    "constant": r"[A-Z][A-Z0-9]*(?:_[A-Z]+\d?)+",
    "flag or field": r"-[a-z-]+|--[\w-]+|[a-z_]{3,}=[^=].*|\*[a-z]+\*",
}
_SOMETHING_ELSE = re.compile("|".join(_OTHER_THINGS.values()))
_NAMES_A_SECRET = re.compile(r"(?i)pass|pwd|secret|token|key|cred|hash")
# The digits that belong to a name: Ed25519PrivateKey, b64encode, V1Secret.
_NUMBERED_TERM = re.compile(
    rf"(?i:{_ALGORITHM}|b|dsa)(?:25519|1305|256|384|448|512|128|64|44|32|16|13|[12578])(?!\d)"
    r"|[Vv]\d(?=[A-Z_]|\b)"
)
_CODE_NAME = re.compile(r"\d+|[A-Z_]+|(?:[A-Z]{0,5}[a-z_]++)+(?:[A-Z]{0,4}|\d)")
_SLUG = re.compile(
    r"(?:(?:[a-z]++\d{0,5}|\d{1,4}[a-z]{0,2})(?:[-_/.](?!$)|$)){2,}"
    r"|[A-Za-z]+(?:\.[A-Za-z]+)+\.?\d+"
)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# What can be pronounced.
_WORD = re.compile(
    r"(?i)(?!.*[^aeiouy]{5}|.*q[^u]|.*j[^aeious]|.*[vwz][^aeiouyhlnrsz]\B|[^aeiouys][^aeiouyhlrw])"
    r"(?=.*[aeiouy])(?:[a-z]{4,}|.[aeiouy].|[aeiou]..)"
)
_INFLECTED = re.compile(
    r"[a-z]{2,}(?:ed|ing|ly|[ai]ble|[ts]ion|ment|less|ive|ous|ic|ness|ity"
    r"|ful|[ai]nce|ence|ical|ional|[ao]ry)s?"
)
_NO_SPACES_BETWEEN_WORDS = r"\u0e00-\u0e7f\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
_QUOTES = dict(zip("\"'`“‘«„「", "\"'`”’»“」", strict=True))
_OPENING = re.compile(
    r"(?:\*\*|==|__|\[(?!\[))?(?:[bfruN]?(?=[\"'])|<code>)?"
    r"(?P<quotes>(?:\\?[\"'`“‘«„「]){0,3})(?:(?<=«) )?"
)
_AFTER_A_STRING = re.compile(r"\s|$|[)\]},;](?!\w)|\)?\.\w+\(")
# It ends at a space, at a closing quote or tag, or where the next field begins.
_BARE = re.compile(
    rf"""(?:[^\s|;,&"'`\\<\]{_NO_SPACES_BETWEEN_WORDS}]++|\|(?=\w)"""
    r"""|(?![;,&][\w"'-]{1,40}[=:]|["'`](?![A-Za-z0-9])|\\[n"]|\\\s|</|<br|\]\(|,["'\[{])"""
    r"""[;,&"'`\\<\]]){1,40}+"""
)


def read_value(text: str, position: int) -> tuple[int, int, bool]:
    """Where the value at a position starts and ends, and whether it is in quotes."""
    opening = _OPENING.match(text, position)
    assert opening
    start, quotes = opening.end(), opening["quotes"]
    limit = start + LONGEST_VALUE
    if quotes:
        closing = "\\" * (quotes[-2:-1] == "\\") + _QUOTES[quotes[-1]]
        inside = re.compile(rf"(?:(?!{re.escape(closing)})(?:\\.|[^\n{quotes[-1]}]))*+")
        end = (inside.match(text, start, limit) or opening).end()
        if _AFTER_A_STRING.match(text, start):  # The quote did not open one, as in "Password: ".
            return start, start, True
        if text.startswith(closing, end):
            return start, start + len(text[start:end].rstrip()), True
    bare = None if text.startswith(("{", "[", "}", ")"), start) else _BARE.match(text, start, limit)
    return start, start + len(_trimmed(bare[0], text[position:start]) if bare else ""), False


def lines_around(text: str, spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The part of its line around each span. Neighbours are joined, up to a bounded length."""
    first = last = 0
    for start, end in spans:
        earliest, latest = max(start - _STRETCH, 0), min(end + 2 * _STRETCH, len(text))
        line_end = text.find("\n", end, latest)
        start = text.rfind("\n", earliest, start) + 1 or earliest
        end = latest if line_end < 0 else line_end
        if end <= last:
            continue
        if start >= last or end - first > 10 * _STRETCH:
            if last:
                yield first, last
            first = start
        last = end
    if last:
        yield first, last


def looks(value: str) -> Looks:
    """Judge how much a value looks like a credential, from the value alone."""
    value = value[:_JUDGED_CHARACTERS]
    if len(value) < 4 or is_placeholder(value) or len(set(value)) < 3:
        return Looks.HARMLESS
    if _SOMETHING_ELSE.fullmatch(value) and not _is_base64(value):
        return Looks.HARMLESS
    if _is_code(value):
        return Looks.HARMLESS
    if " " not in value and is_random(value):
        return Looks.RANDOM
    words = re.split(r"[-_ /]", value.rstrip("!?"))
    if all(re.fullmatch(r"[^\W\d_]*(?:['’][a-z]+)?[,.:]?", word) for word in words):
        return _looks_of_words(value)
    if re.fullmatch(r"\W+|[A-Za-z]+(?:[:=|,_/-]+[A-Za-z]+)*[:=]?", value):
        return Looks.HARMLESS  # Signs, or words joined as code joins them.
    if not value.isascii() and re.fullmatch(r"[^\W\d]\d?[^\W\d]*(?:-[^\W\d]+)+", value):
        return Looks.HARMLESS  # A compound word.
    if " " in value or _SLUG.fullmatch(value):
        return Looks.HARMLESS if _is_wording(words) else Looks.PHRASE
    if "-" in value and words[-1].islower() and _INFLECTED.fullmatch(words[-1]):
        return Looks.HARMLESS  # ERC20-compatible
    return Looks.CHOSEN if len(value) >= 6 and not value.isdigit() else Looks.PLAIN


def is_placeholder(value: str) -> bool:
    """Whether it stands in for a value: $TOKEN, <password>, sk-xxxx, YOUR_KEY."""
    return bool(_PLACEHOLDER.search(value[:_JUDGED_CHARACTERS]))


def is_random(value: str) -> bool:
    """Whether it was generated: it is long, and little of it can be read as words."""
    if len(value := value[:_JUDGED_CHARACTERS]) < 12:
        return False
    if re.fullmatch(rf"{UUID}|(?=.*\d)(?=.*[a-fA-F])[0-9a-fA-F]+", value):
        return True
    chunks = [_PIECE.findall(chunk) for chunk in re.split(r"[^A-Za-z0-9]+", value)]
    pieces = [piece for chunk in chunks for piece in chunk]
    size = sum(map(len, pieces))
    in_words = sum(len(piece) for piece in pieces if _WORD.fullmatch(piece))
    changes = sum(len(chunk) - 1 for chunk in chunks if chunk)
    if changes < 3 and not any(len(piece) > 11 and piece.isalpha() for piece in pieces):
        return False
    numbers = sum(piece.isdigit() for chunk in chunks for piece in chunk[1:-1])
    is_mixed = changes * 8 >= size or not in_words or numbers > 1
    return is_mixed and in_words < size * (0.85 if numbers > 2 else 0.6)


def _is_code(value: str) -> bool:
    """Whether it is an expression made of names, or the name of something that holds a secret."""
    plain = _NUMBERED_TERM.sub("", value)
    if re.search(r"[()\[\]{}]", value):
        names = re.findall(r"\w+", plain)
        is_worded = len(value) < 10 or any(len(name) > 2 for name in names)
        has_signs = re.search(r"[#$%^@]|!(?!r)", value)
        return is_worded and not has_signs and all(map(_CODE_NAME.fullmatch, names))
    is_name = plain != value and re.fullmatch("[A-Za-z_-]+", plain)
    return bool(is_name and _NAMES_A_SECRET.search(plain)) and not is_random(plain)


def _is_base64(value: str) -> bool:
    """Whether it is random base64, which with a slash could pass for a path."""
    is_spelled_so = re.fullmatch(r"(?!AAAA)(?=.*[A-Z])[A-Za-z0-9+/]{24,}=*", value)
    return bool(is_spelled_so) and is_random(value)


def _looks_of_words(value: str) -> Looks:
    words = [word.lower() for word in _PIECE.findall(value)]
    if not value.isascii() or _is_wording(words):
        return Looks.HARMLESS
    if _NAMES_A_SECRET.search(value):
        # The name of a variable, unless it is run together as nobody names one.
        is_run_together = len(words) == 1 and len(value) > 10 and words != ["credentials"]
        return Looks.PLAIN if is_run_together or value.count("-") > 1 else Looks.HARMLESS
    if len(words) > 1 and sum(bool(_WORD.fullmatch(word)) for word in words) * 2 <= len(words):
        return Looks.CHOSEN if value.isalpha() and len(words) > 3 else Looks.PLAIN
    if value.islower() and "_" in value:
        return Looks.HARMLESS  # A variable.
    if len(words) > 2 or (len(words) == 1 and len(value) > 14):
        return Looks.PHRASE
    is_long = len(value) > 5 if value[0].islower() else len(value) > 7 and value[1:].islower()
    return Looks.PLAIN if is_long else Looks.HARMLESS


def _is_wording(words: list[str]) -> bool:
    """Whether the words say something, which a passphrase's do not."""
    telling = [
        word
        for word in (word.lower().strip(",.:") for word in words)
        if word in ORDINARY or (len(word) < 21 and _INFLECTED.fullmatch(word))
    ]
    is_participle = bool(words) and words[0].endswith("ed") and words[0].lower() in telling
    return (
        is_participle or len(telling) * 3 > len(words) or any(1 < len(word) < 4 for word in telling)
    )


def _trimmed(value: str, opening: str) -> str:
    """A value without the punctuation and the markup that follow it."""
    unopened = {b: value.count(b) - value.count(a) for a, b in ("()", "[]", "{}", "<>")}
    end = len(value)
    while end:
        last = value[end - 1]
        if unopened.get(last, 0) > 0:
            unopened[last] -= 1
        elif last not in ".,;:?\\”’»" + opening and value[end - 2 : end] != "**":
            break
        end -= 2 if value[end - 2 : end] == "**" else 1
    return value[:end]
