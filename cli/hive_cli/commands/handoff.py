"""Print where work stands in this project and branch, as an agent is told when it starts.

example:
  hive-brain handoff
"""

import os
from argparse import ArgumentParser, Namespace

from hive_brain.client import call
from hive_brain.core.routes import HANDOFF
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import add_json_flag, print_json, styled, tell


def configure(parser: ArgumentParser) -> None:
    add_json_flag(parser)


def run(args: Namespace) -> None:
    reply = call(find_vault(args.vault), HANDOFF, {"cwd": os.getcwd()})
    if args.json:
        print_json(reply)
    elif reply["text"]:
        print(styled(reply["text"]))
    else:
        tell("History has no work in this project. `hive-brain history import` reads your agents'.")
