"""Takes a purged memory out of fused skills, in the vault and where they were installed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from hive_brain.agents.table import AGENT_SKILL_FOLDERS
from hive_brain.core.atomic import replace_file
from hive_brain.hive import Hive
from hive_brain.index.catalog import Catalog
from hive_brain.index.entry import key_of
from hive_brain.memory.purge.traces import Traces, words_of
from hive_brain.notes.inline import link_target
from hive_brain.projects.names import repository_root
from hive_brain.vault.files import UnreadableError, digest_of, read_file
from hive_brain.vault.generated import (
    RECEIPT,
    is_unedited_skill,
    projects_with_skills,
    with_fingerprint,
)

_SKILL_FILE = "SKILL.md"
_ITEM = re.compile(r"^(?:\d+\.|-) (.*\n(?: .*\n)*)", re.MULTILINE)
_NUMBER = re.compile(r"^\d+(?=\. )", re.MULTILINE)
_DESCRIPTION = re.compile(r"^description: .*", re.MULTILINE)
_OF_THE_LAST_FUSION = re.compile(r"^  (?:draft|worded-by): .*\n", re.MULTILINE)
_NOT_FROM_A_NOTE = re.compile(r"`hive-brain workflow run |\ARead (?:on in )?\[")
_SOURCES = "\n## Sources\n\n"
_ONLY_SOURCES = "\nA source of this skill was purged. Until it is fused again, read the others.\n"
_SEEN_PROJECTS = """SELECT hooked_in FROM deliveries WHERE hooked_in IS NOT NULL
    UNION SELECT cwd FROM agent_lines"""


def skill_without(catalog: Catalog, traces: Traces, original: str) -> str | None:
    """An unedited skill without the memory. None if the skill was about that alone."""
    text = original.replace("\r\n", "\n")
    if not traces.is_in(text):
        return original
    head, _, body = text.partition("\n---\n")
    instructions, _, cited = body.rpartition(_SOURCES) if _SOURCES in body else (body, "", "")
    sources = [line for line in cited.splitlines(keepends=True) if not traces.is_named_in(line)]
    if "".join(sources) != cited:
        instructions = _from_other_sources(catalog, traces, head, instructions, sources)
    instructions = _ITEM.sub(lambda item: "" if traces.is_in(item[0]) else item[0], instructions)
    numbers = count(1)
    instructions = _NUMBER.sub(lambda _: str(next(numbers)), instructions)
    head = _OF_THE_LAST_FUSION.sub("", _DESCRIPTION.sub(_without_titles, f"{head}\n"))
    listed = "".join(line for line in sources if not traces.is_in(line))
    text = f"{head}---\n{instructions}{_SOURCES * bool(listed)}{listed}"
    # What is left of the memory by now is the skill's topic.
    return None if traces.is_in(text) or (cited and not listed) else with_fingerprint(text)


def purge_installed_skills(hive: Hive, traces: Traces) -> list[str]:
    """Erase it from installed skills. Returns those that still quote it, as someone edited them."""
    left = []
    for file in _installed(hive):
        try:
            text = read_file(str(file.parent), file.name).data.decode()
            erased = skill_without(hive.catalog, traces, text) if is_unedited_skill(text) else text
            if erased is None:
                file.unlink()
                file.with_name(RECEIPT).unlink()
                remove_skill_folder(file)
            elif erased != text:
                replace_file(file, erased.encode())
                replace_file(file.with_name(RECEIPT), digest_of(erased.encode()).encode())
            elif traces.is_in(text):
                left.append(str(file))
        except OSError:
            left.append(str(file))
        except (UnreadableError, UnicodeDecodeError):
            continue
    return left


def remove_skill_folder(deleted: Path) -> None:
    """Remove a deleted skill's folder, which is named after it, unless it holds other files."""
    if deleted.name == _SKILL_FILE:
        with suppress(OSError):
            deleted.parent.rmdir()


def _from_other_sources(
    catalog: Catalog, traces: Traces, head: str, instructions: str, sources: list[str]
) -> str:
    """The instructions without the items that came from the memory.

    If an item is in no source's words, it could be the memory's as it once read, or as a model
    put it. Then all go: steps with a gap among them would mislead.
    """
    notes = catalog.notes(key_of(f"{link_target(line[2:])}.md") for line in sources)
    others = {
        word
        for note in (stored.note for stored in notes)
        for passage in note.passages
        for word in words_of(" ".join([note.title, *passage.headings, passage.text]))
    }
    is_sure = "\n  worded-by: " not in head
    for item in _ITEM.finditer(instructions):
        words = set(words_of(item[1]))
        is_from_others = words <= others and not traces.is_all_of(item[1])
        if not (is_from_others or _NOT_FROM_A_NOTE.search(item[1])):
            is_sure = is_sure and words <= traces.words
            instructions = instructions.replace(f"\n{item[0]}", "\n", 1)
    return instructions if is_sure else _ONLY_SOURCES


def _without_titles(description: re.Match[str]) -> str:
    use, covers, _ = description[0].partition(" Covers: ")
    return f'{use}"' if covers else use


def _installed(hive: Hive) -> Iterator[Path]:
    """The installed skills in every project that we know of, since not every install was noted."""
    roots = [Path(root).expanduser() for root in hive.settings.sources.project_roots]
    projects = {
        *(Path.home(), Path(hive.dirs.vault), *projects_with_skills(hive.dirs)),
        *(Path(repository_root(cwd) or cwd) for cwd in hive.state.column(_SEEN_PROJECTS) if cwd),
        *(project for root in roots for project in (root, *root.glob("*/"))),
    }
    for folder in AGENT_SKILL_FOLDERS:
        for project in sorted(projects):
            yield from (r.with_name(_SKILL_FILE) for r in (project / folder).glob(f"*/{RECEIPT}"))
