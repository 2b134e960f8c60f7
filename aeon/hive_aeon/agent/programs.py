"""Runs a program for an agent or a hook, with a time limit and none of our credentials."""

import re
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hive_aeon.processes import end_group, end_of, floods, inherited, started

if TYPE_CHECKING:
    from hive_aeon.steps.kind import Context

_INHERITED = re.compile("PATH|HOME|USER|LANG|LC_ALL|TZ|TMPDIR")
_KEPT_BYTES = 2_000_000


class Finished(NamedTuple):
    # None if it was stopped.
    code: int | None
    output: str


def run_program(
    context: "Context", words: Sequence[str], folder: Path, seconds: float, given: str = ""
) -> Finished:
    """Nothing that the program starts outlives the call. Of a flood of output, the end is kept."""
    limited = context._replace(deadline=min(context.deadline, time.monotonic() + seconds))
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as output:
        stdin.write(given.encode())
        stdin.seek(0)
        with started(words, str(folder), inherited(_INHERITED), [stdin, output, output]) as process:
            with suppress(TimeoutError):
                limited.wait_until(lambda: process.poll() is not None or floods([output]))
            code = process.returncode
            end_group(process)
        return Finished(code, end_of(output, _KEPT_BYTES))
