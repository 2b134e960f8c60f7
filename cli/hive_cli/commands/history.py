"""Keep what your coding agents did, so that any of them can recall it.

Nothing is read until you run `import`. From then on new conversations are followed.

example:
  hive-brain history import --since 90d
  hive-brain history list --file src/billing.py
  hive-brain history show 5f3a9c1e --around 40
  hive-brain history forget 5f3a9c1e
  hive-brain history follow off
  hive-brain history journal on
"""

import os
from argparse import ArgumentParser, Namespace

from hive_brain.client import call
from hive_brain.core.daemon import find_daemon
from hive_brain.core.dates import read_period
from hive_brain.core.errors import UsageError
from hive_brain.core.routes import (
    CONVERSATION,
    FORGET_CONVERSATION,
    HISTORY,
    HISTORY_CHOICES,
    JOURNAL,
)
from hive_brain.location.find import find_vault
from hive_cli.reports.history import (
    print_conversation,
    print_conversations,
    run_import,
    tell_imported,
    tell_journal,
)
from hive_cli.terminal.output import add_json_flag, print_json, styled, tell

_WHEN = "a date, or an age such as 30d"
_CHOICES = {
    "follow": ("read new conversations as they happen, or stop that", "Following conversations"),
    "journal": ("write a note about each conversation into the vault, or stop that", "The journal"),
}


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    importing = actions.add_parser("import", help="read the conversations on this machine")
    importing.set_defaults(command=_import)
    listing = actions.add_parser("list", help="list conversations, the newest first")
    for action in (importing, listing):
        action.add_argument("--since", metavar="WHEN", help=f"only those active since {_WHEN}")
        action.add_argument(
            "--project", metavar="P", type=_project, help="only this project: a name, or a folder"
        )
    listing.add_argument("--file", metavar="PATH", help="only those that changed it, and why")
    listing.add_argument("--agent", metavar="NAME", help="only this agent's")
    listing.add_argument("--limit", metavar="N", type=int, help="at most so many")
    listing.set_defaults(command=_list)
    showing = actions.add_parser("show", help="print a conversation")
    showing.add_argument("--start", metavar="TURN", type=int, help="from this turn on")
    showing.add_argument("--around", metavar="TURN", type=int, help="the turns around this one")
    showing.add_argument("--limit", metavar="N", type=int, help="at most so many turns")
    showing.set_defaults(command=_show)
    forgetting = actions.add_parser("forget", help="remove a conversation for good")
    forgetting.set_defaults(command=_forget)
    for action in (showing, forgetting):
        action.add_argument("id", metavar="ID", help="its id, or the start of it")
    for name, (meaning, _) in _CHOICES.items():
        choosing = actions.add_parser(name, help=meaning)
        choosing.add_argument("state", nargs="?", choices=("on", "off"), help="none: show it")
        choosing.set_defaults(command=_choose, choice=name)
    actions.choices["journal"].add_argument(
        "--since", metavar="WHEN", help=f"also for conversations since {_WHEN}; at first 7d"
    )
    for action in actions.choices.values():
        add_json_flag(action)


def _project(typed: str) -> str:
    """A folder is made absolute, since the daemon works in another."""
    return os.path.abspath(os.path.expanduser(typed)) if _is_folder(typed) else typed


def _is_folder(typed: str) -> bool:
    return typed in (".", "..") or typed.startswith(("/", "~", "./", "../"))


def _import(args: Namespace) -> None:
    dirs = find_vault(args.vault)
    imported = run_import(dirs, since=args.since, project=args.project)
    if args.json:
        print_json(imported)
    tell_imported(imported, quietly=args.json)
    if imported["follow"] and not find_daemon(dirs):
        tell("`hive-brain start` follows new ones as they happen, and adds search by meaning.")


def _list(args: Namespace) -> None:
    fields = {name: vars(args)[name] for name in ("project", "file", "since", "agent", "limit")}
    found = call(find_vault(args.vault), HISTORY, fields | {"cwd": os.getcwd()})
    (print_json if args.json else print_conversations)(found)


def _show(args: Namespace) -> None:
    fields = {name: vars(args)[name] for name in ("id", "start", "around", "limit")}
    shown = call(find_vault(args.vault), CONVERSATION, fields)
    (print_json if args.json else print_conversation)(shown)


def _forget(args: Namespace) -> None:
    forgotten = call(find_vault(args.vault), FORGET_CONVERSATION, {"id": args.id})
    if args.json:
        print_json(forgotten)
    else:
        print(styled(f"Forgot {forgotten['id']}. The agent's own transcript is as it was."))
        for path in forgotten["still_quoted_in"]:
            print(styled(f"Left for you to edit or delete, as others wrote in it: {path}"))


def _choose(args: Namespace) -> None:
    fields = {args.choice: args.state == "on"} if args.state else {}
    dirs, since = find_vault(args.vault), vars(args).get("since")
    if since:
        if args.state != "on":
            raise UsageError(
                "--since goes with `on`: run `hive-brain history journal on --since WHEN`"
            )
        read_period("--since", since)  # Before anything is changed.
    choices = call(dirs, HISTORY_CHOICES, fields)
    update = call(dirs, JOURNAL, {"since": since}) if fields.get("journal") else {}
    if args.json:
        print_json(choices | update)
    else:
        print(f"{_CHOICES[args.choice][1]} is {'on' if choices[args.choice] else 'off'}.")
        if update:
            tell_journal(update)
