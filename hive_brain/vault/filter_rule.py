"""One of Obsidian's /…/ rules. They use look-around, which RE2 lacks, so each match is timed."""

import math
from collections.abc import Callable

import regex

MAX_MATCH_SECONDS = 0.25
MAX_REPEATS = 100_000
_MOST_TIMEOUTS = 3
_COUNT = regex.compile(r"\{([1-9]\d*)")
_COUNT_OF_GROUP = regex.compile(r"[)}]\{([1-9]\d*)")


class FilterRule:
    """Raises ValueError for an expression that cannot be used.

    A path that takes too long is excluded, and so is every path once the rule is given up.
    `on_timeout` is told the path, and whether it is the last that will be tried.
    """

    def __init__(self, expression: str, on_timeout: Callable[[str, bool], None]) -> None:
        # Counted repeats are spelled out in memory, and may stand inside each other.
        largest = max(map(int, _COUNT.findall(expression)), default=1)
        if largest * math.prod(map(int, _COUNT_OF_GROUP.findall(expression))) > MAX_REPEATS:
            raise ValueError(f"its counts multiply to over {MAX_REPEATS:,}")
        try:
            self._pattern = regex.compile(expression, regex.IGNORECASE)
        except (regex.error, RecursionError) as error:
            raise ValueError(error) from error
        self._on_timeout = on_timeout
        self._timeouts = 0

    def excludes(self, path: str) -> bool:
        if self._timeouts >= _MOST_TIMEOUTS:
            return True
        try:
            return bool(self._pattern.search(path, concurrent=False, timeout=MAX_MATCH_SECONDS))
        except TimeoutError:
            self._timeouts += 1
            self._on_timeout(path, self._timeouts >= _MOST_TIMEOUTS)
            return True
