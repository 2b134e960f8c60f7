"""What surrounds the daemon's process: its command line, its secrets and its stray output."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hive_brain.core.daemon import Daemon, find_daemon
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.core.locks import Lock
from hive_brain.location.find import create_state
from hive_brain.location.moves import FOLLOWER_FILE, MOVING_LOCK
from hive_brain.location.state_folder import StateFolder

# A service replaces a daemon that `start` left running, rather than fail beside it for ever.
TAKE_OVER = "--take-over"
SECRETS_FILE = "secrets.env"
# What libraries print past the log.
OUTPUT_FILE = "daemon.out"
MAX_OUTPUT_BYTES = 1_000_000
_TRIM_SECONDS = 5
START_SECONDS = 120


def command_for(dirs: VaultDirs) -> list[str]:
    """The command line that runs the vault's daemon."""
    # -P keeps the working folder off the import path.
    return [sys.executable, "-P", "-m", "hive_daemon", dirs.vault]


def answering_daemon(dirs: VaultDirs) -> Daemon | None:
    """The vault's daemon, if one runs and its API answers."""
    daemon = find_daemon(dirs)
    return daemon if daemon and daemon.is_healthy() else None


@contextmanager
def following_moves(dirs: VaultDirs, command: Callable[[VaultDirs], list[str]]) -> Iterator[None]:
    """Restarts the daemon with `command` if it was ended so that its state could move.

    It stays the same process, so a service manager goes on watching it.
    """
    create_state(dirs)
    with suppress(OSError):
        Path(dirs.file(FOLLOWER_FILE)).write_text(str(os.getpid()))
    try:
        yield
    except SystemExit:
        with suppress(OSError):
            if (lock := Lock(os.path.join(dirs.home, MOVING_LOCK))).is_held_elsewhere():
                with lock:
                    pass
            # The state folder is the daemon's working folder, wherever it is now.
            moved = StateFolder(os.getcwd())
            if moved.path != dirs.state and VaultDirs(moved.last.vault).state == moved.path:
                for number in (signal.SIGTERM, signal.SIGINT):
                    signal.signal(number, signal.SIG_DFL)
                os.execv(sys.executable, command(moved.dirs))
        raise


def read_secrets(home: str) -> dict[str, str]:
    """The `NAME=value` lines of the optional secrets file."""
    file = Path(home, SECRETS_FILE)
    if not file.exists():
        return {}
    from dotenv import dotenv_values

    if file.stat().st_mode & 0o077:
        raise HiveError(f"others may read or change {file}: run `chmod 600` on it")
    try:
        values = dotenv_values(file, interpolate=False, encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise HiveError(f"cannot read {file}: make it your own file, in UTF-8") from error
    return {name: value for name, value in values.items() if value}


def load_secrets(home: str) -> None:
    """Adds the secrets file to the environment. A variable that is already set wins."""
    os.environ.update(read_secrets(home) | dict(os.environ))


def keep_output_short(dirs: VaultDirs) -> None:
    """Keeps daemon.out under its limit, from a thread.

    Whoever started us holds the file open for appending, so it is cut rather than renamed.
    """

    def trim_for_ever() -> None:
        while True:
            time.sleep(_TRIM_SECONDS)
            trim()

    def trim() -> None:
        with suppress(OSError), open(dirs.file(OUTPUT_FILE), "r+b") as file:
            if file.seek(0, os.SEEK_END) > MAX_OUTPUT_BYTES:
                file.seek(-MAX_OUTPUT_BYTES, os.SEEK_END)
                latest = file.read(MAX_OUTPUT_BYTES)
                file.truncate(0)
                Path(f"{file.name}.1").write_bytes(latest)

    trim()  # A daemon that fails at every start never lives to the first turn.
    threading.Thread(target=trim_for_ever, name="output", daemon=True).start()
