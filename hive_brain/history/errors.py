"""Finds the lines of a command's output that tell what went wrong."""

import re
from bisect import bisect
from functools import cache
from itertools import accumulate, islice
from typing import Any

from hive_brain.core.text import shortened

_MOST_LINES, _LONGEST_LINE, _MOST_CHARACTERS = 10, 300, 1200
# Without a line that names an error, the last few have to do.
_LAST_LINES = 3

# What tools print only when they fail.
_FAILURE = (
    r"\b(?:FAIL(?:ED)?|ERROR|[1-9]\d* (?:failed|failing|errors?)|Error \d|command not found)\b"
    r"|\bERR!|\b(?:[Ee]rror|fatal)(?:\[\w+\]| TS\d+)?:|(?m:^(?:Traceback |panic: |CONFLICT \())"
    r"|(?m:^[\w.]+(?:Error|Exception): )|(?m:^\S+\.\w+:\d+:\d+: )"
)
# Lines that name an error. Those that only hint at one fill what room they leave.
_NAMES_ERROR = re.compile(
    r"E {2,}\S|[\w.$]*(?:Error|Exception|Exit|Interrupt)\b(?: \[\w+\])?: |\S+\.\w+:\d+:\d+: \S"
    r"|CONFLICT \(|Caused by: |(?:--- FAIL:|FAILED|not ok|[✗✕×●]) \S|npm (?:ERR!|error) \w"
    r"|\d+:\d+ +error |.*?\b(?:(?i:error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+)?: ?\S|panicked at"
    r"|command not found|[Nn]o such file or|[Pp]ermission denied)"
)
_HINTS_AT_ERROR = re.compile(
    r"\b(?:errors?|fail(?:ed|ure|s)?|fatal|exception|cannot|can't|could not|couldn't|unable to"
    r"|not found|no such|denied|refused|rejected|invalid|unknown|undefined|unexpected|expected"
    r"|missing|timed out|timeout|killed|segmentation fault|want|got|should)\b"
)
_NOISE = re.compile(
    r"(?:Process exited with code|Exit [Cc]ode:?|exit status) \d+$|[\W_]*$|FAIL$|hint: |</?[\w-]+>$"
    r"|=== \w+ |--- (?:PASS|SKIP)|ok\s|\?\s|[✓✔] |.* PASSED\b|(?:\[\S+\] )?\$ |at .*:\d+\)?$"
    r"|(?:\S+ ){0,5}(?:INFO|DEBUG)\b|.*\b0 (?:failed|errors?)\b|File \".*\", line \d"
    r"|\S+ (?:warning|note): "
    r"|(?:return|raise|throw|func|def|//) |\w+ .*\) (?:\w+ )?\{$"  # The source that a tool quotes.
)
# The second line says why the test failed.
_FAILED_TEST = re.compile(r"--- FAIL: .*\n\S+:\d+: |.*\bpanicked at\b")
_TERMINAL_CODES = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


def looks_failed(output: str) -> bool:
    """Whether an output tells of a failure, whatever the exit code."""
    return bool(_failure().search(output.encode(errors="replace")))


def without_colours(output: str) -> str:
    return _TERMINAL_CODES.sub("", output)


def error_lines(output: str) -> str:
    """The few lines that a person would paste when asking for help, in their order."""
    stripped = (shortened(line.strip(), _LONGEST_LINE) for line in output.splitlines())
    lines = [line for line in dict.fromkeys(stripped) if not _NOISE.match(line)]
    named = [place for place, line in enumerate(lines) if _NAMES_ERROR.match(line)]
    reasons = [at + 1 for at in named if _FAILED_TEST.match("\n".join(lines[at : at + 2]))]
    hinted = (place for place, line in enumerate(lines) if _HINTS_AT_ERROR.search(line.lower()))
    best = sorted({*named, *reasons} - {len(lines)})
    places = [*dict.fromkeys([*best, *islice(hinted, _MOST_LINES)])][:_MOST_LINES]
    places = places or [*range(len(lines))[-_LAST_LINES:]]
    kept = places[: bisect([*accumulate(len(lines[place]) for place in places)], _MOST_CHARACTERS)]
    return "\n".join(lines[place] for place in sorted(kept))


@cache
def _failure() -> Any:
    import re2  # Every output is searched, and this is many times as fast as `re`.

    return re2.compile(_FAILURE.encode())
