"""Kinds of field that the requests and settings of several areas share."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

FilePath = Annotated[str, Meta(max_length=4096, pattern=r"^[^\x00]*$")]
AbsolutePath = Annotated[str, Meta(max_length=4096, pattern=r"^/[^\x00]*$")]
Choices = Annotated[tuple[str, ...], Meta(max_length=100)]
Address = Annotated[str, Meta(pattern=r"^https?://")]

Line = Annotated[str, Meta(max_length=500)]
Lines = Annotated[tuple[Line, ...], Meta(max_length=100)]
Via = Literal["api", "vault"]


class NoFields(Struct, forbid_unknown_fields=True):
    pass


class Edit(Struct, frozen=True, forbid_unknown_fields=True):
    """One change to one file. `old` is empty when the whole file is written."""

    path: FilePath
    old: str = ""
    new: str = ""
