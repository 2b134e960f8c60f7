"""`run`: start a program, with no shell. Gives `.stdout`, `.stderr` and `.text`."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from tempfile import TemporaryFile
from typing import IO, Any

from msgspec import Struct

from hive_aeon.steps.credentials import concealed, from_environment
from hive_aeon.steps.kind import Context, Effects, Result
from hive_aeon.templating import is_template, strings_in
from hive_brain.errors import HiveError
from hive_brain.hive import Hive

KEPT_BYTES = 200_000
MAX_OUTPUT_BYTES = 200_000_000
_GRACE_SECONDS = 2
_NICENESS = 10
_QUOTED_CHARACTERS = 300
_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG|TZ|TMPDIR|SSH_AUTH_SOCK|(LC|XDG)_\w+|HIVE_BRAIN_HOME"
)
_INTERPRETER = re.compile(r"(.*/)?((ba|da|fi|k|z)?sh|python[\d.]*|node|perl|ruby|osascript)")
_CODE_FLAG = re.compile(r"-[a-zA-Z]*[ce]|--eval")


class Arguments(Struct, forbid_unknown_fields=True):
    command: list[str]
    # From the vault's folder.
    cwd: str = "."
    stdin: str = ""
    # The names of further environment variables that the program gets.
    env: tuple[str, ...] = ()


def run(context: Context, arguments: Arguments) -> Result:
    secrets, name = from_environment(arguments.env), arguments.command[0]
    with ExitStack() as stack:
        # Files, unlike pipes, never fill up and are not held open by a stray child.
        stdin, *outputs = files = [stack.enter_context(TemporaryFile()) for _ in range(3)]
        stdin.write(arguments.stdin.encode())
        stdin.seek(0)
        with _started(context, arguments, secrets, files) as process:
            context.wait_until(lambda: _has_ended(process, outputs))
        stdout, stderr = (concealed(_end_of(file), secrets.values()) for file in outputs)
    if code := process.returncode:
        ending = f"exited with {code}" if code > 0 else f"was ended by signal {-code}"
        last_words = " ".join((stderr.strip() or stdout.strip()).splitlines()[-3:])[
            -_QUOTED_CHARACTERS:
        ]
        raise HiveError(f"{name} {ending}: {last_words or 'it printed nothing'}")
    values = {"stdout": stdout, "stderr": stderr, "text": stdout.strip()}
    return Result(f"{name} exited with 0", values, (f"{name} exited with 0",))


def effects(_hive: Hive, typed: dict[str, Any]) -> Effects:
    folder = f" in {typed['cwd']}" if "cwd" in typed else ""
    reads = tuple(f"${name}" for name in strings_in(typed.get("env", ())))
    return Effects(reads=reads, runs=(shlex.join(typed["command"]) + folder,))


def check(typed: dict[str, Any]) -> None:
    command = typed["command"]
    if not isinstance(command, list) or {type(word) for word in command} != {str}:
        raise ValueError("run takes a list such as [git, status], never a shell line")
    if any(map(is_template, [command[0], *strings_in(typed.get("env", ()))])):
        raise ValueError("spell out the program and `env`, since an approval covers them")
    is_interpreted = False
    for word, following in pairwise(command):
        is_interpreted = is_interpreted or bool(_INTERPRETER.fullmatch(word))
        if is_interpreted and _CODE_FLAG.fullmatch(word) and is_template(following):
            raise ValueError(
                f"what is filled in after {word} would run as code; pass it as a later argument"
            )


@contextmanager
def _started(
    context: Context, arguments: Arguments, secrets: dict[str, str], files: Sequence[IO[bytes]]
) -> Iterator[subprocess.Popen[bytes]]:
    """The process. If the block is cut short, it ends with all that it started."""
    vault = context.hive.place.vault
    inherited = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    try:
        process = subprocess.Popen(
            arguments.command,
            stdin=files[0],
            stdout=files[1],
            stderr=files[2],
            cwd=os.path.join(vault, os.path.expanduser(arguments.cwd)),
            env=inherited | {"HIVE_BRAIN_VAULT": vault} | secrets,
            start_new_session=True,  # A group of its own, and no terminal to answer questions on.
        )
    except OSError as error:
        raise HiveError(f"cannot use {error.filename}: {error.strerror}; check it") from error
    try:
        with suppress(OSError):
            os.setpriority(os.PRIO_PGRP, process.pid, _NICENESS)  # Recall comes first.
        yield process
    except BaseException:
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(OSError, subprocess.TimeoutExpired):
                os.killpg(process.pid, number)
                process.wait(_GRACE_SECONDS)
        raise


def _has_ended(process: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]]) -> bool:
    if sum(os.fstat(file.fileno()).st_size for file in outputs) > MAX_OUTPUT_BYTES:
        raise HiveError(f"it printed over {MAX_OUTPUT_BYTES:,} bytes; make it quieter")
    return process.poll() is not None


def _end_of(file: IO[bytes]) -> str:
    start = max(file.seek(0, os.SEEK_END) - KEPT_BYTES, 0)
    file.seek(start)
    if start:
        file.readline()  # Half a credential would not be recognised.
    return file.read().decode(errors="replace")
