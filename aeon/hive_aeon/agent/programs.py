"""Runs programs for an agent, and the user's hooks before and after each tool."""

import json
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from hive_aeon.agent.task import BlockedError
from hive_aeon.runs.processes import (
    end_group,
    inherited_environment,
    is_output_too_large,
    running_program,
    tail_of,
)
from hive_aeon.workflows.step import Context
from hive_brain.core.settings import ToolHook

_INHERITED = re.compile("PATH|HOME|USER|LANG|LC_ALL|TZ|TMPDIR")
_KEPT_BYTES = 2_000_000

_BLOCKS = 2


class Finished(NamedTuple):
    # None if it was stopped.
    code: int | None
    output: str


def run_program(
    context: Context, words: Sequence[str], folder: Path, seconds: float, given: str = ""
) -> Finished:
    """Run a program, and give the end of its output. Nothing that it starts outlives the call."""
    with (
        tempfile.TemporaryFile() as output,
        running_program(
            words, str(folder), inherited_environment(_INHERITED), given, [output]
        ) as process,
    ):
        with suppress(TimeoutError):
            context.within(seconds).wait_until(
                lambda: process.poll() is not None or is_output_too_large([output])
            )
        code = process.returncode
        end_group(process)
        return Finished(code, tail_of(output, _KEPT_BYTES))


class ToolHooks:
    """Runs the user's hooks around each tool call.

    A hook reads the event as JSON. It exits 0 to allow and 2 to block; all else is a fault.
    """

    def __init__(self, context: Context, folder: Path) -> None:
        self.faults: list[str] = []
        self._context = context
        self._folder = folder

    def run(self, when: Literal["before", "after"], tool: str, **details: Any) -> None:
        event = {"when": when, "tool": tool, "run": self._context.run_id, **details}
        for hook in self._context.hive.settings.agent_hooks:
            if hook.when == when and tool in (hook.tools or [tool]):
                if not (fault := self._fault_of(hook, event | {"folder": str(self._folder)})):
                    continue
                self.faults.append(f"the hook {hook.run[0]} {fault}")
                if hook.enforcement:
                    raise BlockedError(f"a required hook {fault} {when} {tool}")

    def _fault_of(self, hook: ToolHook, event: dict[str, Any]) -> str | None:
        # Not in the agent's folder, where the agent could have written the hook's script.
        home = Path(self._context.hive.dirs.home)
        try:
            done = run_program(
                self._context, hook.run, home, hook.timeout_seconds, json.dumps(event)
            )
        except OSError as error:
            return f"could not start ({error.strerror})"
        if done.code == _BLOCKS:
            raise BlockedError(f"a hook objects {hook.when} {event['tool']}: {done.output.strip()}")
        if done.code is None:
            return "timed out"
        return f"exited with {done.code}" if done.code else None
