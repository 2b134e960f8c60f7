"""Give coding agents the memory: write their hooks, MCP entry and skills.

With no AGENT, every one that is found on this machine. All other settings stay as they are.
On a terminal it offers history and its journal.
Run it again after you move the vault or hive-brain.

example:
  hive-brain connect claude-code codex --user --history --no-journal
"""

from argparse import ArgumentParser, Namespace

from hive_brain.agents.table import AGENTS
from hive_brain.core.daemon import find_daemon
from hive_brain.core.dirs import default_vault
from hive_brain.core.errors import NotFoundError
from hive_brain.location.find import find_vault
from hive_cli.connect.agent_settings import AgentSettings, detected_agents, named_agents
from hive_cli.connect.changes import connect
from hive_cli.connect.offers import add_offer_flags, make_offers
from hive_cli.connect.report import add_connect_flags, print_changes
from hive_cli.terminal.output import tell


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--user", action="store_true", help="for all projects, not this one")
    add_offer_flags(parser)
    add_connect_flags(parser)


def run(args: Namespace) -> None:
    agents = named_agents(args.agents) or detected_agents()
    if not agents:
        raise NotFoundError(f"no coding agent was found; name one of {', '.join(AGENTS)}")
    dirs = find_vault(args.vault)
    targets = [AgentSettings(agent, user=args.user) for agent in agents]
    print_changes(connect(targets, dirs, dry_run=args.dry_run), args)
    if args.dry_run:
        return
    for target in targets:
        tell(target.next_step)
    if not args.user:
        tell("These settings hold this machine's paths: keep them out of commits, or use --user.")
    if (default := default_vault()) not in (None, dirs.vault):
        tell(f"Your own commands still use {default} by default: `init --default` changes that.")
    make_offers(dirs, args)
    if not find_daemon(dirs):
        tell("Hooks are much faster with the daemon: run `hive-brain start`.")
