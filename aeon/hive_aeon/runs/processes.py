"""Starts other programs, ends them with all that they started, and reads what they printed."""

import os
import re
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO

MAX_OUTPUT_BYTES = 200_000_000
_GRACE_SECONDS = 2
_NICENESS = 10


def inherited_environment(names: re.Pattern[str]) -> dict[str, str]:
    """Those of our environment variables whose names match."""
    return {name: value for name, value in os.environ.items() if names.fullmatch(name)}


@contextmanager
def running_program(
    command: Sequence[str],
    folder: str,
    environment: Mapping[str, str],
    given: str,
    outputs: Sequence[IO[bytes]],
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program, and end it if the block is cut short.

    It reads `given`, and prints to one file or, with its errors apart, to two. Files, unlike pipes,
    never fill up and are not held open by a stray child.
    """
    with TemporaryFile() as stdin:
        stdin.write(given.encode())
        stdin.seek(0)
        process = subprocess.Popen(
            command,
            stdin=stdin,
            stdout=outputs[0],
            stderr=outputs[-1],
            cwd=folder,
            env=environment,
            start_new_session=True,  # A group of its own, and no terminal to answer questions on.
        )
    try:
        with suppress(OSError):
            os.setpriority(os.PRIO_PGRP, process.pid, _NICENESS)  # Recall comes first.
        yield process
    except BaseException:
        end_group(process)
        raise


def end_group(process: subprocess.Popen[bytes]) -> None:
    """End a program and all that it started, by force if it does not go."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(_GRACE_SECONDS)


def is_output_too_large(outputs: Sequence[IO[bytes]]) -> bool:
    return sum(os.fstat(file.fileno()).st_size for file in outputs) > MAX_OUTPUT_BYTES


def tail_of(file: IO[bytes], size: int) -> str:
    """The whole lines among a file's last `size` bytes."""
    start = max(file.seek(0, os.SEEK_END) - size, 0)
    file.seek(start)
    if start:
        file.readline()  # Half a credential would not be recognised.
    return file.read().decode(errors="replace")
