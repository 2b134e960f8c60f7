"""`workflow fuse`: compose a saved workflow for a goal, and show what a run would do."""

import os
from argparse import ArgumentParser, Namespace

from hive_aeon.routes import FUSE_WORKFLOW
from hive_brain.client import call
from hive_brain.location.find import find_vault
from hive_cli.shared.run_report import print_dry_run
from hive_cli.terminal.output import BOLD, add_json_flag, print_json, styled


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "goal", nargs="+", metavar="GOAL", help="its steps in order, in plain words"
    )
    parser.add_argument("--name", metavar="N", help="default: the goal's first words")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    fields = {"goal": " ".join(args.goal), "name": args.name, "cwd": os.getcwd()}
    fused = call(find_vault(args.vault), FUSE_WORKFLOW, fields)
    if args.json:
        print_json(fused)
        return
    print(styled(f"{fused['outcome']} {fused['path']}"))
    print_dry_run(fused["dry_run"])
    for heading in ("gates", "missing"):
        print(styled(f"{heading.capitalize()}:", BOLD) + ("" if fused[heading] else " none"))
        for line in fused[heading]:
            print(f"  {styled(line)}")
