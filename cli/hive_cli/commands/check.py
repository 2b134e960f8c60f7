"""Check files against the patterns of the rules in force. Exits 1 if one is broken, or if a locked
rule was tampered with. For pre-commit and CI.

example:
  hive-brain check src/app.ts
"""

import json
import os
from argparse import ArgumentParser, Namespace
from typing import Any

from hive_brain.client import call
from hive_brain.core.errors import UsageError
from hive_brain.core.routes import CHECK_FILES
from hive_brain.core.text import counted
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import BOLD, DIM, add_json_flag, print_json, styled, tell


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILES", help="default: all here that git does not ignore"
    )
    parser.add_argument(
        "--owners", metavar="FILE", help="trust these owners, as `team list --json` prints them"
    )
    add_json_flag(parser)


def run(args: Namespace) -> int:
    fields = {"cwd": os.getcwd(), "files": args.files, "owners": _owners(args.owners)}
    reply = call(find_vault(args.vault), CHECK_FILES, fields | {"by": "hive-brain check"})
    if args.json:
        print_json(reply)
    else:
        for violation in reply["violations"]:
            _print_violation(violation)
    for problem in reply["problems"]:
        tell(problem)
    checked = f"{counted(reply['files'], 'file')} against {counted(reply['rules'], 'pattern')}"
    tell(f"Checked {checked}: {counted(len(reply['violations']), 'violation')}.")
    return int(bool(reply["violations"] or reply["problems"]))


def _print_violation(each: Any) -> None:
    print(styled(f"{each['path']}:{each['line']}:", BOLD), styled(each["rule"]))
    print(styled(f"    {each['found']}", DIM))
    fix = f"fix: {each['fix']}; " if each["fix"] else ""
    print(styled(f"    {fix}set by {each['owner']}, `hive-brain why {each['lesson']}`"))


def _owners(path: str | None) -> Any:
    if not path:
        return None
    try:
        with open(path, "rb") as file:
            return json.load(file)
    except (OSError, ValueError) as error:
        raise UsageError(f"--owners: {error}; `hive-brain team list --json` writes it") from error
