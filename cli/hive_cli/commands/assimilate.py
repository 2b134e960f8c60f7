"""Find existing files to reuse for a task, with reasons and licences. Nothing is copied.

example:
  hive-brain assimilate "retry requests with backoff" --reject old/retry.py --reason "no jitter"
"""

import os
import sys
from argparse import ArgumentParser, Namespace

from hive_aeon.routes import ASSIMILATE
from hive_brain.client import call
from hive_brain.core.dirs import VaultDirs
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import BOLD, DIM, add_json_flag, print_json, styled, tell


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("task", nargs="+", metavar="TASK", help="what is to be built")
    parser.add_argument("--limit", "-n", type=int, metavar="N", help="files to show (default 10)")
    parser.add_argument("--github", action="store_true", help="send its main words to GitHub too")
    parser.add_argument(
        "--reject", action="append", default=[], metavar="PATH", help="never offer it for this task"
    )
    parser.add_argument("--reason", metavar="R", help="why it is rejected")
    parser.add_argument("--afresh", action="store_true", help="forget this task's earlier searches")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    dirs = find_vault(args.vault)
    fields = {name: getattr(args, name) for name in ("limit", "github", "reason", "afresh")}
    fields["reject"] = [_as_reported(dirs, path) for path in args.reject]
    reply = call(dirs, ASSIMILATE, fields | {"task": " ".join(args.task), "cwd": os.getcwd()})
    if args.json:
        print_json(reply)
        return
    for file in reply["files"]:
        about = f"{file['origin']}, licence: {file['licence'] or 'unknown'}"
        print(f"{styled(file['path'], BOLD)}  {styled(about, DIM)}\n  {styled(file['reason'])}")
    sys.stdout.flush()  # The account of the search follows the files, in a pipe too.
    tell(None if reply["files"] else "Nothing to reuse was found.")
    for source in reply["searched"]:
        counts = "{read:,} read, {skipped:,} known already, {rejected:,} rejected".format(**source)
        tell(f"{source['origin']} {source['source']}: {source['problem'] or counts}")
    for path, reason in reply["rejected"].items():
        tell(f"rejected {path}: {reason}")


def _as_reported(dirs: VaultDirs, path: str) -> str:
    """The path as the search reports it: real, and relative to the vault if it is inside."""
    if not os.path.exists(path):
        return path
    return os.path.realpath(path).removeprefix(f"{dirs.vault}/")
