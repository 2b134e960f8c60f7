"""Write the memories as linked markdown pages, by topic and agent, with provenance and conflicts.

example:
  hive-brain export wiki ~/wiki
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hive_brain.client import call
from hive_brain.core.routes import WIKI
from hive_brain.core.text import counted
from hive_brain.location.find import find_vault
from hive_brain.memory.export import write_pages
from hive_cli.terminal.output import add_json_flag, print_json


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("format", choices=["wiki"])
    parser.add_argument("dir", type=Path, metavar="DIR", help="a folder outside the vault")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    dirs = find_vault(args.vault)
    pages = call(dirs, WIKI, {})["pages"]
    write_pages(dirs, args.dir, pages)
    if args.json:
        print_json({"folder": str(args.dir), "pages": sorted(pages)})
    else:
        print(f"{counted(len(pages), 'page')} written; start at {args.dir / 'index.md'}")
