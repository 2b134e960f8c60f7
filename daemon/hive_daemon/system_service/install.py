"""Installs, removes and describes a vault's service."""

from contextlib import suppress
from typing import TypedDict

from hive_brain.core.atomic import create_file
from hive_brain.core.daemon import Daemon, end_daemon, find_daemon
from hive_brain.core.errors import HiveError
from hive_brain.core.settings import load_settings
from hive_brain.location.find import create_state
from hive_daemon.process import read_secrets
from hive_daemon.system_service.base import ManagerError, Service, start_service


class ServiceStatus(TypedDict):
    """What `service status --json` prints."""

    name: str
    file: str
    output: str
    installed: bool
    # Whether the vault's daemon is the service's process.
    running: bool
    pid: int | None
    problem: str | None


def install(service: Service) -> Daemon:
    """Writes the service's file and starts it, in the place of any daemon that runs."""
    dirs, earlier, service = service.dirs, service, service.renewed()
    service.refuse_foreign_file()
    text = service.render()
    # What the daemon would refuse is better said here than in a log, every ten seconds.
    load_settings(dirs.home)
    read_secrets(dirs.home)
    create_state(dirs)
    if earlier.is_from_before_a_move:
        with suppress(ManagerError):
            earlier.disable()
    for file in (earlier.file, service.file):
        file.unlink(missing_ok=True)
    create_file(service.file, text.encode(), mode=0o644)
    try:
        service.enable()
        service.stop()
        end_daemon(dirs)
        return start_service(service)
    except ManagerError as error:
        raise HiveError(
            f"{service.file} is written, but {error}: {service.session_hint} and run "
            "`hive-brain service install` again, or use `hive-brain start`"
        ) from error


def uninstall(service: Service) -> bool:
    """Stops the service and removes its file. False if there was none."""
    service.refuse_foreign_file()
    if not service.is_installed():
        return False
    try:
        service.disable()
    except ManagerError as error:
        if find_daemon(service.dirs):  # It may be the service's, which would be restarted.
            raise HiveError(f"{error}: run `hive-brain stop`, and then this again") from error
    service.file.unlink()
    return True


def service_status(service: Service) -> ServiceStatus:
    pid, daemon, problem = None, find_daemon(service.dirs), None
    if is_installed := service.is_installed():
        try:
            pid = service.pid()
        except ManagerError as error:
            problem = f"{error}: {service.session_hint}"
    if service.is_from_before_a_move:
        problem = problem or "it names the vault's old path: run `hive-brain service install`"
    if service.is_outdated():
        problem = "it starts another install of hive-brain: run `hive-brain service install`"
    return ServiceStatus(
        name=service.name,
        file=str(service.file),
        output=service.output,
        installed=is_installed,
        running=daemon is not None and daemon.pid == pid,
        pid=pid,
        problem=problem,
    )
