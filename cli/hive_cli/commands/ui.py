"""Open the dashboard, starting the daemon if need be. Prints an address that signs in once.

example:
  hive-brain ui --no-browser
"""

import webbrowser
from argparse import ArgumentParser, Namespace

from hive_brain.location.find import find_vault
from hive_cli.terminal.output import add_json_flag, print_json, tell
from hive_daemon.control import SIGN_IN, start


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    daemon, is_new = start(find_vault(args.vault))
    reply = daemon.request(SIGN_IN, {})
    tell("Started the daemon; `hive-brain stop` ends it." if is_new else None)
    if args.json:
        print_json(reply)
    else:
        print(reply["url"], flush=True)
    if not args.no_browser and not webbrowser.open(reply["url"]):
        tell(f"No browser was found. Open that within {reply['expires_in_seconds'] // 60} minutes.")
