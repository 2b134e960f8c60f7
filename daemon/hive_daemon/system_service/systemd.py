"""The service as a systemd user unit."""

import os
import re
from pathlib import Path

from hive_daemon.system_service.base import Service, ask_manager


class SystemdUnit(Service):
    session_hint = "log in to a systemd session, or have one kept by `loginctl enable-linger`"

    @property
    def file(self) -> Path:
        settings = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        return Path(settings, "systemd/user", f"{self.name}.service")

    @property
    def output(self) -> str:
        return f"journalctl --user -u {self.name}"

    def render(self) -> str:
        pairs = (f"{name}={value}" for name, value in self._environment().items())
        return self._fill(
            "systemd/hive-brain.service",
            vault=_quoted(self.dirs.vault),
            environment="\n".join(f"Environment={_quoted(pair)}" for pair in pairs),
        )

    def spelled_command(self) -> str:
        # Only a command line expands variables.
        return " ".join(_quoted(word).replace("$", "$$") for word in self._command())

    def enable(self) -> None:
        self._systemctl("enable")  # This also has systemd read the file again.

    def disable(self) -> None:
        self._systemctl("disable", "--now")

    def start(self) -> None:
        self._systemctl("start")

    def stop(self) -> None:
        self._systemctl("stop")

    def pid(self) -> int | None:
        return int(self._systemctl("show", "--property=MainPID", "--value") or 0) or None

    def _systemctl(self, *words: str) -> str:
        return ask_manager("systemctl", "--user", *words, self.file.name)


def _quoted(text: str) -> str:
    escaped = re.sub(r"""[\\"']""", r"\\\g<0>", text).replace("%", "%%")
    return f'"{escaped}"'
