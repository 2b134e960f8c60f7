"""Connects and disconnects agents.

Every change is worked out first, so that one file that cannot be used stops all writing.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import TypedDict

from hive_aeon.skills.install import SKILL_FILE, install, shipped_skills, uninstall
from hive_brain.agents.table import AGENTS
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_cli.connect import disk
from hive_cli.connect.agent_settings import AgentSettings
from hive_cli.connect.parts import Part
from hive_cli.connect.receipts import Receipts


class SettingsChange(TypedDict):
    """What became of one file, as `--json` prints it."""

    agent: str
    path: str
    # created, updated, unchanged, removed, or kept for a skill that someone edited.
    outcome: str


# By file: its text now, and the text that it should have. None stands for no file.
_Texts = dict[Path, tuple[str | None, str | None]]


def connect(
    targets: list[AgentSettings], dirs: VaultDirs, *, dry_run: bool
) -> list[SettingsChange]:
    """Adds our hooks, MCP server, rules and skills to each agent's settings."""
    receipts = Receipts.load()
    parts = _by_file(targets, AgentSettings.parts_to_add)
    texts: _Texts = {}
    for file, ours in parts.items():
        with _explaining_errors(file):
            before = disk.read(file)
            after = reduce(lambda text, part: part.add(text, dirs), ours, before or "")
            original = _without(ours, before, receipts)
            receipts.note_original(file, original, _stripped(ours, after))
        texts[file] = before, after
    skills = _install_skills(targets, dry_run=True)
    new_skills = [Path(change["path"]) for change in skills if change["outcome"] == "created"]
    _check_writable([*_changed(texts), *new_skills])
    if not dry_run:
        receipts.note_new([*texts, *new_skills])
        receipts.save()
        _write(texts)
        _install_skills(targets, dry_run=False)
    return _changes(parts, texts) + skills


def disconnect(targets: list[AgentSettings], *, dry_run: bool) -> list[SettingsChange]:
    """Removes what `connect` added, and the files and folders that it made."""
    receipts = Receipts.load()
    parts = _by_file(targets, AgentSettings.parts_to_strip)
    texts: _Texts = {}
    for file, ours in parts.items():
        with _explaining_errors(file):
            before = disk.read(file)
            texts[file] = before, _without(ours, before, receipts)
        receipts.remainders.pop(str(file), None)
    _check_writable(_changed(texts))
    report = [change for change in _changes(parts, texts) if change["outcome"] != "unchanged"]
    if not dry_run:
        _write(texts)
    for file, target in _unneeded_skills(targets, receipts).items():
        outcome = "removed" if uninstall(file, dry_run=dry_run) else "kept"
        report.append(SettingsChange(agent=target.agent.name, path=str(file), outcome=outcome))
    if not dry_run:
        receipts.remove_empty_folders(Path(change["path"]) for change in report)
        receipts.save()
    return report


def _by_file(
    targets: list[AgentSettings], parts_of: Callable[[AgentSettings], list[Part]]
) -> dict[Path, list[Part]]:
    by_file: dict[Path, list[Part]] = {}
    for target in targets:
        for part in parts_of(target):
            by_file.setdefault(part.file, []).append(part)
    return by_file


@contextmanager
def _explaining_errors(file: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, RecursionError) as error:
        raise HiveError(
            f"nothing was written: cannot use {file} ({error}); fix it and try again"
        ) from error


def _stripped(parts: list[Part], text: str) -> str:
    return reduce(lambda text, part: part.strip(text), reversed(parts), text)


def _without(parts: list[Part], text: str | None, receipts: Receipts) -> str | None:
    """The file's text as it would be without our parts. None stands for no file."""
    if text is None or (stripped := _stripped(parts, text)) == text:
        return text
    return receipts.original(parts[0].file, stripped)


def _install_skills(targets: list[AgentSettings], *, dry_run: bool) -> list[SettingsChange]:
    folders = {target.skills: target for target in reversed(targets)}
    return [
        SettingsChange(agent=target.agent.name, path=copy["path"], outcome=copy["outcome"])
        for folder, target in folders.items()
        for copy in install(shipped_skills(), folder, folders=["."], dry_run=dry_run)
    ]


def _unneeded_skills(targets: list[AgentSettings], receipts: Receipts) -> dict[Path, AgentSettings]:
    """The skills that `connect` made, in folders that no agent which stays connected reads."""
    leaving = {(target.agent, target.skills) for target in targets}
    everyone = (
        AgentSettings(agent, user=user) for agent in AGENTS.values() for user in (False, True)
    )
    needed = {s.skills for s in everyone if (s.agent, s.skills) not in leaving and s.is_connected()}
    return {
        file: target
        for target in reversed(targets)
        if target.skills not in needed
        for file in sorted(target.skills.glob(f"*/{SKILL_FILE}"))
        if str(file) in receipts.made
    }


def _changed(texts: _Texts) -> list[Path]:
    return [file for file, (before, after) in texts.items() if before != after]


def _check_writable(files: Iterable[Path]) -> None:
    for file in files:
        disk.check_writable(file)


def _write(texts: _Texts) -> None:
    for file in _changed(texts):
        if (text := texts[file][1]) is None:
            file.unlink()
        else:
            disk.write(file, text.encode())


def _changes(parts: dict[Path, list[Part]], texts: _Texts) -> list[SettingsChange]:
    return [
        SettingsChange(agent=parts[file][0].agent.name, path=str(file), outcome=_outcome(*pair))
        for file, pair in texts.items()
    ]


def _outcome(before: str | None, after: str | None) -> str:
    if before == after:
        return "unchanged"
    return "created" if before is None else "removed" if after is None else "updated"
