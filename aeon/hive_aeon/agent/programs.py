"""Runs a program for an agent or a hook, with a time limit and none of our credentials."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from hive_aeon.steps.kind import Context

_PASSED_ON = ("PATH", "HOME", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR")
_KEPT_BYTES, _FLOOD = 2_000_000, 200_000_000


class Finished(NamedTuple):
    # None if it was stopped.
    code: int | None
    output: str


def run_program(
    context: "Context", words: Sequence[str], folder: Path, seconds: float, given: str = ""
) -> Finished:
    """Nothing that the program starts outlives the call. Of a flood of output, the end is kept."""
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    limited = context._replace(deadline=min(context.deadline, time.monotonic() + seconds))
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as output:
        stdin.write(given.encode())
        stdin.seek(0)
        process = subprocess.Popen(
            words,
            cwd=folder,
            env=environment,
            stdin=stdin,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            with suppress(TimeoutError):
                limited.wait_until(lambda: process.poll() is not None or output.tell() > _FLOOD)
            code = process.returncode
        finally:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if output.seek(max(0, output.tell() - _KEPT_BYTES)):
            output.readline()  # It may start within a credential.
        return Finished(code, output.read().decode(errors="replace"))
