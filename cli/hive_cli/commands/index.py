"""Bring the indexes up to date, through the daemon if one runs. Returns when they match the disk.

example:
  hive-brain index --no-embeddings
"""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from threading import Thread
from typing import Any

from hive_brain.client import call
from hive_brain.core.daemon import find_daemon
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import INDEX, STATUS, Route
from hive_brain.core.text import counted
from hive_brain.hive import Hive
from hive_brain.location.find import find_vault
from hive_brain.service.operations import run_on
from hive_cli.terminal.output import add_json_flag, print_json, tell
from hive_cli.terminal.progress import Bars

_POLL_SECONDS = 0.2

Ask = Callable[[Route, dict[str, Any]], Any]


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
    with _asking(dirs, lambda: Hive.for_indexing(dirs, afresh=rebuild)) as ask:
        work = _in_background(lambda: ask(INDEX, {"rebuild": rebuild}))
        while bars.are_shown and not wait([work], _POLL_SECONDS).done:
            bars.show("Reading notes", ask(STATUS, {})["pending"])
        bars.show("Reading notes", 0)
        return work.result()


def _embed(dirs: VaultDirs, bars: Bars) -> None:
    with _asking(dirs, lambda: Hive.for_embedding(dirs)) as ask:
        while (status := ask(STATUS, {}))["pending_embeddings"]:
            bars.show("Embedding", status["pending_embeddings"], status["embeddings"])
            time.sleep(_POLL_SECONDS)
        bars.show("Embedding", 0)


@contextmanager
def _asking(
    dirs: VaultDirs, open_hive: Callable[[], AbstractContextManager[Hive]]
) -> Iterator[Ask]:
    """Runs operations in the daemon or, with none, on a hive opened here."""
    if not (daemon := find_daemon(dirs)):
        with open_hive() as hive:
            yield partial(run_on, hive)
        return
    try:
        yield daemon.request
    except OSError as error:
        raise HiveError("the daemon does not answer: run `hive-brain stop`, then retry") from error


def _in_background(step: Callable[[], Any]) -> Future[Any]:
    future: Future[Any] = Future()

    def work() -> None:
        try:
            future.set_result(step())
        except BaseException as error:
            future.set_exception(error)

    # A daemon thread, so that Ctrl-C need not wait for it.
    Thread(target=work, daemon=True).start()
    return future
