"""List the open conflicts: memories of one project that cannot both be true.

example:
  hive-brain conflicts
"""

from argparse import ArgumentParser, Namespace

from hive_brain.client import call
from hive_brain.core.routes import CHECK, CONFLICTS
from hive_brain.core.text import hanging_indent, shortened
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import BOLD, DIM, add_json_flag, print_json, styled, tell


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="have the configured model look first")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    conflicts = call(find_vault(args.vault), CHECK if args.check else CONFLICTS, {})
    if args.json:
        print_json(conflicts)
        return
    for conflict in conflicts:
        print(f"{styled(conflict['id'], BOLD)}  {styled(conflict['reason'])}")
        for memory, claim in zip(conflict["memories"], conflict["claims"], strict=True):
            print(
                f"  {styled(memory, DIM)}  {styled(hanging_indent(shortened(claim, 300), '    '))}"
            )
    tell("`hive-brain resolve CONFLICT --winner ID` settles one." if conflicts else "No conflicts.")
