"""Answer an agent's hook: read its JSON on stdin, and print what it should be told.

`connect` sets this up. It exits 0 whatever goes wrong, and 2 only to block an edit in Windsurf.
HIVE_BRAIN_HOOKS=off switches it off.

example:
  hive-brain hook claude-code session-start < /dev/null
"""

from argparse import ArgumentParser

from hive_brain.agents.table import AGENTS, EVENTS


def configure(parser: ArgumentParser) -> None:
    """Declares the arguments for `--help`. `main` hands a real call to `hive_cli.hooks.run`."""
    parser.add_argument("agent", metavar="AGENT", help=", ".join(AGENTS))
    parser.add_argument("event", metavar="EVENT", help=", ".join(EVENTS))
    parser.add_argument("--home", metavar="DIR", help="in place of HIVE_BRAIN_HOME")
