"""The flags and the output that `connect` and `disconnect` have in common."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from hive_aeon.skills.install import SKILL_FILE
from hive_brain.agents.table import AGENTS
from hive_brain.core.text import counted
from hive_cli.connect.changes import SettingsChange
from hive_cli.terminal.output import BOLD, add_json_flag, print_json, styled, tell


def add_connect_flags(parser: ArgumentParser) -> None:
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=", ".join(AGENTS))
    parser.add_argument("--dry-run", action="store_true", help="show it, and write nothing")
    add_json_flag(parser)


def print_changes(changes: list[SettingsChange], args: Namespace) -> None:
    if args.json:
        print_json(changes)
    else:
        for agent in dict.fromkeys(change["agent"] for change in changes):
            print(styled(agent, BOLD))
            _show_files([change for change in changes if change["agent"] == agent])
    tell("Nothing was written." if args.dry_run else None)


def _show_files(changes: list[SettingsChange]) -> None:
    skills: Counter[tuple[str, Path]] = Counter()
    for change in changes:
        outcome, path = change["outcome"], Path(change["path"])
        if path.name == SKILL_FILE and outcome != "kept":
            skills[outcome, path.parents[1]] += 1
        else:
            why = ": edited or not ours" if outcome == "kept" else ""
            print(styled(f"  {outcome:<10}{path}{why}"))
    for (outcome, folder), number in skills.items():
        print(styled(f"  {outcome:<10}{counted(number, 'skill')} in {folder}"))
