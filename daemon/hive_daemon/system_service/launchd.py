"""The service as a LaunchAgent."""

import os
import re
from html import escape
from pathlib import Path

from hive_daemon.process import OUTPUT_FILE
from hive_daemon.system_service.base import ManagerError, Service, ask_manager

_PID = re.compile(r"^\tpid = (\d+)$", re.MULTILINE)


class LaunchAgent(Service):
    session_hint = "log in at the Mac's own screen"

    @property
    def file(self) -> Path:
        return Path.home() / "Library/LaunchAgents" / f"{self.name}.plist"

    @property
    def output(self) -> str:
        return self.dirs.file(OUTPUT_FILE)

    def render(self) -> str:
        pairs = self._environment().items()
        return self._fill(
            "launchd/hive-brain.plist",
            environment="".join(f"<key>{name}</key>{_string(value)}" for name, value in pairs),
            output=escape(self.output),
        )

    def spelled_command(self) -> str:
        return "".join(map(_string, self._command()))

    def enable(self) -> None:
        ask_manager("launchctl", "enable", self._target)

    def disable(self) -> None:
        self.stop()  # With its file gone, nothing loads it again.

    def start(self) -> None:
        if self._description():
            ask_manager("launchctl", "kickstart", self._target)
        else:
            ask_manager("launchctl", "bootstrap", _domain(), str(self.file))

    def stop(self) -> None:
        if self._description():
            ask_manager("launchctl", "bootout", self._target)

    def pid(self) -> int | None:
        found = _PID.search(self._description())
        return int(found[1]) if found else None

    @property
    def _target(self) -> str:
        return f"{_domain()}/{self.name}"

    def _description(self) -> str:
        """What launchctl prints about the service. Empty if it is not loaded."""
        try:
            return ask_manager("launchctl", "print", self._target)
        except ManagerError:
            ask_manager("launchctl", "print", _domain())  # Or is there no session at all?
            return ""


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _string(text: str) -> str:
    return f"<string>{escape(text)}</string>"
