"""Propose merging memories that say the same, and archiving stale, unused ones.

example:
  hive-brain consolidate --apply
"""

from argparse import ArgumentParser, Namespace

from hive_brain.client import call
from hive_brain.core.routes import CONSOLIDATE
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import add_json_flag, print_json, styled, tell


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--apply", action="store_true", help="make the changes; undo reverts them")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    reply = call(find_vault(args.vault), CONSOLIDATE, {"apply": args.apply})
    if args.json:
        print_json(reply)
        return
    proposals = reply["merges"] + reply["archives"]
    for proposal in proposals:
        action = f"merge into {proposal['into']}" if proposal["into"] else "archive"
        print(styled(f"{proposal['id']}  {proposal['title']}\n  {action}: {proposal['reason']}"))
    if not proposals:
        tell("Nothing to tidy.")
    else:
        tell("Done." if args.apply else "Nothing was changed; --apply does this.")
