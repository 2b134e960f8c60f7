"""Finds credentials in text and masks them, with detect-secrets' rules."""

import re
from collections.abc import Iterator
from functools import cache

MASK = "[secret]"

# An IP address is no credential, and the Artifactory rule flags ordinary words.
_UNUSED_DETECTORS = ("IPPublicDetector", "ArtifactoryDetector", "PrivateKeyDetector")
# detect-secrets works line by line, so it finds a key's first line but not the key.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]+-----|\Z)"
)
# Its keyword rule has no `token`, and wants quotes that a shell line does not have.
_ASSIGNED = re.compile(
    r"""(?:token|secret|passw(?:or)?d|api[_-]?key|access[_-]?key)["']?\s{0,3}[:=]\s{0,3}["']?
        (?P<secret>(?=[\w+/=.~-]{0,200}\d)(?=[\w+/=.~-]{0,200}[a-z])[\w+/=.~-]{12,})""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_REST_OF_TOKEN = re.compile(r"[\w+/=-]*", re.ASCII)


def mask_new_lines(text: str, before: str) -> tuple[str, list[str]]:
    """`text` with credentials masked, and their kinds. Lines that `before` had stay as is."""
    kept = set(before.splitlines())
    kinds: dict[str, None] = {}
    pieces = []
    position = 0
    for start, end, kind in sorted(_find(text)):
        line_end = text.find("\n", end)
        lines = text[text.rfind("\n", 0, start) + 1 : line_end if line_end >= 0 else None]
        if end > position and not kept.issuperset(lines.splitlines()):
            pieces += [text[position:start], MASK] if start >= position else []
            position = end
            kinds[kind] = None
    return "".join(pieces) + text[position:], list(kinds)


def _find(text: str) -> Iterator[tuple[int, int, str]]:
    for match in _PRIVATE_KEY.finditer(text):
        yield *match.span(), "Private Key"
    for match in _ASSIGNED.finditer(text):
        yield *match.span("secret"), "Assigned Secret"
    for kind, pattern in _library_rules():
        for match in pattern.finditer(text):
            # Some rules match only a token's first characters.
            rest = _REST_OF_TOKEN.match(text, match.end())
            yield match.start(), rest.end() if rest else match.end(), kind


@cache
def _library_rules() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
    return [
        (kind, pattern)
        for kind, detector in detectors.items()
        if detector.__name__ not in _UNUSED_DETECTORS
        for pattern in getattr(detector, "denylist", ())
    ]
