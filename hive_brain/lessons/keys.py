"""A person's Ed25519 key. It is kept encrypted, so that only they can sign."""

import base64
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from hive_brain.core.atomic import create_file
from hive_brain.core.errors import HiveError, UsageError

SHORTEST_PASSPHRASE = 8
_FILE = "signing-key"
# A guess at the passphrase costs about a quarter of a second.
_KDF_ROUNDS = 32


class Signer:
    """An unlocked key."""

    def __init__(self, key: Ed25519PrivateKey) -> None:
        self._key = key
        self.public_key = _spelled(key.public_key())

    def sign(self, message: bytes) -> str:
        return base64.b64encode(self._key.sign(message)).decode()


def has_key(home: str) -> bool:
    return Path(home, _FILE).exists()


def create_key(home: str, passphrase: str) -> Signer:
    """Make and store a person's key, in OpenSSH's format.

    One key serves all of their vaults, and it is never replaced.
    """
    if len(passphrase) < SHORTEST_PASSPHRASE:
        raise HiveError(f"that passphrase is too short: use {SHORTEST_PASSPHRASE} characters")
    key, openssh = Ed25519PrivateKey.generate(), serialization.PrivateFormat.OpenSSH
    encryption = openssh.encryption_builder().kdf_rounds(_KDF_ROUNDS).build(passphrase.encode())
    data = key.private_bytes(serialization.Encoding.PEM, openssh, encryption)
    create_file(Path(home, _FILE), data, mode=0o600)
    return Signer(key)


def unlock_key(home: str, passphrase: str) -> Signer:
    """Decrypt the person's key. Raises HiveError if there is none or the passphrase is wrong."""
    return _unlock(locked_key(home), passphrase, str(Path(home, _FILE)))


def locked_key(home: str) -> bytes:
    """The key as it is kept, encrypted."""
    try:
        return Path(home, _FILE).read_bytes()
    except FileNotFoundError as error:
        raise HiveError("you have no signing key: run `hive-brain team init`") from error


def import_key(home: str, locked: bytes, passphrase: str, public_key: str) -> Signer:
    """Keep the key from the person's other machine. That their passphrase opens it is the proof
    that it is theirs, so one that needs none is refused."""
    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        serialization.load_ssh_private_key(locked, None)
        raise HiveError("that key has no passphrase, so it is not one that you made: export again")
    signer = _unlock(locked, passphrase, "the exported key")
    if signer.public_key != public_key:
        raise HiveError("that key did not sign the list of owners beside it: export again")
    create_file(Path(home, _FILE), locked, mode=0o600)
    return signer


def read_public_key(text: str) -> str:
    """A pasted public key in its one spelling, without the comment that may follow it."""
    try:
        return _spelled(_load(text.strip()))
    except ValueError as error:
        raise UsageError("that is no ssh-ed25519 key: `hive-brain team list` prints one") from error


@lru_cache(maxsize=20_000)
def is_signed(public_key: str, message: bytes, signature: str) -> bool:
    """Whether the signature of this message was made with this key."""
    try:
        _load(public_key).verify(base64.b64decode(signature), message)
    except (InvalidSignature, ValueError):
        return False
    return True


def _unlock(locked: bytes, passphrase: str, name: str) -> Signer:
    try:
        key = serialization.load_ssh_private_key(locked, passphrase.encode())
    except (ValueError, TypeError) as error:
        raise HiveError("that passphrase does not open your key, so nothing was signed") from error
    if not isinstance(key, Ed25519PrivateKey):
        raise HiveError(f"{name} is not an Ed25519 key: move it away")
    return Signer(key)


@lru_cache(maxsize=256)
def _load(public_key: str) -> Ed25519PublicKey:
    try:
        key = serialization.load_ssh_public_key(public_key.encode())
    except UnsupportedAlgorithm as error:
        raise ValueError(error) from error
    if not isinstance(key, Ed25519PublicKey):
        raise ValueError("not an Ed25519 key")
    return key


def _spelled(key: Ed25519PublicKey) -> str:
    spelling = (serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    return key.public_bytes(*spelling).decode()
