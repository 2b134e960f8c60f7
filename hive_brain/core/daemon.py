"""A vault's daemon, seen from another process: finding it, asking it and ending it.

Agents do this before every prompt, and start-up is most of what they wait for. So it speaks
HTTP/1.0 over a bare socket: `http.client` alone would cost more than the whole request.
"""

from __future__ import annotations

import json
import os
import socket
import time
from collections.abc import Callable

from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError, NotFoundError, UsageError
from hive_brain.core.locks import Lock
from hive_brain.core.routes import Route

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    T = TypeVar("T")

HOST = "127.0.0.1"
LOOPBACK = ("localhost", HOST, "::1")
DAEMON_LOCK = "daemon.lock"
DAEMON_FILE = "daemon.json"
TOKEN_FILE = "token"
MAX_BODY_BYTES = 4_000_000

# After this much silence the daemon must prove that it is busy rather than hung.
_PATIENCE_SECONDS = 1.0
_STOP_SECONDS = 20
_POLL_SECONDS = 0.02
_ERRORS = {error.http_status: error for error in (UsageError, NotFoundError)}


class Daemon:
    """A running daemon, seen from outside."""

    def __init__(self, pid: int, port: int, token: str) -> None:
        self.pid = pid
        self.url = f"http://{HOST}:{port}"
        self._port = port
        self._token = token

    def is_healthy(self) -> bool:
        """Whether it answers a health check in time."""
        try:
            return self._exchange("GET", "/health", b"", patient=False)[0] == 200
        except OSError:
            return False

    def request(self, route: Route, fields: dict[str, Any]) -> Any:
        """Send a request and return the reply.

        Raises OSError when none comes, and HiveError when the daemon refuses.
        """
        if route.method == "GET":
            from urllib.parse import urlencode  # Hooks only post, and are spared its import.

            query = urlencode(fields, doseq=True, errors="replace")
            status, body = self._exchange("GET", f"{route.path}?{query}", b"")
        else:
            status, body = self._exchange(route.method, route.path, json.dumps(fields).encode())
        try:
            reply = json.loads(body)
        except ValueError as error:
            raise ConnectionError("its reply was cut off") from error
        if status != 200:
            raise _ERRORS.get(status, HiveError)(reply["detail"])
        return reply

    def _exchange(
        self, method: str, target: str, body: bytes, *, patient: bool = True
    ) -> tuple[int, bytes]:
        """One HTTP request: its reply's status and body. `patient` waits for a busy daemon."""
        refuse_large_body(body)  # The daemon would hang up before it was all sent.
        head = (
            f"{method} {target} HTTP/1.0\r\nHost: {HOST}:{self._port}\r\n"
            f"Authorization: Bearer {self._token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        received = bytearray()
        with socket.socket() as connection:
            connection.settimeout(_PATIENCE_SECONDS)
            connection.connect((HOST.encode(), self._port))  # A str would load the IDNA codec.
            connection.sendall(head.encode() + body)
            while True:
                try:
                    if not (chunk := connection.recv(1 << 16)):
                        break
                    received += chunk
                except TimeoutError:
                    if not (patient and self.is_healthy()):
                        raise
        reply_head, separator, reply_body = bytes(received).partition(b"\r\n\r\n")
        if not separator or not reply_head.startswith(b"HTTP/"):
            raise ConnectionError("it closed the connection")
        return int(reply_head.split(None, 2)[1]), reply_body


def find_daemon(dirs: VaultDirs) -> Daemon | None:
    """The vault's running daemon, or None.

    The lock is checked first: a dead daemon's port may be anyone's.
    """
    if not Lock(dirs.file(DAEMON_LOCK)).is_held_elsewhere():
        return None
    try:
        with open(dirs.file(DAEMON_FILE), "rb") as address, open(dirs.file(TOKEN_FILE)) as token:
            return Daemon(token=token.read().strip(), **json.load(address))
    except (FileNotFoundError, ValueError):
        return None  # It is still starting.


def end_daemon(dirs: VaultDirs) -> bool:
    """Stop the vault's daemon, by force if it hangs. False if none was running."""
    # Imported here, since they would cost every prompt a millisecond.
    import signal
    from contextlib import suppress

    lock = Lock(dirs.file(DAEMON_LOCK))
    # One that is starting or stopping holds the lock but has no address.
    wait_for(lambda: find_daemon(dirs) or not lock.is_held_elsewhere(), _STOP_SECONDS)
    if daemon := find_daemon(dirs):
        for numbers in ((signal.SIGTERM, signal.SIGCONT), (signal.SIGKILL,)):
            with suppress(ProcessLookupError):
                for number in numbers:
                    os.kill(daemon.pid, number)
            if wait_for(lambda: not lock.is_held_elsewhere(), _STOP_SECONDS):
                break
    if lock.is_held_elsewhere():
        raise HiveError(f"the daemon does not stop: end the process that holds {dirs.state}")
    return daemon is not None


def refuse_large_body(body: bytes | bytearray) -> None:
    """Raise UsageError for a request's body that is larger than the daemon takes."""
    if len(body) > MAX_BODY_BYTES:
        raise UsageError(f"the request's body is over {MAX_BODY_BYTES:,} bytes; send less")


def wait_for(condition: Callable[[], T], seconds: float) -> T:
    """Poll a condition for up to `seconds`, and return its first true value or else its last."""
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return value
