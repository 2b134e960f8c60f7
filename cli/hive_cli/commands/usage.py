"""Show the tokens that your coding agents and hive-brain have used, and their estimated cost.

example:
  hive-brain usage --by day --since 7d
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from hive_brain.agents.table import agent_homes
from hive_brain.client import call
from hive_brain.core.routes import USAGE
from hive_brain.core.text import counted, dollars
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import BOLD, add_json_flag, print_json, styled, tell

_GROUPINGS = ("model", "agent", "conversation", "source", "day")
_COUNTS = ("calls", "input_tokens", "cached_tokens", "output_tokens")
_HEADINGS = ("calls", "input", "of it cached", "output", "est. cost")
_ROWS_IN_OVERVIEW = 7


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--by", choices=_GROUPINGS, help="all of one grouping; default: an overview"
    )
    parser.add_argument("--since", metavar="WHEN", help="a date, or an age such as 7d")
    parser.add_argument("--until", metavar="WHEN", help="a date, which is included, or an age")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    fields = {"by": args.by, "since": args.since, "until": args.until, "home": agent_homes()}
    report = call(find_vault(args.vault), USAGE, fields)
    for problem in report["problems"]:
        tell(f"{problem['path']}: {problem['reason']}")
    if args.json:
        print_json(report)
        return
    if report["totals"]["calls"]:
        _print_table(report, args.by)
    else:
        print("No model calls were found.")
    if unpriced := report["totals"]["unpriced_calls"]:
        print(f"The cost leaves out {counted(unpriced, 'call')} of unknown price (+).")
    print(f"\n{styled(report['recap']['text'])}")


def _print_table(report: dict[str, Any], by: str | None) -> None:
    lines: list[tuple[str | None, list[str]]] = []
    for grouping in [by] if by else _GROUPINGS:
        rows = report["by"][grouping]
        if not by:
            rows = rows[-_ROWS_IN_OVERVIEW:] if grouping == "day" else rows[:_ROWS_IN_OVERVIEW]
        lines.append((BOLD, [grouping, *_HEADINGS]))
        lines += ((None, _cells(row[grouping], row)) for row in rows)
        if more := len(report["by"][grouping]) - len(rows):
            lines.append((None, [f"{more:,} more: --by {grouping}"]))
        lines.append((None, [""]))
    lines.append((BOLD, _cells("total", report["totals"])))
    whole = (cells for _, cells in lines if len(cells) > 1)
    first, *widths = (max(map(len, column)) for column in zip(*whole, strict=True))
    for style, (name, *cells) in lines:
        print(
            styled("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip(), style)
        )


def _cells(name: str, row: dict[str, Any]) -> list[str]:
    cost, mark = row["estimated_cost"], "+" if row["unpriced_calls"] else ""
    price = "unpriced" if cost is None else dollars(cost) + mark
    return [name, *(f"{row[count]:,}" for count in _COUNTS), price]
