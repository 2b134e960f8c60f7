"""Show what `undo` would revert. Changes nothing.

example:
  hive-brain diff 3
"""

from argparse import ArgumentParser, Namespace

from hive_brain.core.routes import DIFF
from hive_cli.flags.undo import add_undo_flags, affected_notes
from hive_cli.terminal.output import styled

_COLOURS = {"+": "32", "-": "31", "@": "36"}


def configure(parser: ArgumentParser) -> None:
    add_undo_flags(parser)


def run(args: Namespace) -> None:
    for note in affected_notes(DIFF, args):
        if not args.json:
            for line in note["diff"].splitlines():
                print(styled(line, _COLOURS.get(line[:1])))
