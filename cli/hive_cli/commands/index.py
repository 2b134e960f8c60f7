"""Bring the indexes up to date, through the daemon if one runs. Returns when they match the disk.

example:
  hive-brain index --no-embeddings
"""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from threading import Thread
from typing import Any

from hive_brain.client import call, find_daemon
from hive_brain.errors import HiveError
from hive_brain.place import Place, find_place
from hive_brain.routes import INDEX, STATUS
from hive_cli.output import add_json_flag, counted, print_json, tell
from hive_cli.progress import Bars

_POLL_SECONDS = 0.2

Step = Callable[[], Any]


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--no-embeddings", action="store_true", help="keywords only")
    parser.add_argument("--rebuild", action="store_true", help="read every note again")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    place = find_place(args.vault)
    daemon = find_daemon(place)
    steps = _in_daemon if daemon and daemon.is_healthy() else _here
    with steps(place, args) as (reindex, look), Bars() as bars:
        keywords = _in_background(reindex)
        while not _ends_soon(keywords):
            bars.show("Reading notes", look()["pending"])
        bars.show("Reading notes", 0)
        status = keywords.result()
        while not args.no_embeddings and (waiting := status["pending_embeddings"]):
            bars.show("Embedding", waiting, status["embeddings"])
            time.sleep(_POLL_SECONDS)
            if not (status := look())["pending_embeddings"]:
                bars.show("Embedding", 0)
    if status["vault_missing"]:
        raise HiveError(status["problems"][0]["reason"])
    if not args.no_embeddings and not status["semantic"]:
        tell(f"Recall will use keywords only: {status['embeddings']}")
    if args.json:
        print_json(status)
        return
    problems = len(status["problems"])
    mention = f"; `hive-brain status` lists {counted(problems, 'problem')}" if problems else ""
    print(f"{counted(status['notes'], 'note')} indexed{mention}.")


@contextmanager
def _in_daemon(place: Place, args: Namespace) -> Iterator[tuple[Step, Step]]:
    def look() -> Any:
        if not (status := call(place, STATUS, {}))["running"]:
            raise HiveError("the daemon stopped meanwhile: run `hive-brain index` again")
        return status

    yield lambda: call(place, INDEX, {"rebuild": args.rebuild}), look


@contextmanager
def _here(place: Place, args: Namespace) -> Iterator[tuple[Step, Step]]:
    from msgspec import to_builtins

    from hive_brain.hive import Hive
    from hive_brain.status import IndexRequest, NoFields, reindex, status

    with Hive.for_indexing(place, embeddings=not args.no_embeddings) as hive:
        yield (
            lambda: to_builtins(reindex(hive, IndexRequest(args.rebuild))),
            lambda: to_builtins(status(hive, NoFields())),
        )


def _in_background(step: Step) -> Future[Any]:
    future: Future[Any] = Future()

    def work() -> None:
        try:
            future.set_result(step())
        except BaseException as error:
            future.set_exception(error)

    # A daemon thread, so that Ctrl-C need not wait for it.
    Thread(target=work, daemon=True).start()
    return future


def _ends_soon(future: Future[Any]) -> bool:
    return bool(wait([future], _POLL_SECONDS).done)
