"""Stop the daemon. `recall` and `answer` keep working without it, on keywords.

A service stays stopped until `start` or the next login.

example:
  hive-brain stop
"""

from argparse import ArgumentParser, Namespace

from hive_brain.location.find import find_vault
from hive_cli.terminal.output import add_json_flag, print_json
from hive_daemon.control import stop


def configure(parser: ArgumentParser) -> None:
    add_json_flag(parser)


def run(args: Namespace) -> None:
    stopped = stop(find_vault(args.vault))
    if args.json:
        print_json({"stopped": stopped})
    else:
        print("Stopped." if stopped else "No daemon was running.")
