"""Run the daemon in the foreground, until Ctrl-C or SIGTERM.

example:
  hive-brain serve --port 7717
"""

import os
import sys
from argparse import ArgumentParser, Namespace

from hive_brain.location.find import find_vault
from hive_daemon.process import following_moves, load_secrets


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="N", help="default: 7717, or any free port")


def run(args: Namespace) -> None:
    dirs = find_vault(args.vault)
    load_secrets(dirs.home)  # Before the imports: some libraries read the environment in theirs.
    from hive_daemon.server.life import serve

    port = [] if args.port is None else ["--port", str(args.port)]
    again = [sys.executable, os.path.abspath(sys.argv[0]), "serve", *port, "--vault"]
    with following_moves(dirs, lambda moved: [*again, moved.vault]):
        serve(dirs, args.port, log_to_terminal=True)
