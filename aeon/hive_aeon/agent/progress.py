"""Notices when an agent is getting nowhere."""

import json
from contextlib import suppress

from hive_brain.llm.chat import Message, ToolCall


class Progress:
    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._failed_last_turn = False

    def is_stalled(self, calls: tuple[ToolCall, ...], results: list[Message]) -> bool:
        """Whether a turn brought nothing new, or was the second in a row in which all failed."""
        pairs = zip(calls, results, strict=True)
        outcomes = {hash((call.name, _canonical(call.arguments), r.text)) for call, r in pairs}
        is_repeat = outcomes <= self._seen
        self._seen |= outcomes
        failed = all(result.is_error for result in results)
        keeps_failing, self._failed_last_turn = failed and self._failed_last_turn, failed
        return is_repeat or keeps_failing

    def forget(self) -> None:
        """After a change to the files or the history, it is fair to look again."""
        self._seen.clear()


def _canonical(arguments: str) -> str:
    with suppress(ValueError):
        return json.dumps(json.loads(arguments), sort_keys=True)
    return arguments
