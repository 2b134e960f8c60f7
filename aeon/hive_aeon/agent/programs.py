"""Runs a program for an agent or a hook, with a time limit and none of our credentials."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_PASSED_ON = ("PATH", "HOME", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR")
_MAX_OUTPUT_BYTES = 2_000_000


class Finished(NamedTuple):
    # None if it was stopped.
    code: int | None
    output: str


def run_program(
    words: Sequence[str], folder: Path, seconds: float, deadline: float, given: str = ""
) -> Finished:
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            words,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        with process:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(given.encode(), min(seconds, deadline - time.monotonic()))
            code = process.returncode
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(max(0, output.tell() - _MAX_OUTPUT_BYTES))
        return Finished(code, output.read().decode(errors="replace"))
