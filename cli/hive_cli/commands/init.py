"""Add the starter notes to a new or existing vault. Overwrites nothing.

It becomes the default vault, unless your agents are connected to another.

example:
  hive-brain init ~/Notes
  hive-brain init ~/Work --default
"""

import os
import shlex
from argparse import ArgumentParser, Namespace

from hive_brain.core.dirs import VaultDirs, default_vault, holds_files
from hive_brain.core.text import counted
from hive_brain.location.find import forwarded, locate
from hive_brain.service.starter import add_template
from hive_cli.connect.receipts import connected_vaults
from hive_cli.terminal.output import add_json_flag, print_json, tell


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("dir", nargs="?", metavar="DIR", help="default: the working folder")
    parser.add_argument("--default", action="store_true", help="make it the default in any case")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    dirs = VaultDirs(args.dir or args.vault or os.environ.get("HIVE_BRAIN_VAULT") or ".")
    if holds_files(dirs.vault):
        dirs = locate(dirs.vault)
    moved_to = forwarded(dirs).vault
    before, read_by_agents = default_vault(), connected_vaults()
    added = add_template(dirs)
    if args.default or not read_by_agents or read_by_agents == [dirs.vault]:
        dirs.make_default()
    is_default = default_vault() == dirs.vault
    flag = f"--vault {shlex.quote(dirs.vault)}"
    if args.json:
        print_json({"vault": dirs.vault, "added": added, "default": is_default})
    else:
        print(f"{dirs.vault} is ready: {counted(len(added), 'file')} added.")
        if added:
            print("Those tagged #hive-example are made up; delete them once you have looked.")
        print(f"Open it in Obsidian, and run `hive-brain start{'' if is_default else f' {flag}'}`.")
    if moved_to != dirs.vault:
        tell(
            f"The vault that was here is now at {moved_to}. Agents and a service that were set up "
            "before it moved now use this new one: run `connect` and `service install` again there."
        )
    if is_default and before not in (None, dirs.vault):
        tell(f"Commands now use this vault by default, and no longer {before}.")
    if others := " and ".join(vault for vault in read_by_agents if vault != dirs.vault):
        tell(f"Your agents read {others}; `hive-brain connect {flag}` gives them this vault.")
    if not is_default:
        tell(f"It is not the default: pass {flag}, work inside it, or run `init --default`.")
