"""Takes a purged memory out of the text that we generated. What a person wrote stays."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import yaml

from hive_brain.core.errors import WriteRefusedError
from hive_brain.hive import Hive
from hive_brain.memory.purge.skills import skill_without
from hive_brain.memory.purge.traces import OUR_ID, PURGED, Traces, words_of
from hive_brain.memory.reports import is_listed_line, is_report
from hive_brain.notes.edit_properties import Value, set_properties
from hive_brain.notes.inline import link_target
from hive_brain.notes.memory import spelling_for
from hive_brain.notes.model import (
    BOOKKEEPING_TYPE,
    JOURNAL_TYPE,
    LINK_PROPERTIES,
    MEMORY_TYPES,
    Note,
)
from hive_brain.notes.parse import parse_note
from hive_brain.vault.exclusions import PRESENCE_FOLDER
from hive_brain.vault.generated import REGION, is_unedited_skill, shared_path, with_purge_mark
from hive_brain.vault.writer import Snapshot

# We also write these into memories that a person typed.
_LINKS_THAT_WE_ADD = ("superseded_by", "conflicts_with", "compatible_with")
_LINKS_IN_OUR_NOTES = (*LINK_PROPERTIES, "winner", "loser", "memories")
_STEPS = re.compile(r"(?msi)^ *(```+|~~~+) *ya?ml\s*?\n(.*?)^ *\1")
_FILLED_IN = re.compile(r"(?s)\{\{.*?\}\}|\{%.*?%\}")
_TEXT_OF_A_STEP = re.compile(r"\{\{ *(?:steps\.\w+\.text|today|now|machine) *\}\}")
_LINK = re.compile(r"\[\[.*?\]\]|\[[^\]]*\]\([^)]*\)")
_RECALLED = re.compile(rf"- (?:{_LINK.pattern}): ")
_PACK_HEADER = re.compile(r"\[\d+\] (?=(.*?)(?:, \d{4}-\d\d-\d\d)?(?: \(.*\))?\s*\Z)")
_JSON_PATH = re.compile(r'(?<="path":")(?:[^"\\]|\\.)*')


class WriteStep(NamedTuple):
    """What a `write_note` step writes."""

    path: re.Pattern[str]
    region: str | None
    # The words that its text has of its own.
    frame: set[str]
    # Whether it fills in only what steps give as `text`, whose lines say where they are from.
    cites: bool


class Eraser:
    """Erases the memory from one note, and from that note's earlier texts."""

    def __init__(
        self,
        hive: Hive,
        traces: Traces,
        steps: list[WriteStep],
        quoting: dict[str, str],
        note: Snapshot,
    ) -> None:
        """`quoting` has the text of each note that quotes the memory, by its path."""
        self._hive, self._traces, self._all_steps, self._quoting = hive, traces, steps, quoting
        self._path, self._present = note

    def __call__(self, text: str) -> str | None:
        """The text without the memory, or None if nothing else is left of the note."""
        if self._path.startswith(f"{PRESENCE_FOLDER}/"):
            return _JSON_PATH.sub(lambda p: PURGED if self._traces.is_in(p[0]) else p[0], text)
        if is_unedited_skill(text):
            return skill_without(self._hive.catalog, self._traces, text)
        note = parse_note(self._path, text.encode())
        if note.first("metadata.fused-by"):  # Once edited, a skill is a person's.
            return text
        text = REGION.sub(self._region, text)
        if note.memory or note.first("type") in ("conflict", BOOKKEEPING_TYPE):
            return self._unlinked(note, text)
        if note.first("type") == JOURNAL_TYPE:
            return self._journal_note(text)
        if (erased := self._whole_note(text)) == text:
            return text
        is_about_it = self._traces.is_in(self._path) and (self._is_ours or not erased.strip())
        return None if is_about_it else with_purge_mark(text, erased)

    @cached_property
    def _was_created_by_a_run(self) -> bool:
        return self._hive.writer.journal.was_created_by_a_run(self._path)

    @cached_property
    def _is_ours(self) -> bool:
        """Whether workflows on this machine wrote all of it."""
        journal = self._hive.writer.journal
        return self._was_created_by_a_run and journal.is_all_ours(self._path, self._present)

    def _steps(self, region: str | None) -> list[WriteStep]:
        path = shared_path(self._path)
        return [s for s in self._all_steps if s.region == region and s.path.fullmatch(path)]

    def _region(self, region: re.Match[str]) -> str:
        kept = self._without(region["text"], self._steps(region["name"]), is_ours=True)
        return region[0].replace(region["text"], kept, 1)

    def _journal_note(self, text: str) -> str | None:
        """If a person may have written in it, only its links to the memory go."""
        traces, is_ours = (
            self._traces,
            self._hive.writer.journal.is_all_ours(self._path, self._present),
        )
        if is_ours and traces.is_in(self._path):
            return None
        lines = text.splitlines(keepends=True)
        kept = "".join(x for x in lines if not (traces.is_in(x) and (is_ours or is_listed_line(x))))
        return text if kept == text else with_purge_mark(text, kept)

    def _whole_note(self, text: str) -> str:
        if is_report(text):
            lines = text.splitlines(keepends=True)
            text = "".join(x for x in lines if not (is_listed_line(x) and self._traces.is_in(x)))
        steps = self._steps(None)
        has_only_lists = is_report(text) and "\n# Digest since " in text
        was_written = steps or self._was_created_by_a_run
        if not was_written or has_only_lists or REGION.search(text):
            return text
        return self._without(text, steps, is_ours=self._is_ours)

    def _without(self, text: str, steps: list[WriteStep], *, is_ours: bool) -> str:
        """The text without the lines that quote the memory.

        Where a person may have written too, a line goes only if it has our form and words.
        """
        traces, frame = self._traces, {word for step in steps for word in step.frame}
        known = frame | traces.words | set(MEMORY_TYPES)
        kept: list[str] = []
        is_cited, is_in_pack = traces.is_in(text), False
        item = ""  # The first line of the excerpt that a line belongs to, as `recall` lists it.
        cites = bool(steps) and all(step.cites for step in steps)
        # A path is no proof: `People/{{ inputs.name }}.md` fits the notes that a person typed too.
        is_generated = self._was_created_by_a_run or is_report(text)
        for line in text.splitlines(keepends=True):
            item = line if _RECALLED.search(line) else item if line.startswith("  ") else ""
            header = _PACK_HEADER.match(line)
            content = header[1] if header else line
            words = set(words_of(_LINK.sub("", content)))
            is_in_pack = bool(header or (is_in_pack and line.strip()))
            # One word alone, such as "ok", could come from anywhere.
            is_short_trace = len(words - frame) > (0 if is_cited or is_in_pack else 1)
            is_trace = traces.is_in(line) or (is_short_trace and traces.is_all_of(content, frame))
            is_framed = bool(words & frame - traces.words)
            has_our_form = is_in_pack or item or (not cites and (is_generated or is_framed))
            looks_ours = has_our_form and words <= known | self._words_cited(item or line)
            if not (is_trace and (is_ours or looks_ours)):
                kept.append(line)
        return "".join(kept)

    def _words_cited(self, line: str) -> set[str]:
        """The words of the other note that a line is an excerpt of, as `recall` lists it."""
        link = _LINK.search(line)
        return set(words_of(self._quoting.get(f"{link_target(link[0])}.md", "") if link else ""))

    def _unlinked(self, note: Note, text: str) -> str:
        """The text without our links to the memory, as a file's name holds its first words."""
        values: dict[str, Value] = {}
        spell = spelling_for(text)
        is_ours = not note.memory or OUR_ID.fullmatch(note.first("id") or "")
        for name in _LINKS_IN_OUR_NOTES if is_ours else _LINKS_THAT_WE_ADD:
            links = note.properties.get(name, [])
            kept = [PURGED if self._leads_to_it(link) else link for link in links]
            if kept != links:
                values[spell(name)] = kept
        with suppress(WriteRefusedError):  # It is then named as a note that still quotes it.
            return set_properties(text, values) if values else text
        return text

    def _leads_to_it(self, link: str) -> bool:
        return self._traces.is_named_in(f"[[{link_target(link)}]]")


def write_steps(workflow: str) -> Iterator[WriteStep]:
    """A workflow's `write_note` steps, which tell what it has written on other machines."""
    block = _STEPS.search(workflow)
    with suppress(yaml.YAMLError, RecursionError):
        plan = yaml.load(block[2] if block else "", yaml.BaseLoader)
        for step in plan.get("steps", ()) if isinstance(plan, dict) else ():
            match step:
                case {"write_note": {"path": str(path), "text": str(text)} as arguments}:
                    parts = _FILLED_IN.split(path)
                    # A path that is all filled in says nothing about any note.
                    if words_of("".join(parts)) != ("md",) and _FILLED_IN.search(text):
                        pattern = re.compile("[^/]*".join(map(re.escape, parts)), re.IGNORECASE)
                        frame = set(words_of(_FILLED_IN.sub(" ", text)))
                        cites = all(map(_TEXT_OF_A_STEP.fullmatch, _FILLED_IN.findall(text)))
                        yield WriteStep(pattern, arguments.get("region"), frame, cites)
