"""The flags of `recall` and `answer`: the query and its filters."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from hive_brain.client import call
from hive_brain.core.routes import Route
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import add_json_flag, tell
from hive_cli.terminal.piped import piped_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_REPEATABLE = {
    "type": ("T", "only notes of this type; repeat to allow several"),
    "tag": ("T", "only notes with this tag or one under it; repeat to require several"),
    "folder": ("F", "only notes in this folder; repeat to allow several"),
    "where": ("KEY=VALUE", "only notes with this property; repeat to require several"),
}
_SINGLE = {
    "scope": ("SCOPE", "tiered (default), agent-memory, full-vault or history"),
    "project": ("P", "only notes of this project"),
    "since": ("WHEN", "only notes dated from then: 2026-03-04, 2026-03, yesterday, 7d"),
    "until": ("WHEN", "only notes dated up to then"),
    "as_of": ("WHEN", "the memories that held then, even if since replaced"),
}


def add_query_flags(parser: ArgumentParser) -> None:
    parser.add_argument("query", nargs="+", metavar="QUERY", help="plain text; - reads stdin")
    for action, flags in (("store", _SINGLE), ("append", _REPEATABLE)):
        for name, (value, meaning) in flags.items():
            flag = f"--{name.replace('_', '-')}"
            parser.add_argument(flag, action=action, metavar=value, help=meaning)
    parser.add_argument("--no-api", action="store_true", help="read the vault, not the daemon")
    add_json_flag(parser)


def ask(route: Route, args: Namespace, **more: object) -> Any:
    """Sends the query and filters in `args`, with `more` fields, and returns the reply."""
    query = piped_text(errors="replace") if args.query == ["-"] else " ".join(args.query)
    fields = {name: getattr(args, name) for name in (*_SINGLE, *_REPEATABLE)}
    fields["cwd"] = os.getcwd()
    fields["q"] = query.encode(errors="replace").decode()
    reply = call(find_vault(args.vault), route, fields | more, use_api=not args.no_api)
    tell(reply["notice"])
    return reply
