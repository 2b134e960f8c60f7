"""A file that needs a person's attention."""

from msgspec import Struct


class Problem(Struct, frozen=True, order=True):
    path: str
    reason: str
