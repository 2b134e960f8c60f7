"""Follow this project in a pane beside your agent: the rules that a saved file breaks, the rules in
force, lessons that wait for you, and live events.

example:
  hive-brain watch
"""

import os
import sys
from argparse import ArgumentParser, Namespace

from hive_brain.core.errors import HiveError
from hive_brain.location.find import find_vault
from hive_cli.terminal.confirm import require_terminal


def configure(parser: ArgumentParser) -> None:
    """Adds nothing: `watch` has no options of its own."""


def run(args: Namespace) -> int:
    require_terminal("use `watch`")
    if not sys.stdout.isatty():
        raise HiveError("`watch` draws on a terminal: for a pipe, use `check` or `lesson list`")
    from hive_cli.watch.app import WatchApp

    app = WatchApp(find_vault(args.vault), os.getcwd())
    app.run()
    return app.return_code or 0
