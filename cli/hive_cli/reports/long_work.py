"""Runs an operation that takes long, and shows how much of it is left."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from threading import Thread
from typing import Any

from hive_brain.core.daemon import find_daemon
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import STATUS, Route
from hive_brain.hive import Hive
from hive_brain.service.operations import run_on
from hive_cli.terminal.progress import POLL_SECONDS, Bars

Ask = Callable[[Route, dict[str, Any]], Any]


def with_progress(ask: Ask, route: Route, fields: dict[str, Any], bars: Bars, name: str) -> Any:
    """An operation's reply. Meanwhile the bar of that name shows what `status` has pending."""
    work = _in_background(lambda: ask(route, fields))
    while not wait([work], POLL_SECONDS).done:
        if bars.is_due:
            bars.show(name, ask(STATUS, {})["pending"])
    bars.show(name, 0)
    return work.result()


@contextmanager
def asking(dirs: VaultDirs, open_hive: Callable[[], AbstractContextManager[Hive]]) -> Iterator[Ask]:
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
