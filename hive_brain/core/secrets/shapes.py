"""Finds keys by their shape alone: detect-secrets' rules, and the form that newer keys share."""

import re
from collections.abc import Iterator
from functools import cache

from hive_brain.core.secrets.values import (
    IDENTIFIER,
    LONGEST_VALUE,
    UUID,
    Found,
    is_placeholder,
    is_random,
    lines_around,
)

# An IP address is no credential and Artifactory's rule flags ordinary words. The others go by a
# name or a place, which named.py and syntax.py judge with more care.
_UNUSED_DETECTORS = re.compile(
    "IPPublic|Artifactory|PrivateKey|BasicAuth|Cloudant|Ibm|Softlayer|Npm"
)
_REST_OF_KEY = re.compile(rf"(?:[\w+/=~-]|\.(?=[\w-]{{7}})){{0,{LONGEST_VALUE}}}", re.ASCII)
# Most providers now give a short prefix and a random body: gsk_…, sk-or-v1-…, dp.pt.…
_ANY_KEY = re.compile(
    r"(?<![\w.+/%\\~$-])(?P<prefix>(?:(?:[a-z][a-z0-9]{0,9}[_.-]|[A-Z][A-Z0-9]{1,6}[_-])"
    r"(?:(?:[a-z]{1,10}\d{0,2}|\d{1,13}|[A-Z][A-Z0-9]{1,11})[_.-]){0,4})?)"
    rf"(?P<body>[\w+-]{{16,{LONGEST_VALUE}}})",
    re.ASCII,
)
# Common prefixes that no mark sets off from the body.
_GLUED = re.compile(
    r"(?<![\w+/-])(?:AIza|AT[AC]TT|ATBB|LTAI|ABSK|dapi|1//0|eyJrIjoi|[\w.~]{3}\dQ~"
    r"|pat\w{14}\.|\w{14}\.atlasv1\.)"
    r"[\w.~+/-]{16}",
    re.ASCII,
)
_KEY_PREFIX = re.compile(
    r"(?i)(?:^|[_.-])(?:[sra]k|xapp|glpat|api|pat|tok|tkn|token|o?auth|\w*key\w*|\w*sec|secret)[_.-]"
    r"|[_-](?:live|test|v\d)[_-]"
)
_MADE_UP_PREFIX = re.compile(
    r"(?i)[a-z]*?[^aeiouy\W\d_]{3}|x[a-z]{3}|[a-z]{2,3}-|\w{3,4}_$|[a-z]+\d[_-]"
)
# What stands before an identifier or a digest, as its name or as its prefix.
_ID = (
    r"\w*id|ids|sha\d*|md5|h1|blake\w*|hash|digest|checksum|integrity|etag|commit|fingerprint|nonce"
    r"|cursor|public|pub|publishable|cache|build|trace|span|idempotency|verification"
)
_NAMES_AN_ID = re.compile(rf"(?i)(?:^|[\W_])(?:{_ID})(?:[ _-]?(?:key|token))?(?: is)?[\W_]{{1,4}}$")
_ID_PREFIX = re.compile(
    rf"(?i)(?<![a-z])(?:{_ID}|pk|tmp|temp|img|image|src|pkg|msg|req|res|resp|request|toolu|srvtoolu"
    r"|call|chatcmpl|cmpl|asst|thread|run|file|batch|msgbatch|org|user|usr|acct|cus|sub|price|prod"
    r"|plan|pi|pm|ch|in|si|cs|evt|txn|tx|seti|ses|session|job|task|doc|dpl|prj|proj|team|ws|wrkspc"
    r"|wf|rs|vs|mrk|ft|ftjob|phc|ssh|order|item|event|app|node|branch|main|dev|web|git|rev|tag|ci"
    r"|pr|ui|db|rc|log|fix|data|blob|dump)[_.-]"
)
# Public keys, content addresses, mangled names, wallets and Google's documents.
_PUBLIC = re.compile(r"AAAA|MI[GI]|Qm|_Z|\d|(?i:abcdefghijklmnop)")
_SPEAKS_OF_DATA = re.compile(
    rf"(?i)\b(?:{_ID}|address|wallet|base64\w*|encoded|signature|verif\w+|page\w*|folder|doc\w*)\b"
    r"|[a-z](?-i:I[dD])\b|_(?:id|hash)\b|(?:page|next|continuation|sync)_?token"
)
_SECRET_SEGMENT = re.compile(
    r"(?i)(?:/(?:secrets?|tokens?|keys?|api-?keys?|reset(?:-password)?|magic(?:-link)?|invite)/"
    r"|(?://hooks?\.[^\s/]+|/\w*hooks?\w{0,2})/(?:[\w@-]+/){0,4})$"
)
_SEGMENT = re.compile(rf"[\w-]{{16,{LONGEST_VALUE}}}(?![\w-]|\.\w)", re.ASCII)
_BEFORE = 200


