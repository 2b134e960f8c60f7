"""Revert the last command or run that wrote to the vault, or the last N.

A note that someone has edited since is kept as it is, and the exit code is then 1.

example:
  hive-brain undo
"""

from argparse import ArgumentParser, Namespace

from hive_brain.routes import UNDO
from hive_cli.output import styled
from hive_cli.reversal import add_count, ask


def configure(parser: ArgumentParser) -> None:
    add_count(parser)


def run(args: Namespace) -> int:
    notes = ask(UNDO, args)
    for note in notes:
        if note["outcome"] != "kept" and not args.json:
            print(styled(f"{note['outcome'].capitalize()} {note['path']}"))
    return int(any(note["outcome"] == "kept" for note in notes))
