"""The flags of `remember` and `evolve`: the fields of a new memory."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace

from hive_brain.client import call
from hive_brain.core.errors import UsageError
from hive_brain.core.routes import Route
from hive_brain.location.find import find_vault
from hive_cli.reports.memories import tell_masked
from hive_cli.terminal.output import add_json_flag, print_json, styled, tell
from hive_cli.terminal.piped import piped_text

_VERBS = {
    "created": "Remembered",
    "duplicate": "A duplicate; confirmed",
    "unchanged": "No change to",
}
_FIELDS = ("title", "tag", "confidence", "source", "agent", "depends_on")


def add_memory_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--content", required=True, metavar="TEXT", help="the claim; - reads stdin")
    add("--title", metavar="T", help="default: its first sentence")
    add("--tag", action="append", metavar="T", help="may be repeated")
    add("--confidence", type=float, metavar="X", help="from 0 to 1")
    add("--source", metavar="S", help="where it comes from")
    add("--agent", "--agent-name", metavar="A", help="who writes it")
    add("--depends-on", action="append", metavar="ID", help="a memory it rests on; may be repeated")
    add("--evidence", action="append", metavar="JSON", help="{source, content, reliability}")
    add_json_flag(parser)


def write_memory(route: Route, args: Namespace, **more: object) -> None:
    """Sends the memory in `args`, with `more` fields, and prints what became of it."""
    fields = {name: getattr(args, name) for name in _FIELDS}
    fields["content"] = piped_text() if args.content == "-" else args.content
    try:
        fields["evidence"] = list(map(json.loads, args.evidence or ()))
    except (ValueError, RecursionError) as error:
        raise UsageError('evidence: write it as {"source": "…", "reliability": 0.9}') from error
    reply = call(find_vault(args.vault), route, fields | more)
    tell_masked(reply["masked"])
    tell(reply["notice"])
    for conflict in reply["conflicts"]:
        tell(f"It is in conflict {conflict}: see `hive-brain conflicts`.")
    if args.json:
        print_json(reply)
        return
    verb = _VERBS[reply["outcome"]]
    replacing = f", replacing {', '.join(reply['supersedes'])}" if reply["supersedes"] else ""
    print(styled(f"{verb} {reply['id']}{replacing}\n{reply['path']}"))
