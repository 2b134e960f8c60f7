"""Runs the user's own programs before and after each tool."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from hive_aeon.agent.errors import BlockedError
from hive_aeon.agent.programs import run_program
from hive_brain.llm.settings import Hook

if TYPE_CHECKING:
    from hive_aeon.steps.kind import Context

_BLOCKS = 2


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

    def _fault_of(self, hook: Hook, event: dict[str, Any]) -> str | None:
        # Not in the agent's folder, where the agent could have written the hook's script.
        home = Path(self._context.hive.place.home)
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
