"""Revert the last command or run that wrote to the vault, or the last N.

A note that someone has edited since is kept as it is, and the exit code is then 1. The refused
command stays the next to undo, until --skip gives it up.

example:
  hive-brain undo
"""

from argparse import ArgumentParser, Namespace

from hive_brain.core.routes import UNDO
from hive_cli.flags.undo import add_undo_flags, affected_notes
from hive_cli.terminal.output import styled, tell


def configure(parser: ArgumentParser) -> None:
    add_undo_flags(parser)
    parser.add_argument("--skip", action="store_true", help="give up what cannot be undone")


def run(args: Namespace) -> int:
    notes = affected_notes(UNDO, args, skip=args.skip)
    for note in notes:
        if note["outcome"] != "kept" and not args.json:
            print(styled(f"{note['outcome'].capitalize()} {note['path']}"))
    is_refused = not args.skip and any(note["outcome"] == "kept" for note in notes)
    if is_refused:
        tell("It stays the next to undo; `hive-brain undo --skip` gives it up.")
    return int(is_refused)