def keys_by_shape(text: str, runs: list[tuple[int, int]]) -> Iterator[Found]:
    """Find the keys among `runs`, the long stretches of mixed letters and digits."""
    suspects = []
    for start, end in runs:
        before = text[max(start - _BEFORE, 0) : start]
        is_user = before.endswith("https://") and text.startswith("@", end)
        if is_user or (before.endswith("/") and _SECRET_SEGMENT.search(before)):
            segment = _SEGMENT.match(text, start)
            if segment and is_random(segment[0]) and not is_placeholder(segment[0]):
                yield *segment.span(), "Key in an Address"
        if not IDENTIFIER.fullmatch(text, start, end):
            suspects.append((start, min(end, start + LONGEST_VALUE)))
    for start, end in lines_around(text, suspects):
        for kind, rule in _rules():
            position = start
            while match := rule.search(text, position, end):
                first, position = match.span()
                if _is_key(match):
                    # Some rules match only a key's first characters.
                    position = (_REST_OF_KEY.match(text, position) or match).end()
                    if not is_placeholder(text[first:position]):
                        yield first, position, kind


def _is_key(match: re.Match[str]) -> bool:
    text, start = match.string, match.start()
    if match.re is _ANY_KEY:
        before, after = text[max(start - _BEFORE, 0) : start], text[match.end() : match.end() + 7]
        return _has_form_of_key(match["prefix"], match["body"], before.rpartition("\n")[2], after)
    is_in_word = text[start - 1 : start].isalnum() and text[start - 3 : start] != "bot"
    return not is_in_word and not re.search(r"""[\s"']""", match[0])


def _has_form_of_key(prefix: str, body: str, before: str, after: str) -> bool:
    if re.match(r"\.[a-z]\w{0,3}\b|[(@]", after) or not is_random(body):
        return False  # A file, a function, an email address, words.
    if _NAMES_AN_ID.search(before[-24:]) or _ID_PREFIX.match(prefix):
        return False
    longest = max(re.split("[_+-]", body), key=len)
    is_mixed_case = not (body.islower() or body.isupper())
    if _KEY_PREFIX.search(prefix):
        return is_mixed_case or len(longest) >= 12
    if re.search(r"://\S*$", before) or re.search(UUID, prefix + body):
        return False
    if not prefix:
        is_data = after.startswith(("=", "/")) or "+" in body or _PUBLIC.match(body)
        is_explained = is_data or _SPEAKS_OF_DATA.search(before) or not before.strip(" \t>\"'")
        return is_mixed_case and len(body) >= 32 and len(longest) >= 20 and not is_explained
    if _ID_PREFIX.search(re.sub("[_-](?:dev|prod)", "", prefix)):
        return False
    if is_mixed_case:
        return len(body) >= 20 and len(longest) >= 12 and is_random(longest)
    if not IDENTIFIER.fullmatch(longest):
        return len(longest) >= (27 if prefix.isupper() else 30)
    is_no_digest = len(longest) not in (32, 40, 64)
    return len(longest) >= 32 and (is_no_digest or bool(_MADE_UP_PREFIX.match(prefix)))


@cache
def _rules() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
    theirs = [
        (kind, rule)
        for kind, detector in detectors.items()
        if not _UNUSED_DETECTORS.match(detector.__name__)
        for rule in getattr(detector, "denylist", ())
    ]
    return [*theirs, ("API Key", _GLUED), ("API Key", _ANY_KEY)]
