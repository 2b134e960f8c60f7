"""Send a correction to an agent step that is running. It reads it before its next turn.

example:
  hive-brain steer "Leave the changelog alone"
"""

from argparse import ArgumentParser, Namespace

from hive_aeon.agent.steering import send_correction
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import add_json_flag, print_json


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT")
    parser.add_argument("--run", metavar="ID", help="needed when several agents are at work")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    # Not through an operation: without a daemon, the run holds the lock that one would wait for.
    run_id = send_correction(find_vault(args.vault), args.text, args.run)
    if args.json:
        print_json({"run": run_id})
    else:
        print(f"Sent to run {run_id}.")
