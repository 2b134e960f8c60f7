"""What a systemd unit and a LaunchAgent have in common."""

import os
import re
import shlex
import subprocess
import time
from abc import ABC, abstractmethod
from importlib.resources import files
from pathlib import Path

from hive_brain.core.daemon import Daemon, wait_for
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.vault.files import digest_of
from hive_daemon.process import START_SECONDS, TAKE_OVER, answering_daemon, command_for

_MARK = b"Written by `hive-brain service install`"
# Where things are, and never a credential: those belong in the secrets file.
_CARRIED = (
    *("PATH", "PYTHONPATH", "OPENBLAS_NUM_THREADS", "XDG_CACHE_HOME", "SSL_CERT_FILE"),
    *("HF_HOME", "HF_HUB_CACHE", "HF_XET_CACHE", "HF_HUB_OFFLINE", "HF_ENDPOINT"),
)
_URL_WITH_CREDENTIAL = re.compile(r"://.*[@?]")
_UNWRITABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_MANAGER_SECONDS = 60
_ASK_MANAGER_SECONDS = 1


class ManagerError(HiveError):
    """systemctl or launchctl is missing, has no session to talk to, or refused."""


class Service(ABC):
    """One vault's service. `start` and `stop` leave it installed, to start at the next login."""

    # How to get a session in which the manager answers.
    session_hint: str

    def __init__(self, dirs: VaultDirs, former_state: str | None = None) -> None:
        """With `former_state`, stands for the service installed before the vault moved."""
        self.dirs = dirs
        self.is_from_before_a_move = former_state is not None
        state = former_state or dirs.state
        words = re.findall(r"[a-z0-9]+", os.path.basename(state).rpartition("-")[0].lower()[:40])
        self.name = "-".join(["hive-brain", *words, digest_of(os.fsencode(state))[:8]])

    @property
    @abstractmethod
    def file(self) -> Path:
        """The unit or property list that defines it."""

    @property
    @abstractmethod
    def output(self) -> str:
        """Where a person finds what the process printed."""

    @abstractmethod
    def render(self) -> str:
        """The text of its file."""

    @abstractmethod
    def spelled_command(self) -> str:
        """The command line as it stands in the file."""

    @abstractmethod
    def enable(self) -> None:
        """Has the manager start it at login."""

    @abstractmethod
    def disable(self) -> None:
        """Stops it, and undoes `enable`."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def pid(self) -> int | None:
        """The id of its process, if the manager runs one now."""

    def renewed(self) -> "Service":
        """The service as it would be installed now, under the vault's present path."""
        return type(self)(self.dirs)

    def is_installed(self) -> bool:
        return os.path.isfile(self.file) and _MARK in self.file.read_bytes()

    def is_outdated(self) -> bool:
        """Whether it starts another install of hive-brain than this one."""
        return self.is_installed() and self.spelled_command().encode() not in self.file.read_bytes()

    def refuse_foreign_file(self) -> None:
        """Raises if a file that we did not write is in its place."""
        if os.path.lexists(self.file) and not self.is_installed():
            raise HiveError(f"{self.file} was not written by hive-brain, so it is left alone")

    def _command(self) -> list[str]:
        *program, vault = command_for(self.dirs)
        # Its file names the old path, which leads here.
        return program if self.is_from_before_a_move else [*program, vault, TAKE_OVER]

    def _environment(self) -> dict[str, str]:
        found = {name: value for name in _CARRIED if (value := os.environ.get(name))}
        carried = {k: v for k, v in found.items() if not _URL_WITH_CREDENTIAL.search(v)}
        return {"HIVE_BRAIN_HOME": self.dirs.home} | carried

    def _fill(self, template: str, **values: str) -> str:
        for text in (*self._command(), *self._environment().values()):
            if _UNWRITABLE.search(text):
                raise HiveError(f"{text!r} holds a control character or is not UTF-8: rename it")
        text = (files("hive_brain_data") / template).read_text()
        return text.format(name=self.name, command=self.spelled_command(), **values)


def ask_manager(*command: str) -> str:
    """Runs systemctl or launchctl and returns its output. Raises ManagerError if it fails."""
    try:
        done = subprocess.run(
            command, capture_output=True, errors="replace", timeout=_MANAGER_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = error.strerror if isinstance(error, OSError) else "no answer"
        raise ManagerError(f"cannot run {command[0]} ({cause})") from error
    if done.returncode:
        raise ManagerError(f"`{shlex.join(command)}` failed ({' '.join(done.stderr.split())})")
    return done.stdout


def start_service(service: Service) -> Daemon:
    """Starts the service, and returns its daemon once that answers."""
    service.start()
    deadline = time.monotonic() + START_SECONDS
    while not (daemon := wait_for(lambda: answering_daemon(service.dirs), _ASK_MANAGER_SECONDS)):
        if not service.pid() or time.monotonic() > deadline:
            raise HiveError(
                f"the service did not start: run `hive-brain doctor`, or see {service.output}"
            )
    return daemon
