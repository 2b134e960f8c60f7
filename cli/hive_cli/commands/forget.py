"""Archive a memory: it leaves recall and stays in the vault. --purge erases it, with no undo.

example:
  hive-brain forget 01JB… --purge
"""

import os
from argparse import ArgumentParser, Namespace

from hive_brain.client import call
from hive_brain.core.routes import FORGET
from hive_brain.location.find import create_state, find_vault
from hive_cli.reports.memories import tell_stale
from hive_cli.terminal.output import add_json_flag, print_json, styled, tell


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="its id or path")
    parser.add_argument("--purge", action="store_true", help="erase it from vault and indexes")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    dirs = find_vault(args.vault)
    if args.purge:
        from hive_aeon.lookup.files import project_root
        from hive_brain.vault.generated import add_project_with_skills

        create_state(dirs)
        add_project_with_skills(dirs, project_root(os.getcwd()))
    reply = call(dirs, FORGET, {"id": args.id, "purge": args.purge})
    tell_stale(reply["stale"])
    if quoting := reply["still_quoted_in"]:
        tell(f"These quote it or are versions of it, and are left alone: {', '.join(quoting)}")
    if args.json:
        print_json(reply)
    else:
        print(styled(f"{reply['outcome'].capitalize()} {reply['id']}"))
