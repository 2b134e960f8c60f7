"""Archive a memory: it leaves recall and stays in the vault. --purge erases it, with no undo.

example:
  hive-brain forget 01JB… --purge
"""

from argparse import ArgumentParser, Namespace

from hive_brain.client import call
from hive_brain.place import find_place
from hive_brain.routes import FORGET
from hive_cli.draft import tell_stale
from hive_cli.output import add_json_flag, print_json, styled, tell


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="its id or path")
    parser.add_argument("--purge", action="store_true", help="erase it from vault and indexes")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    reply = call(find_place(args.vault), FORGET, {"id": args.id, "purge": args.purge})
    tell_stale(reply["stale"])
    if quoting := reply["still_quoted_in"]:
        tell(f"These quote it or are versions of it, and are left alone: {', '.join(quoting)}")
    if args.json:
        print_json(reply)
    else:
        print(styled(f"{reply['outcome'].capitalize()} {reply['id']}"))
