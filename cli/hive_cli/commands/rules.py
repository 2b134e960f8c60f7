"""Print the team rules that an agent gets in this folder: locked ones, then lessons by rank.

example:
  hive-brain rules --file src/app.ts
"""

import os
from argparse import ArgumentParser, Namespace

from hive_brain.client import call
from hive_brain.core.routes import RULES
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import add_json_flag, print_json, styled, tell


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--file", metavar="PATH", help="only the rules for this file")
    parser.add_argument("--task", metavar="TEXT", help="only the lessons that bear on this task")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    fields = {"cwd": os.getcwd(), "file": args.file, "task": args.task}
    pack = call(find_vault(args.vault), RULES, fields)
    if args.json:
        print_json(pack)
    elif pack["text"]:
        print(styled(pack["text"]))
    else:
        tell("No rule is in force here. `hive-brain lesson list` shows what waits for approval.")
