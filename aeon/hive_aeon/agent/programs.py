"""Runs programs for an agent, and the user's own before and after each tool."""

import json
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from hive_aeon.agent.task import BlockedError
from hive_aeon.runs.processes import end_group, end_of, floods, inherited, started
from hive_brain.core.settings import ToolHook

if TYPE_CHECKING:
    from hive_aeon.workflows.step import Context

_INHERITED = re.compile("PATH|HOME|USER|LANG|LC_ALL|TZ|TMPDIR")
_KEPT_BYTES = 2_000_000

_BLOCKS = 2


class Finished(NamedTuple):
    # None if it was stopped.
    code: int | None
    output: str


def run_program(
    context: "Context", words: Sequence[str], folder: Path, seconds: float, given: str = ""
) -> Finished:
    """Nothing that the program starts outlives the call. Of a flood of output, the end is kept."""
    with (
        tempfile.TemporaryFile() as output,
        started(words, str(folder), inherited(_INHERITED), given, [output]) as process,
    ):
        with suppress(TimeoutError):
            context.within(seconds).wait_until(
                lambda: process.poll() is not None or floods([output])
            )
        code = process.returncode
        end_group(process)
        return Finished(code, end_of(output, _KEPT_BYTES))


class Hooks:
    """A hook reads the event as JSON. It exits 0 to allow and 2 to block; all else is a fault."""

    def __init__(self, context: "Context", folder: Path) -> None:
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
