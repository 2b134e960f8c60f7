"""Replace a memory with a new version. The old one stays in the vault.

It keeps the title, tags and evidence unless you give others, and your own properties. Its
dependencies move to their newest versions. If that changes nothing, nothing is written.

example:
  hive-brain evolve --memory-id 01JB… --content "Billing runs on Postgres 17." --reason upgrade
"""

from argparse import ArgumentParser, Namespace

from hive_brain.core.routes import EVOLVE
from hive_cli.flags.new_memory import add_memory_flags, write_memory


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--memory-id", required=True, metavar="ID", help="its id or path")
    add_memory_flags(parser)
    parser.add_argument("--reason", metavar="R", help="why it changed")


def run(args: Namespace) -> None:
    write_memory(EVOLVE, args, memory_id=args.memory_id, reason=args.reason)
