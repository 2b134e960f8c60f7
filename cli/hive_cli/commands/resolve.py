"""Settle a conflict. The loser is superseded, and the decision is recorded under Conflicts/.

example:
  hive-brain resolve c1a2b3c4d5e6f --winner 01JB… --reason "checked the config"
"""

from argparse import ArgumentParser, Namespace

from hive_brain.client import call
from hive_brain.core.routes import RESOLVE
from hive_brain.location.find import find_vault
from hive_cli.reports.memories import tell_masked, tell_stale
from hive_cli.terminal.output import add_json_flag, print_json, styled


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("conflict", metavar="CONFLICT")
    verdict = parser.add_mutually_exclusive_group(required=True)
    verdict.add_argument("--winner", metavar="ID", help="the memory that holds")
    verdict.add_argument("--keep-both", action="store_true", help="it was a false alarm")
    parser.add_argument("--reason", metavar="R")
    parser.add_argument("--resolved-by", metavar="NAME", help="default: your login")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    names = ("conflict", "winner", "keep_both", "reason", "resolved_by")
    fields = {name: getattr(args, name) for name in names}
    reply = call(find_vault(args.vault), RESOLVE, fields)
    tell_masked(reply["masked"])
    tell_stale(reply["stale"])
    if args.json:
        print_json(reply)
    else:
        outcome = f"{reply['winner']} holds; {reply['loser']} is superseded."
        print(styled(f"{'Both hold.' if args.keep_both else outcome}\n{reply['path']}"))
