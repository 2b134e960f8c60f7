"""List and run the workflows that are saved as notes.

example:
  hive-brain workflow run "Release skill"
"""

from argparse import ArgumentParser, Namespace

from hive_aeon.routes import RUN_WORKFLOW, WORKFLOWS
from hive_brain.client import call
from hive_brain.place import find_place
from hive_cli.output import BOLD, WARNING, add_json_flag, print_json, styled
from hive_cli.run_report import print_run


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    listing = actions.add_parser("list", help="list the saved workflows")
    listing.set_defaults(action=_list)
    running = actions.add_parser("run", help="run one now; exits 0 only if it succeeds")
    running.add_argument("name", metavar="NAME")
    running.set_defaults(action=_run)
    for action in (listing, running):
        add_json_flag(action)


def run(args: Namespace) -> int:
    return int(args.action(args))


def _list(args: Namespace) -> int:
    workflows = call(find_place(args.vault), WORKFLOWS, {})
    if args.json:
        print_json(workflows)
        return 0
    for workflow in workflows:
        fault = styled(f"  {workflow['problem']}", WARNING) if workflow["problem"] else ""
        print(f"{styled(workflow['name'], BOLD)}  {styled(workflow['path'])}{fault}")
    return 0


def _run(args: Namespace) -> int:
    report = call(find_place(args.vault), RUN_WORKFLOW, {"name": args.name})
    (print_json if args.json else print_run)(report)
    return 0 if report["outcome"] == "succeeded" else 1
