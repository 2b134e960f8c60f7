"""A file's licence: by its own SPDX line, or else by the nearest folder that names one."""

import re
from pathlib import Path

from hive_aeon.fusion.files import text_of

_SPDX_LINE = re.compile(r"SPDX-License-Identifier:[ \t]*([\w.+() -]*[\w+)])")
_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "composer.json")
_DECLARED = re.compile(r'^\s*"?license"?\s*[:=]\s*(?:\{\s*text\s*=\s*)?"([^"\n]{1,60})"', re.M)
_LICENCE_FILE = re.compile(r"(?i)((un)?licen[cs]e|copying)([.-].*)?")
# By how each text opens. The first that fits is taken: GNU's licences name each other.
_PHRASES = {
    "AGPL-3.0": r"^.{0,200}gnu affero general public license",
    "LGPL-3.0": r"^.{0,200}gnu lesser general public license version 3",
    "LGPL-2.1": r"^.{0,200}gnu lesser general public license version 2\.1",
    "GPL-3.0": r"^.{0,200}gnu general public license version 3",
    "GPL-2.0": r"^.{0,200}gnu general public license version 2",
    "MPL-2.0": r"mozilla public license,? version 2\.0",
    "Apache-2.0": r"apache license,? version 2\.0",
    "MIT": r"^(the )?mit licen[cs]e|permission is hereby granted, free of charge",
    "ISC": r"permission to use, copy, modify, and(/or)? distribute .* provided that",
    "BSD-3-Clause": r"redistribution and use in source and binary forms.*to endorse or promote",
    "BSD-2-Clause": r"redistribution and use in source and binary forms",
    "Unlicense": r"unencumbered software released into the public domain",
}
_OPENING_CHARACTERS = 3000


def licence_of(file: Path) -> str | None:
    if stated := _SPDX_LINE.search(text_of(file)[:_OPENING_CHARACTERS]):
        return stated[1]
    for folder in file.parents:
        if licence := _of_folder(folder):
            return licence
        if (folder / ".git").exists():  # What lies around a repository does not cover it.
            break
    return None


def _of_folder(folder: Path) -> str | None:
    for manifest in _MANIFESTS:
        if declared := _DECLARED.search(text_of(folder / manifest)):
            return declared[1]
    for file in sorted(folder.glob("[LlCcUu]*")):
        if _LICENCE_FILE.fullmatch(file.name) and file.suffix not in (".py", ".js", ".ts"):
            text = " ".join(text_of(file)[:_OPENING_CHARACTERS].lower().split())
            known = (name for name, phrase in _PHRASES.items() if re.search(phrase, text))
            return next(known, f"see {file}")
    return None
