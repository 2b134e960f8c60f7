"""Bring the indexes up to date, through the daemon if one runs. Returns when they match the disk.

example:
  hive-brain index --no-embeddings
"""

import time
from argparse import ArgumentParser, Namespace
from typing import Any

from hive_brain.client import call
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import INDEX, STATUS
from hive_brain.core.text import counted
from hive_brain.hive import Hive
from hive_brain.location.find import find_vault
from hive_cli.reports.long_work import asking, with_progress
from hive_cli.terminal.output import add_json_flag, print_json, tell
from hive_cli.terminal.progress import POLL_SECONDS, Bars


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--no-embeddings", action="store_true", help="keywords only")
    parser.add_argument("--rebuild", action="store_true", help="read every note again")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    dirs = find_vault(args.vault)
    with Bars() as bars:
        status = _read_notes(dirs, bars, rebuild=args.rebuild)
        if not args.no_embeddings:
            _embed(dirs, bars)
            # Notes may have been saved meanwhile.
            if _read_notes(dirs, bars, rebuild=False)["pending_embeddings"]:
                _embed(dirs, bars)
            status = call(dirs, STATUS, {})
    if status["vault_missing"]:
        raise HiveError(status["problems"][0]["reason"])
    if not args.no_embeddings and not status["semantic"] and status["embeddings"]:
        tell(f"Recall will use keywords only: {status['embeddings']}")
    if args.json:
        print_json(status)
        return
    problems = len(status["problems"])
    mention = f"; `hive-brain status` lists {counted(problems, 'problem')}" if problems else ""
    print(f"{counted(status['notes'], 'note')} indexed{mention}.")


def _read_notes(dirs: VaultDirs, bars: Bars, *, rebuild: bool) -> Any:
    with asking(dirs, lambda: Hive.for_indexing(dirs, afresh=rebuild)) as ask:
        return with_progress(ask, INDEX, {"rebuild": rebuild}, bars, "Reading notes")


def _embed(dirs: VaultDirs, bars: Bars) -> None:
    with asking(dirs, lambda: Hive.for_embedding(dirs)) as ask:
        while (status := ask(STATUS, {}))["pending_embeddings"]:
            bars.show("Embedding", status["pending_embeddings"], status["embeddings"])
            time.sleep(POLL_SECONDS)
        bars.show("Embedding", 0)
