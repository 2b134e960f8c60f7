"""Make, pause and show duties, which are workflows that run by themselves, and their runs.

example:
  hive-brain aeon list
  hive-brain aeon runs "Release skill"
  hive-brain aeon fuse "Release skill" --schedule "0 9 * * 1"
  hive-brain aeon pause "Release skill"
  hive-brain aeon resume "Release skill"
  hive-brain aeon take-over
"""

import socket
from argparse import ArgumentParser, Namespace
from typing import Any

from hive_aeon.routes import (
    ACTIVE_RUNS,
    DUTIES,
    FUSE_DUTY,
    PAUSE_DUTY,
    RESUME_DUTY,
    RUNS,
    TAKE_OVER,
)
from hive_brain.client import call
from hive_brain.core.daemon import find_daemon
from hive_brain.location.find import find_vault
from hive_cli.reports.runs import print_steps
from hive_cli.terminal.output import BOLD, WARNING, add_json_flag, print_json, styled, tell

_PROPERTIES = {
    "schedule": ("CRON", "such as '0 9 * * 1'"),
    "every": ("INTERVAL", "such as 15m"),
    "on_change": ("GLOB", "when a matching note changes"),
    "after": ("WORKFLOW", "when that one has succeeded"),
    "timezone": ("ZONE", "such as Europe/Berlin"),
}


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    listing = actions.add_parser("list", help="list the duties and when they run next")
    listing.set_defaults(command=_list)
    runs = actions.add_parser("runs", help="list past runs, newest first")
    runs.add_argument("name", nargs="?", metavar="NAME")
    runs.add_argument("--active", action="store_true", help="list those under way instead")
    runs.set_defaults(command=_runs)
    fusing = actions.add_parser("fuse", help="make a workflow a duty")
    for name, (metavar, meaning) in _PROPERTIES.items():
        fusing.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)
    fusing.add_argument(
        "--machine", nargs="?", const=socket.gethostname(), help="pin it there, or here"
    )
    pausing = actions.add_parser("pause", help="stop a duty from running")
    resuming = actions.add_parser("resume", help="end its pause")
    for action, route in ((fusing, FUSE_DUTY), (pausing, PAUSE_DUTY), (resuming, RESUME_DUTY)):
        action.add_argument("name", metavar="WORKFLOW")
        action.set_defaults(command=_change, route=route)
    taking = actions.add_parser("take-over", help="write the notes that duties share from here")
    taking.set_defaults(command=_take_over)
    for action in (listing, runs, fusing, pausing, resuming, taking):
        add_json_flag(action)


def _list(args: Namespace) -> None:
    duties = call(find_vault(args.vault), DUTIES, {})
    if args.json:
        print_json(duties)
        return
    for duty in duties:
        _print_duty(duty)


def _runs(args: Namespace) -> None:
    runs = call(find_vault(args.vault), ACTIVE_RUNS if args.active else RUNS, {"name": args.name})
    if args.json:
        print_json(runs)
        return
    for report in runs:
        if args.active:
            print(styled(f"{report['name']}  since {report['started']}  run {report['id']}"))
        else:
            print_steps(report)


def _change(args: Namespace) -> None:
    dirs = find_vault(args.vault)
    fields = {name: getattr(args, name, None) for name in ("name", "machine", *_PROPERTIES)}
    duty = call(dirs, args.route, fields)
    (print_json if args.json else _print_duty)(duty)
    if duty["enabled"] and not find_daemon(dirs):
        tell("Duties run while the daemon does: `hive-brain start`.")


def _take_over(args: Namespace) -> None:
    keeper = call(find_vault(args.vault), TAKE_OVER, {})
    if args.json:
        print_json(keeper)
    else:
        print(styled(f"{keeper['machine']} now writes the shared notes. Sync to tell the others."))


def _print_duty(duty: Any) -> None:
    facts = {
        "next at": next(iter(duty["next_runs"]), None),
        "on a change to": ", ".join(duty["on_change"]),
        "after": duty["after"],
        "only on": duty["machine"],
    }
    when = "; ".join(f"{what} {value}" for what, value in facts.items() if value)
    print(f"{styled(duty['name'], BOLD)}  {styled(when) if duty['enabled'] else 'paused'}")
    if duty["problem"]:
        print(f"  {styled(duty['problem'], WARNING)}")
