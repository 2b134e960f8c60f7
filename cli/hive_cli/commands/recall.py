"""List the notes that match a query, best first, each with its best passage.

example:
  hive-brain recall "billing database" --type decision --since 30d
  hive-brain recall -- --force        (a query that starts with a dash)
"""

from argparse import ArgumentParser, Namespace

from hive_brain.core.routes import RECALL
from hive_cli.flags.query import add_query_flags, ask
from hive_cli.terminal.output import BOLD, DIM, highlighted, print_json, styled, tell


def configure(parser: ArgumentParser) -> None:
    add_query_flags(parser)
    parser.add_argument("-n", "--limit", type=int, metavar="N", help="most hits (default 8)")
    parser.add_argument("--explain", action="store_true", help="show what each score is made of")


def run(args: Namespace) -> None:
    reply = ask(RECALL, args, limit=args.limit, explain=args.explain or None)
    if args.json:
        print_json(reply)
        return
    for typed, term in reply["corrections"].items():
        tell(f"Searching for {term!r} in place of {typed!r}.")
    if not reply["hits"]:
        tell("No note matches.")
    elif reply["tier"] == "agent-memory" and not args.scope:
        tell("Typed memories answer this; --scope full-vault searches every note.")
    for rank, hit in enumerate(reply["hits"], 1):
        title = " > ".join(dict.fromkeys(filter(None, (hit["title"], hit["heading"]))))
        marks = [mark for mark in ("stale", "disputed") if hit[mark]]
        marks += ["its files have changed since"] if hit["changed_files"] else []
        who = (hit["agent"], hit["project"]) if hit["conversation"] else ()
        facts = "  ".join(
            filter(None, (f"{hit['path']}:{hit['line']}", hit["type"], *who, hit["date"], *marks))
        )
        lines = [
            f"{rank}. {styled(title, BOLD)}",
            styled(facts, DIM),
            *highlighted(hit["excerpt"], hit["highlights"]).split("\n"),
        ]
        if hit["uri"]:
            lines.append(styled(hit["uri"], DIM))
        if hit["explain"]:
            parts = "  ".join(f"{name} {share:+.2f}" for name, share in hit["explain"].items())
            lines.append(styled(f"score {hit['score']:.2f} = {parts}", DIM))
        print("\n   ".join(lines), end="\n\n")
