"""Runs one hook. Whatever goes wrong, the agent gets a harmless answer in time, and exit code 0."""

from __future__ import annotations

import _thread
import json
import os
import sys
import time

from hive_brain.agents.table import AGENTS, EDIT_EVENTS, EVENTS, Agent
from hive_brain.core.daemon import find_daemon
from hive_brain.core.errors import HiveError, UsageError
from hive_brain.core.routes import HOOK
from hive_brain.location.find import find_vault
from hive_cli.hooks.payloads import event_fields, read_payload, running_agent
from hive_cli.hooks.responses import response_for
from hive_cli.terminal.piped import piped_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

DEADLINE_SECONDS = 4
# With no daemon, the hook has to load the library and bring the index up to date.
DEADLINE_WITHOUT_DAEMON_SECONDS = 8
MAX_PAYLOAD_BYTES = 16_000_000
_BLOCKED = 2
_TOO_SLOW = "hive-brain did not answer in time, so no rules were applied; see `hive-brain status`"


def run_hook(words: list[str]) -> NoReturn:
    """Answers the hook and exits. `words` are its arguments; unknown ones are passed over."""
    hook = _Hook()
    _thread.start_new_thread(hook.end_at_deadline, ())
    try:
        reply = hook.ask(words.copy())
    except BaseException as error:
        error_text = f"hive-brain: {' '.join(str(error).splitlines()) or repr(error)}"
        # Whoever connected a vault counts on its rules, and agents hide a hook's stderr.
        must_be_shown = "--vault" in words and "session-start" in words
        hook.end({"notice": error_text} if must_be_shown else {}, error_text)
    hook.end(reply)


class _Hook:
    """One call of a hook, ended by its reply or by its deadline, whichever comes first."""

    def __init__(self) -> None:
        self._agent: Agent | None = None
        self._event = ""
        self._seconds = DEADLINE_SECONDS
        self._ending = _thread.allocate_lock()

    def ask(self, words: list[str]) -> Any:
        """Reads the arguments and the payload, and returns the operation's reply."""
        vault, home = _option(words, "--vault"), _option(words, "--home")
        name, event, *_ = (*(word for word in words if not word.startswith("-")), "", "")
        if name not in AGENTS or event not in EVENTS:
            raise UsageError("unknown agent or event; see `hive-brain hook --help`")
        self._agent, self._event = AGENTS[name], event
        payload = read_payload(b"" if sys.stdin.isatty() else piped_bytes(MAX_PAYLOAD_BYTES))
        self._agent = running_agent(self._agent, payload)
        if os.environ.get("HIVE_BRAIN_HOOKS", "").strip().lower() in ("off", "0", "false"):
            return {}
        fields = event_fields(self._agent, event, payload)
        if event in EDIT_EVENTS and not fields["edits"]:
            return {}
        if home:
            os.environ["HIVE_BRAIN_HOME"] = home
        return self._call(vault, fields)

    def _call(self, vault: str | None, fields: dict[str, Any]) -> Any:
        """Runs the operation. Unlike `client.call` it checks no health: it is safe to repeat."""
        dirs = find_vault(vault)
        if daemon := find_daemon(dirs):
            try:
                return daemon.request(HOOK, fields)
            except (OSError, HiveError):
                pass  # Locked rules hold even when it hangs, or finds an edit too large.
        else:
            self._seconds = DEADLINE_WITHOUT_DAEMON_SECONDS
        from hive_brain.service.operations import run_here

        return run_here(dirs, HOOK, fields)

    def end_at_deadline(self) -> None:
        """Ends a hook that takes too long. On a thread: a signal would wait for native code."""
        started = time.monotonic()
        while (left := started + self._seconds - time.monotonic()) > 0:
            time.sleep(left)
        self.end({"notice": _TOO_SLOW}, _TOO_SLOW)

    def end(self, reply: dict[str, str], error_text: str = "") -> NoReturn:
        """Prints the response and exits the process. A second caller waits for that exit."""
        self._ending.acquire()
        code = 0
        try:
            response = response_for(self._agent, self._event, **reply) if self._agent else {}
            if self._agent and self._agent.dialect == "exit-code":
                code, error_text = (_BLOCKED, reply["deny"]) if response else (0, error_text)
            else:
                print(json.dumps(response), flush=True)
            if error_text:
                print(error_text, file=sys.stderr, flush=True)
        finally:
            os._exit(code)


def _option(words: list[str], flag: str) -> str | None:
    """Takes the flag and its value out of the words."""
    for position, word in enumerate(words):
        if word.startswith(f"{flag}="):
            return words.pop(position).partition("=")[2]
        if word == flag and position + 1 < len(words):
            del words[position]
            return words.pop(position)
    return None
