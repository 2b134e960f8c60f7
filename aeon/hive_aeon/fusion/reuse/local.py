"""Searches folders, the vault and private indexes on this machine, and finds a file's licence."""

import re
from collections.abc import Mapping
from itertools import islice, pairwise
from pathlib import Path

import msgspec
from msgspec import Struct

from hive_aeon.fusion.reuse.finding import (
    Finding,
    FindingOrigin,
    SavedSearches,
    Searched,
    SearchResult,
    worthwhile,
)
from hive_aeon.lookup.files import stamp_of, text_of
from hive_aeon.lookup.matching import Terms, term_set
from hive_brain.hive import Hive
from hive_brain.index.entry import key_of
from hive_brain.notes.sentences import split_to_fit
from hive_brain.projects.files import files_under
from hive_brain.recall.operations import recall
from hive_brain.recall.requests import RecallRequest

MAX_FILES = 20_000
# Larger files are data or generated, and mention everything.
_MAX_FILE_BYTES = 200_000
_STRETCH_CHARACTERS = 600
_NOTES_CONSIDERED = 20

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


class _Seen(Struct, array_like=True):
    """A file when it was read, and which of the task's terms it held."""

    stamp: tuple[int, int]
    terms: Terms


class _Entry(Struct):
    """An item of a private index."""

    path: str
    description: str = ""
    license: str | None = None
    tags: list[str] = []


def search_folder(
    origin: FindingOrigin,
    root: Path,
    wanted: Mapping[str, str],
    saved: SavedSearches,
    taken: set[str],
) -> SearchResult:
    """Search a folder. Reads only new or changed files, and none at or below `taken`."""
    searched = Searched(origin, str(root))
    if not root.exists():
        searched.problem = "it does not exist; correct [sources] in config.toml"
    before = saved.load(str(root), dict[str, _Seen]) or {}
    below = tuple(f"{path}/" for path in taken)
    files = (file for file in files_under(root) if not f"{file}/".startswith(below))
    seen: dict[str, _Seen] = {}
    for file in islice(files, MAX_FILES):
        stamp = stamp_of(file)
        if (known := before.get(str(file))) and known.stamp == stamp:
            searched.skipped += 1
        else:
            searched.read += 1
            name = file.name if file == root else str(file.relative_to(root))
            text = text_of(file) if stamp[1] <= _MAX_FILE_BYTES else ""
            known = _Seen(stamp, Terms(term_set(name).intersection(wanted), _held(text, wanted)))
        seen[str(file)] = known
    if next(files, None):
        searched.problem = (
            f"only its first {MAX_FILES:,} files were searched; name a smaller folder"
        )
    saved.save(str(root), seen)
    paths, found = list(seen), worthwhile(wanted, [known.terms for known in seen.values()])
    searched.rejected = len(seen) - len(found)
    return SearchResult(
        searched, [Finding(origin, paths[at], reason, None) for at, reason in found]
    )


def search_vault(hive: Hive, task: str, wanted: Mapping[str, str]) -> SearchResult:
    hits = recall(hive, RecallRequest(q=task, scope="full-vault", limit=_NOTES_CONSIDERED)).hits
    notes = [stored.note for stored in hive.catalog.notes(key_of(hit.path) for hit in hits)]
    texts = (" ".join(passage.plain for passage in note.passages) for note in notes)
    things = [
        Terms(term_set(n.title), _held(text, wanted)) for n, text in zip(notes, texts, strict=True)
    ]
    findings = [
        Finding("vault", notes[at].path, reason, notes[at].first("license"))
        for at, reason in worthwhile(wanted, things)
    ]
    searched = Searched("vault", hive.dirs.vault, len(notes), 0, len(notes) - len(findings))
    return SearchResult(searched, findings)


def search_index(file: Path, wanted: Mapping[str, str]) -> SearchResult:
    """Search a private index, which is a JSON list or JSON lines."""
    try:
        if not (text := text_of(file).strip()):
            raise msgspec.DecodeError("it is missing or empty")
        if text.startswith("["):
            entries = msgspec.json.decode(text, type=list[_Entry])
        else:
            entries = msgspec.json.Decoder(_Entry).decode_lines(text)
    except (msgspec.DecodeError, RecursionError) as error:
        problem = f'{error}; write lines of {{"path": …, "description": …, "license": …}}'
        return SearchResult(Searched("index", str(file), problem=problem), [])
    things = [
        Terms(term_set(" ".join([e.path, *e.tags])), term_set(e.description)) for e in entries
    ]
    findings = [
        Finding("index", entries[at].path, reason, entries[at].license)
        for at, reason in worthwhile(wanted, things)
    ]
    searched = Searched("index", str(file), len(entries), 0, len(entries) - len(findings))
    return SearchResult(searched, findings)


def licence_of(file: Path) -> str | None:
    """A file's licence: by its own SPDX line, or else by the nearest folder that names one."""
    if stated := _SPDX_LINE.search(text_of(file)[:_OPENING_CHARACTERS]):
        return stated[1]
    for folder in file.parents:
        if licence := _of_folder(folder):
            return licence
        if (folder / ".git").exists():  # What lies around a repository does not cover it.
            break
    return None


def _held(text: str, wanted: Mapping[str, str]) -> frozenset[str]:
    """The most of the task's terms that stand close together: a long file has them all."""
    stretches = (text[start:end] for start, end in split_to_fit(text, _STRETCH_CHARACTERS))
    held = [term_set(stretch).intersection(wanted) for stretch in stretches]
    return max([frozenset[str](), *held, *(a | b for a, b in pairwise(held))], key=len)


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
