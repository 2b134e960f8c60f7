"""Find the skills, workflows, commands, routes, MCP tools, agents and docs that fit a task.

example:
  hive-brain capabilities "release billing, then post the changelog to Slack"
"""

import os
from argparse import ArgumentParser, Namespace

from hive_aeon.routes import CAPABILITIES
from hive_brain.client import call
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import add_json_flag, print_json, styled


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "task", nargs="+", metavar="TASK", help="what is to be done, in plain words"
    )
    parser.add_argument("--budget", type=int, metavar="TOKENS", help="of the text (default 600)")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    fields = {"task": " ".join(args.task), "budget": args.budget, "cwd": os.getcwd()}
    reply = call(find_vault(args.vault), CAPABILITIES, fields)
    if args.json:
        print_json(reply)
    else:
        print(styled(reply["text"]))
