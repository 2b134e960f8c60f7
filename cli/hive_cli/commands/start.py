"""Start the daemon in the background. Returns once its API answers; indexing goes on.

If the vault has a service, that is started.

example:
  hive-brain start --vault ~/Notes
"""

from argparse import ArgumentParser, Namespace

from hive_brain.location.find import find_vault
from hive_cli.terminal.output import add_json_flag, print_json
from hive_daemon.control import start


def configure(parser: ArgumentParser) -> None:
    add_json_flag(parser)


def run(args: Namespace) -> None:
    dirs = find_vault(args.vault)
    daemon, is_new = start(dirs)
    if args.json:
        print_json({"started": is_new, "url": daemon.url, "pid": daemon.pid})
    else:
        print(f"{'Serving' if is_new else 'Already serving'} {dirs.vault} on {daemon.url}")
