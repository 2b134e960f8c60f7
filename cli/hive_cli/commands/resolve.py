"""Settle a conflict. The loser is superseded, and the decision is recorded under Conflicts/.

example:
  hive-brain resolve c1a2b3c4d5e6f --winner 01JB… --reason "checked the config"
"""

from argparse import ArgumentParser, Namespace

from hive_brain.client import call
from hive_brain.place import find_place
from hive_brain.routes import RESOLVE
from hive_cli.draft import tell_masked, tell_stale
from hive_cli.output import add_json_flag, print_json, styled


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("conflict", metavar="CONFLICT")
    parser.add_argument("--winner", required=True, metavar="ID", help="the memory that holds")
    parser.add_argument("--reason", metavar="R")
    parser.add_argument("--resolved-by", metavar="NAME", help="default: your login")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    fields = {name: getattr(args, name) for name in ("conflict", "winner", "reason", "resolved_by")}
    reply = call(find_place(args.vault), RESOLVE, fields)
    tell_masked(reply["masked"])
    tell_stale(reply["stale"])
    if args.json:
        print_json(reply)
    else:
        print(styled(f"{reply['winner']} holds; {reply['loser']} is superseded.\n{reply['path']}"))
