"""The Here tab: what the files just saved do against the rules."""

import os
import time
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from rich.console import Group, RenderableType

from hive_brain.client import call
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.routes import CHECK_FILES, RULES
from hive_brain.core.text import counted
from hive_brain.lessons.patterns import project_path
from hive_brain.rules.checks import Checked, Violation
from hive_brain.rules.pack import RulesPack
from hive_brain.vault.files import UnreadableError, read_file
from hive_cli.watch.project import by_repository
from hive_cli.watch.text import BAD, GOOD, WARNING, columns, empty_state, labelled, one_line, plain

MOST_FILES = 200
_MOST_LINES = 50


class Report(NamedTuple):
    # By file, the last saved first. Of the others, only those that break a rule.
    violations: dict[str, list[Violation]]
    # The rules that cover the first file.
    covering: RulesPack | None = None
    saved_at: float = 0


def check(dirs: VaultDirs, cwd: str, paths: list[str]) -> Report:
    """`paths` has the last saved first."""
    found: dict[str, list[Violation]] = {}
    times = {path: at for path in paths[:MOST_FILES] if (at := _saved_at(path)) is not None}
    if not times:
        return Report({})
    for root, files in by_repository(times).items():
        reply = call(dirs, CHECK_FILES, {"cwd": root or cwd, "files": files})
        violations = msgspec.convert(reply, Checked).violations
        for path in files:
            name = project_path(cwd, path)
            found[path] = [each for each in violations if each.path == name]
    last = next(iter(times))
    pack = call(dirs, RULES, {"cwd": next(iter(by_repository([last]))) or cwd, "file": last})
    shown = {path: found[path] for path in times if found[path] or path == last}
    return Report(shown, msgspec.convert(pack, RulesPack), times[last])


def render_report(report: Report, cwd: str) -> RenderableType:
    if not report.covering:
        advice = f"When you or an agent save one in {cwd}, the rules that it breaks show here."
        return empty_state("No file saved yet", advice)
    (last, violations), *earlier = report.violations.items()
    when = time.strftime("  saved %H:%M:%S", time.localtime(report.saved_at))
    parts: list[RenderableType] = [plain(os.path.relpath(last, cwd), "bold") + plain(when, "dim")]
    parts += _verdict(violations, report.covering)
    parts += _covering(report.covering)
    room = _MOST_LINES
    for path, violations in earlier:
        parts += ["", plain(os.path.relpath(path, cwd), "bold") + plain("  saved earlier", "dim")]
        parts += _violations(violations, max(room, 0))
        room -= len(violations)
    return Group(*parts)


def _verdict(violations: list[Violation], covering: RulesPack) -> Iterator[RenderableType]:
    if violations:
        yield from _violations(violations, _MOST_LINES)
    elif covering.left_out or any(rule.pattern for rule in covering.rules):
        yield plain("✓ Clean: no violations", GOOD)
    else:
        yield plain("✓ No violations: no rule here has a pattern to check", GOOD)


def _violations(violations: list[Violation], most: int) -> Iterator[RenderableType]:
    more = f", the first {most} shown" if len(violations) > most > 0 else ""
    yield plain(f"✗ {counted(len(violations), 'violation')}{more}", BAD)
    for each in violations[:most]:
        yield ""
        yield columns((plain(f"line {each.line}", WARNING), plain(each.found)))
        rule = ("  Locked" if each.is_locked else "  Rule  ", one_line(each.rule))
        yield labelled(rule, ("  Owner", each.owner), ("  Fix", each.fix))


def _covering(pack: RulesPack) -> Iterator[RenderableType]:
    count = len(pack.rules) + pack.left_out
    yield ""
    yield plain(f"{counted(count, 'rule')} for this file" if count else "No rule covers it.", "dim")
    yield columns(*((plain("•", "dim"), plain(one_line(it.text))) for it in pack.rules[:10]))
    if count > 10:
        yield plain("  `hive-brain rules --file PATH` lists more.", "dim")


def _saved_at(path: str) -> float | None:
    """None for what is gone, or is not text."""
    try:
        return read_file(*os.path.split(path)).modified
    except UnreadableError:
        return None
