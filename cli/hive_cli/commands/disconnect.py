"""Remove what `connect` added, and nothing else, from this project's settings and the user's.

With no AGENT, from all of them.

example:
  hive-brain disconnect cursor --project
"""

from argparse import ArgumentParser, Namespace

from hive_brain.agents.table import AGENTS
from hive_cli.connect.agent_settings import AgentSettings, named_agents
from hive_cli.connect.changes import disconnect
from hive_cli.connect.report import add_connect_flags, print_changes
from hive_cli.terminal.output import tell


def configure(parser: ArgumentParser) -> None:
    level = parser.add_mutually_exclusive_group()
    level.add_argument("--user", action="store_true", help="only from the user's settings")
    level.add_argument("--project", action="store_true", help="only from this project's")
    add_connect_flags(parser)


def run(args: Namespace) -> None:
    agents = named_agents(args.agents) or AGENTS.values()
    levels = [args.user] if args.user or args.project else [False, True]
    targets = [AgentSettings(agent, user=user) for agent in agents for user in levels]
    changes = disconnect(targets, dry_run=args.dry_run)
    print_changes(changes, args)
    tell(None if changes else "Nothing was connected.")
