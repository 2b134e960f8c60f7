"""Show the duties, which are workflows with a schedule, and their runs.

example:
  hive-brain aeon runs "Release skill"
"""

from argparse import ArgumentParser, Namespace

from hive_aeon.routes import DUTIES, RUNS
from hive_brain.client import call
from hive_brain.place import find_place
from hive_cli.output import BOLD, add_json_flag, print_json, styled
from hive_cli.run_report import print_run


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    listing = actions.add_parser("list", help="list the duties and when they run next")
    listing.set_defaults(action=_list)
    runs = actions.add_parser("runs", help="list past runs, newest first")
    runs.add_argument("name", nargs="?", metavar="NAME")
    runs.set_defaults(action=_runs)
    for action in (listing, runs):
        add_json_flag(action)


def run(args: Namespace) -> None:
    args.action(args)


def _list(args: Namespace) -> None:
    duties = call(find_place(args.vault), DUTIES, {})
    if args.json:
        print_json(duties)
        return
    for duty in duties:
        when = f"next at {duty['next_runs'][0]}" if duty["next_runs"] else "paused"
        print(f"{styled(duty['name'], BOLD)}  {when}")


def _runs(args: Namespace) -> None:
    runs = call(find_place(args.vault), RUNS, {"name": args.name})
    if args.json:
        print_json(runs)
        return
    for report in runs:
        print_run(report)
