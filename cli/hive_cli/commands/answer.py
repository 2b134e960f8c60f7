"""Print the smallest evidence that answers a question, in the notes' own words, with citations.

example:
  hive-brain answer "which database does billing use?" --budget 200
"""

from argparse import ArgumentParser, Namespace

from hive_brain.core.routes import ANSWER
from hive_cli.flags.query import add_query_flags, ask
from hive_cli.terminal.output import DIM, highlighted, print_json, styled


def configure(parser: ArgumentParser) -> None:
    add_query_flags(parser)
    parser.add_argument("--budget", type=int, metavar="TOKENS", help="most tokens (default 500)")


def run(args: Namespace) -> None:
    reply = ask(ANSWER, args, budget=args.budget)
    if args.json:
        print_json(reply)
        return
    print(highlighted(reply["text"], reply["highlights"]))
    if reply["sources"]:
        print()
    for number, source in enumerate(reply["sources"], 1):
        more = source["uri"] or source["title"]
        print(styled(f"[{number}] {source['path']}:{source['line']}  {more}", DIM))
