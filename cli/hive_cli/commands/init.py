"""Add the starter notes to a new or existing vault. Overwrites nothing.

It becomes the default vault, unless your agents are connected to another.

example:
  hive-brain init ~/Notes
  hive-brain init ~/Work --default
"""

import os
import shlex
from argparse import ArgumentParser, Namespace

from hive_brain.place import Place, default_vault, forwarded, holds_files, locate
from hive_brain.starter import add_template
from hive_brain.text import counted
from hive_cli.connect.receipts import connected_vaults
from hive_cli.output import add_json_flag, print_json, tell


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("dir", nargs="?", metavar="DIR", help="default: the working folder")
    parser.add_argument("--default", action="store_true", help="make it the default in any case")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    place = Place(args.dir or args.vault or os.environ.get("HIVE_BRAIN_VAULT") or ".")
    if holds_files(place.vault):
        place = locate(place.vault)
    moved_to = forwarded(place).vault
    before, read_by_agents = default_vault(), connected_vaults()
    added = add_template(place)
    if args.default or not read_by_agents or read_by_agents == [place.vault]:
        place.make_default()
    is_default = default_vault() == place.vault
    flag = f"--vault {shlex.quote(place.vault)}"
    if args.json:
        print_json({"vault": place.vault, "added": added, "default": is_default})
    else:
        print(f"{place.vault} is ready: {counted(len(added), 'file')} added.")
        if added:
            print("Those tagged #hive-example are made up; delete them once you have looked.")
        print(f"Open it in Obsidian, and run `hive-brain start{'' if is_default else f' {flag}'}`.")
    if moved_to != place.vault:
        tell(
            f"The vault that was here is now at {moved_to}. Agents and a service that were set up "
            "before it moved now use this new one: run `connect` and `service install` again there."
        )
    if is_default and before not in (None, place.vault):
        tell(f"Commands now use this vault by default, and no longer {before}.")
    if others := " and ".join(vault for vault in read_by_agents if vault != place.vault):
        tell(f"Your agents read {others}; `hive-brain connect {flag}` gives them this vault.")
    if not is_default:
        tell(f"It is not the default: pass {flag}, work inside it, or run `init --default`.")
