"""Serve the memory to an agent over MCP, on stdin and stdout. `connect` sets this up.

tools: search_memory answer read_note handoff list_conversations remember get_team_rules
propose_memory capabilities

example:
  hive-brain mcp --vault ~/Notes --agent my-agent
"""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--agent", metavar="NAME", help="who writes (default: the client's name)")


def run(args: Namespace) -> None:
    from hive_cli.mcp_server import create_server  # `--help` need not wait for the SDK.

    create_server(args.vault, args.agent).run()
