"""The daemon's life: take the locks, start the parts, serve, and stop them in order."""

import ctypes
import json
import logging
import os
import platform
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import FrameType

import uvicorn

from hive_aeon.duties.loop import DutyLoop
from hive_aeon.routes import ROUTES
from hive_aeon.workflows.step import STOPPING
from hive_brain.core.background import background_worker
from hive_brain.core.daemon import DAEMON_FILE, DAEMON_LOCK, HOST, TOKEN_FILE
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.core.locks import Lock
from hive_brain.core.settings import Settings, load_settings
from hive_brain.hive import DaemonParts, Hive, running_vectors
from hive_brain.index.access import own_index
from hive_brain.index.indexer import Indexer
from hive_brain.location.find import create_state
from hive_brain.service.events import ChangeReporter
from hive_brain.service.status import settings_problems
from hive_brain.vault.disks import reporting_full_disk
from hive_brain.vault.problem import Problem
from hive_daemon.server.app import create_app, load_token
from hive_daemon.server.follower import Follower
from hive_daemon.server.journalist import Journalist
from hive_daemon.server.watcher import Watcher

_LOG_BYTES = 2_000_000
# Room for the longest query, percent-encoded. The other parser stops at 64 KB with no message.
_MAX_HEAD_BYTES = 512 * 1024
_M_ARENA_MAX, _ARENAS = -8, 2

log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        STOPPING.set()  # The server waits for open requests, and one may be a long run.
        super().handle_exit(sig, frame)


def serve(dirs: VaultDirs, port: int | None, *, log_to_terminal: bool) -> None:
    """Run until SIGTERM or SIGINT."""
    settings = load_settings(dirs.home)
    create_state(dirs)
    sys.setswitchinterval(0.001)  # How long a query can wait for a background thread's turn.
    _limit_arenas()
    os.chdir(dirs.state)  # Hold on to no folder of the user's, and read no `.env` there.
    # uvicorn passes these on once it has stopped serving; the parts then stop as the stack unwinds.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, _exit)
    with reporting_full_disk(dirs.state), ExitStack() as stack:
        stack.enter_context(_sole_daemon(dirs))
        _configure_logging(dirs, to_terminal=log_to_terminal)
        listener = stack.enter_context(_listen(port, settings.port))
        port = listener.getsockname()[1]
        url, token = f"http://{HOST}:{port}", load_token(dirs.file(TOKEN_FILE))
        app = create_app(stack.enter_context(_running_hive(dirs, settings, url)), ROUTES, token)
        Path(dirs.file(DAEMON_FILE)).write_text(json.dumps({"pid": os.getpid(), "port": port}))
        stack.callback(Path(dirs.file(DAEMON_FILE)).unlink, missing_ok=True)
        log.info("serving %s on %s", dirs.vault, url)
        config = uvicorn.Config(
            app,
            http="h11",
            h11_max_incomplete_event_size=_MAX_HEAD_BYTES,
            ws="none",
            lifespan="off",
            proxy_headers=False,
            log_config=None,
            access_log=False,  # Queries are private.
            timeout_graceful_shutdown=3,
        )
        _Server(config).run([listener])


@contextmanager
def _running_hive(dirs: VaultDirs, settings: Settings, url: str) -> Iterator[Hive]:
    """Build the hive from its parts and start them. They stop in the reverse order."""

    def problems(hive: Hive) -> list[Problem]:
        found = watcher.problems() + follower.problems() + aeon.problems()
        # The follower names a bad setting too, as it stops there.
        told = "\n".join(problem.reason for problem in found)
        return found + [each for each in settings_problems(hive) if each.reason not in told]

    with ExitStack() as stack:
        indexer = stack.enter_context(own_index(dirs, settings, may_start_workers=True))
        vectors = stack.enter_context(running_vectors(dirs, settings, indexer))
        watcher = Watcher(dirs.vault, settings.watch, indexer)
        worker = stack.enter_context(ExitStack())
        run_later = worker.enter_context(background_worker())
        parts = DaemonParts(url, watcher.wait_for_edits, run_later, problems)
        hive = Hive(dirs, settings, indexer, vectors=vectors, daemon=parts)
        stack.callback(hive.close)
        hive.writer.recover()
        aeon, follower = DutyLoop(hive), Follower(hive)
        for part in (ChangeReporter(hive), follower, watcher, aeon, Journalist(hive)):
            part.start()
            stack.callback(part.stop)
        # The worker stops first, so that the index still follows what its last jobs write.
        stack.callback(worker.close)
        stack.callback(_give_up_first_indexing, indexer)
        yield hive


def _give_up_first_indexing(indexer: Indexer) -> None:
    """Stop an indexer that is at its first comparison, as the worker's jobs would wait for it."""
    if not indexer.scanned.is_set():
        indexer.stop()


def _limit_arenas() -> None:
    """Cap glibc's memory pools: it would keep 15 MB for each thread that Tantivy starts."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, _ARENAS)


def _exit(_number: int, _frame: object) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)  # A second one must not cut the clean-up short.
    raise SystemExit(0)


@contextmanager
def _sole_daemon(dirs: VaultDirs) -> Iterator[None]:
    lock = Lock(dirs.file(DAEMON_LOCK))
    # Clients touch this lock for an instant to see whether a daemon runs.
    if not lock.acquire(timeout=0.5):
        raise HiveError(f"a daemon already runs for {dirs.vault}: `hive-brain stop` ends it")
    try:
        Path(dirs.file(DAEMON_FILE)).unlink(missing_ok=True)
        yield
    finally:
        lock.release()


def _listen(asked: int | None, preferred: int) -> socket.socket:
    try:
        return socket.create_server((HOST, preferred if asked is None else asked))
    except (OSError, OverflowError) as error:
        if asked is not None:
            raise HiveError(f"cannot listen on port {asked} ({error}): choose another") from error
    return socket.create_server((HOST, 0))


def _configure_logging(dirs: VaultDirs, *, to_terminal: bool) -> None:
    file = RotatingFileHandler(dirs.file("daemon.log"), "a", _LOG_BYTES, 2, "utf-8")
    logging.raiseExceptions = False  # A line that finds no room is dropped.
    logging.basicConfig(
        format="%(asctime)s %(levelname)s %(name)s: %(message)s",
        handlers=[file, logging.StreamHandler()] if to_terminal else [file],
    )
    for package in ("hive_brain", "hive_aeon", "hive_daemon"):
        logging.getLogger(package).setLevel(logging.INFO)
