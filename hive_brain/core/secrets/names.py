"""Judges a name: whether it names a credential, and what its value must then look like."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from hive_brain.core.secrets import words
from hive_brain.core.secrets.values import IDENTIFIER, Looks, looks


@dataclass(frozen=True, eq=False)
class Name:
    """A kind of name for a credential, and what its value must look like."""

    kind: str
    # The least that a value must look like when it is assigned to the name, when a sentence says
    # that it is the name's, and when it only stands beside it.
    assigned: Looks = Looks.RANDOM
    stated: Looks = Looks.RANDOM
    beside: Looks = Looks.RANDOM
    shortest: int = 4
    may_be_key_id: bool = False

    def holds(self, value: str, least: Looks) -> bool:
        """Whether this is a credential's value, where it must look at `least` so."""
        if self is PIN:  # With letters, it is a chip's pin, a map's or a version's.
            return least < Looks.RANDOM and bool(re.fullmatch(r"(?!20[1-4]\d$)\d{4,12}", value))
        if self.may_be_key_id and re.fullmatch(
            "(?:[0-9A-F]{8}|[0-9A-F]{16}|[0-9A-F]{40})!?", value
        ):
            return False  # The id of an OpenPGP key.
        if len(value) < self.shortest or looks(value) < least:
            return False
        if self.kind != "Password" and least > Looks.CHOSEN and re.fullmatch("[0-9A-F]{40}", value):
            return False  # The fingerprint of an OpenPGP key.
        if self not in (KEY, MEMORY_KEY):
            return self.kind == "Password" or len(value) >= 12 or not value.isdigit()
        # A mere "key" is as often a cache's or a record's.
        if IDENTIFIER.fullmatch(value):
            return self is KEY and len(value) in (32, 40, 48, 64)
        return not re.search(r"[:/][a-z]+[:/]|^[a-z]+[:/_-][0-9a-f-]+$", value)


PASSWORD = Name("Password", Looks.PLAIN, Looks.PHRASE, Looks.CHOSEN)
UNSURE_PASSWORD = Name("Password", Looks.CHOSEN, Looks.CHOSEN)
PIN = Name("PIN", Looks.CHOSEN)
LOGIN = Name("Password")
SECRET_SETTING = Name("Assigned Secret", Looks.PLAIN, Looks.CHOSEN, shortest=8)
SECRET = Name("Assigned Secret", Looks.CHOSEN, Looks.CHOSEN, shortest=8)
KEY_SETTING = Name("API Key", shortest=16)
KEY = Name("Key", shortest=20)
# The property `key` may hold any identifier.
MEMORY_KEY = Name("Key", shortest=20)

_WORD_BREAK = re.compile(r"[\s_.-]+|(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]|\d)")
_OPENPGP_KEY = re.compile(r"\b(?:sign|(?:list|export|delete) secret) (?:sub)?key")
_TELLING = re.compile(
    rf"(?P<password>{words.PASSWORD})(?:e?s|u|ul|si|et|n|ni|t|niz)?\b"
    r"|(?P<short>\b(?:db|pg|ssh|ftp|smtp|root|admin|require|store|key|user|bind)?"
    rf"(?:{words.SHORT_PASSWORD})|masterauth)\b|(?P<login>\b(?:{words.LOGIN}))\b"
    rf"|(?P<secret>{words.SECRET}|\b(?:{words.SHORT_SECRET}))\b|(?P<key>{words.KEY})(?P<keys>s)?\b"
)


@lru_cache(4096)
def read_name(name: str, qualifier: str) -> Name | None:
    """What an identifier names, by its last telling word and the words around that.

    `qualifier` is the word before it, which counts if the identifier is a single word.
    """
    spaced = " ".join(filter(None, _WORD_BREAK.split(name))).lower()
    if not (matches := list(_TELLING.finditer(spaced))):
        return None
    telling = matches[-1]
    before, after = spaced[: telling.start()].split(), spaced[telling.end() :].split()
    previous = before[-1] if before else qualifier
    if not words.ABOUT_A_SECRET.isdisjoint(after) or previous in ("1", "min", "max"):
        return None
    is_setting = bool(before) and name.isupper()
    if telling["password"]:
        return UNSURE_PASSWORD if after and not name.isupper() else PASSWORD
    if after and re.search(r"\.\w+$", name):
        return None  # An attribute of it: token.content.
    if telling["login"]:
        return None if after else LOGIN
    if telling[0] == "pin":
        return None if after or previous in words.NOT_A_PIN else PIN
    if telling["short"]:
        if previous in words.NOT_A_PASSWORD:
            return None
        is_sure = is_setting or "_" in name or telling[0] not in ("pass", "clave", "parola")
        return PASSWORD if is_sure and not after else UNSURE_PASSWORD
    if telling["key"] and previous in ("wifi", "wpa", "wpa2", "wlan"):
        return UNSURE_PASSWORD
    if before[-2:] == ["public", "key"]:
        return None
    if previous in words.NOT_SECRET and not (is_setting and previous in ("s3", "redis", "hash")):
        return None
    if telling["key"] and previous not in words.SECRET_KEYS:
        is_in_word = spaced[: telling.start()][-1:].isalpha() and telling["key"] == "key"
        return None if is_in_word or telling["keys"] else KEY_SETTING if is_setting else KEY
    if telling["secret"] in words.SHORT_SECRET.split("|"):
        return (SECRET if telling[0] == "auth" else KEY_SETTING) if is_setting else KEY
    secret = SECRET_SETTING if is_setting and not after else SECRET
    return (
        replace(secret, may_be_key_id=True)
        if _OPENPGP_KEY.search(spaced) or previous == "signing"
        else secret
    )
