"""The flags of `undo` and `diff`: which commands or which run."""

from argparse import ArgumentParser, Namespace
from typing import Any

from hive_brain.client import call
from hive_brain.core.routes import Route
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import add_json_flag, print_json, tell


def add_undo_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "count", nargs="?", type=int, metavar="N", help="commands or runs (default 1)"
    )
    parser.add_argument("--run", metavar="ID", help="this run of a workflow, not the last")
    add_json_flag(parser)


def affected_notes(route: Route, args: Namespace, **more: object) -> Any:
    """Sends the request, and returns the notes that it concerns.

    It says which of them are left alone, and prints the JSON if that is wanted.
    """
    reply = call(find_vault(args.vault), route, {"count": args.count, "run": args.run} | more)
    if not reply["acts"]:
        tell("There is nothing to undo.")
    for note in reply["notes"]:
        if note["path"] == ".":  # No note, but the act itself.
            tell(f"{note['reason'].capitalize()}.")
        elif note["reason"]:
            tell(f"{note['path']} is left alone: {note['reason']}.")
    if args.json:
        print_json(reply)
    return reply["notes"]
