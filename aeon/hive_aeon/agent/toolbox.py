"""Carries out one turn's calls: side by side, but in order where one could affect another."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from pathlib import Path
from typing import NamedTuple

import msgspec

from hive_aeon.agent.programs import ToolHooks
from hive_aeon.agent.task import BlockedError, ToolError
from hive_aeon.agent.tools import TOOLS, Tool, ToolEnvironment, spec_of
from hive_brain.core.errors import HiveError
from hive_brain.llm.chat import Message, ToolCall

_AT_ONCE = 8
# ValueError is how a path with a NUL in it fails, and RuntimeError a loop of links.
_FAILURES = (HiveError, OSError, ValueError, RuntimeError)


class _Planned(NamedTuple):
    call: ToolCall
    tool: Tool
    reach: Path

    def collides_with(self, other: "_Planned") -> bool:
        overlaps = self.reach.is_relative_to(other.reach) or other.reach.is_relative_to(self.reach)
        return overlaps and (self.tool.changes_files or other.tool.changes_files)


class Toolbox:
    """The tools that one agent may use."""

    def __init__(self, env: ToolEnvironment, names: tuple[str, ...]) -> None:
        self._env = env
        self._names = dict.fromkeys(names)
        self.specs = tuple(map(spec_of, self._names))
        self.hooks = ToolHooks(env.context, env.folder.root)
        self.blocked: list[str] = []

    def carry_out(self, calls: tuple[ToolCall, ...]) -> list[Message]:
        """Run a turn's calls, and give a whole result for each, in the order of the calls."""
        started: list[tuple[_Planned, Future[Message]]] = []
        outcomes = []
        with ThreadPoolExecutor(_AT_ONCE, "agent-tool") as pool:
            for call in calls:
                try:
                    planned = self._plan(call)
                except _FAILURES as error:
                    outcomes.append(pool.submit(self._failure, call, error))
                    continue
                earlier = [future for other, future in started if planned.collides_with(other)]
                outcomes.append(pool.submit(copy_context().run, self._use, planned, earlier))
                started.append((planned, outcomes[-1]))
        return [outcome.result() for outcome in outcomes]

    def _plan(self, call: ToolCall) -> _Planned:
        if call.name not in self._names:
            raise BlockedError(f"there is no tool {call.name}: use {', '.join(self._names)}")
        try:
            tool = msgspec.json.decode(call.arguments or "{}", type=TOOLS[call.name], strict=False)
        except msgspec.DecodeError as error:
            raise ToolError(f"the arguments do not fit {call.name}: {error}") from error
        return _Planned(call, tool, tool.reach(self._env.folder))

    def _use(self, planned: _Planned, earlier: list[Future[Message]]) -> Message:
        wait(earlier)
        call, tool, _ = planned
        arguments = msgspec.to_builtins(tool)
        try:
            self.hooks.run("before", call.name, arguments=arguments)
            self._env.context.check()
            result = self._result_of(call, tool)
            self.hooks.run(
                "after", call.name, arguments=arguments, result=result.text, failed=result.is_error
            )
        except BlockedError as error:
            return self._failure(call, error)
        return result

    def _result_of(self, call: ToolCall, tool: Tool) -> Message:
        try:
            return Message("tool", self._env.masked(tool.use(self._env)) or "(empty)", (), call.id)
        except _FAILURES as error:
            return self._failure(call, error)

    def _failure(self, call: ToolCall, error: Exception) -> Message:
        text = self._env.masked(str(error))
        if isinstance(error, BlockedError):
            self.blocked.append(text)
        return Message("tool", f"Error: {text}", call_id=call.id, is_error=True)
