"""Starts and stops the background daemon from another process, and names its route for `ui`."""

import subprocess
from contextlib import suppress
from pathlib import Path

from hive_brain.core.daemon import Daemon, end_daemon, find_daemon, wait_for
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.core.locks import Lock
from hive_brain.core.routes import Route
from hive_brain.location.find import create_state
from hive_brain.vault.disks import DiskFullError, is_full, reporting_unwritable
from hive_daemon.process import OUTPUT_FILE, START_SECONDS, answering_daemon, command_for
from hive_daemon.system_service import service_for
from hive_daemon.system_service.base import ManagerError, start_service

# The one route whose function is a method: the daemon calls it on its own `Sessions`.
SIGN_IN = Route("POST", "/v1/ui/sign-in", "hive_daemon.dashboard.session:Sessions.sign_in_address")


def start(dirs: VaultDirs) -> tuple[Daemon, bool]:
    """Starts the daemon unless it runs. Returns it once it answers, and whether it is new."""
    create_state(dirs)
    with reporting_unwritable(dirs.state), Lock(dirs.file("start.lock")):
        if daemon := find_daemon(dirs):
            if not daemon.is_healthy():
                raise HiveError(f"daemon {daemon.pid} does not answer: run `hive-brain stop` first")
            return daemon, False
        if (service := service_for(dirs)).is_installed() and not service.is_outdated():
            with suppress(ManagerError):  # With no manager at hand, it runs unwatched.
                return start_service(service), True
        return _start_process(dirs), True


def stop(dirs: VaultDirs) -> bool:
    """Ends the daemon, so that no service starts it again. False if none was running."""
    was_running = find_daemon(dirs) is not None
    if (service := service_for(dirs)).is_installed():
        with suppress(ManagerError):
            service.stop()
    return end_daemon(dirs) or was_running


def _start_process(dirs: VaultDirs) -> Daemon:
    output = Path(dirs.file(OUTPUT_FILE))
    with output.open("ab") as file:
        file.truncate(0)
        process = subprocess.Popen(
            command_for(dirs),
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            start_new_session=True,
        )
    wait_for(lambda: process.poll() is not None or answering_daemon(dirs), START_SECONDS)
    if daemon := answering_daemon(dirs):
        return daemon
    process.terminate()
    if is_full(dirs.state):  # Then it could not even say why.
        raise DiskFullError(dirs.state)
    last_line = output.read_text(errors="replace").strip().rpartition("\n")[2]
    raise HiveError(f"the daemon did not start: {last_line or f'see {output}'}")
