"""`run`: start a program, with no shell. Gives `.stdout`, `.stderr` and `.text`."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import pairwise
from tempfile import TemporaryFile
from typing import IO, Any

from msgspec import Struct

from hive_aeon.runs.processes import (
    MAX_OUTPUT_BYTES,
    inherited_environment,
    is_output_too_large,
    running_program,
    tail_of,
)
from hive_aeon.workflows.step import Context, Effects, Kind, Result, from_environment
from hive_aeon.workflows.templating import is_template, strings_in
from hive_brain.core.errors import HiveError
from hive_brain.core.secrets import concealed
from hive_brain.hive import Hive

KEPT_BYTES = 200_000
_QUOTED_CHARACTERS = 300
_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG|TZ|TMPDIR|SSH_AUTH_SOCK|(LC|XDG)_\w+|HIVE_BRAIN_HOME"
)

_INTERPRETER = re.compile(r"(.*/)?((ba|da|fi|k|z)?sh|python[\d.]*|node|perl|ruby|osascript)")
_CODE_FLAG = re.compile(r"-[a-zA-Z]*[ce]|--eval")
# These count only among the interpreter's own options: later, `-p` may well be a port.
_OWN_CODE_FLAG = re.compile(r"-[a-zA-Z]*[ceEp][a-zA-Z]*|--eval|--print")
_JOINED_CODE_FLAG = re.compile(r"-[a-zA-Z]*?[ceE]|--eval|--print")


class RunArguments(Struct, forbid_unknown_fields=True):
    command: list[str]
    # From the vault's folder.
    cwd: str = "."
    stdin: str = ""
    # The names of further environment variables that the program gets.
    env: tuple[str, ...] = ()


def _run(context: Context, arguments: RunArguments) -> Result:
    secrets, name = from_environment(arguments.env), arguments.command[0]
    vault = context.hive.dirs.vault
    folder = os.path.join(vault, os.path.expanduser(arguments.cwd))
    environment = inherited_environment(_INHERITED) | {"HIVE_BRAIN_VAULT": vault} | secrets
    with ExitStack() as stack:
        outputs = [stack.enter_context(TemporaryFile()) for _ in range(2)]
        starting = running_program(arguments.command, folder, environment, arguments.stdin, outputs)
        try:
            process = stack.enter_context(starting)
        except OSError as error:
            raise HiveError(f"cannot use {error.filename}: {error.strerror}; check it") from error
        context.wait_until(lambda: _has_ended(process, outputs))
        stdout, stderr = (
            concealed(tail_of(file, KEPT_BYTES), secrets.values()) for file in outputs
        )
    if not context.hive.is_daemon:  # No watcher tells later steps what the program changed.
        context.hive.indexer.update()
    if code := process.returncode:
        ending = f"exited with {code}" if code > 0 else f"was ended by signal {-code}"
        last_lines = (stderr.strip() or stdout.strip()).splitlines()[-3:]
        last_words = " ".join(last_lines)[-_QUOTED_CHARACTERS:]
        raise HiveError(f"{name} {ending}: {last_words or 'it printed nothing'}")
    values = {"stdout": stdout, "stderr": stderr, "text": stdout.strip()}
    return Result(f"{name} exited with 0", values, (f"{name} exited with 0",))


def _run_effects(_hive: Hive, typed: dict[str, Any]) -> Effects:
    folder = f" in {typed['cwd']}" if "cwd" in typed else ""
    reads = tuple(f"${name}" for name in strings_in(typed.get("env", ())))
    return Effects(reads=reads, runs=(shlex.join(typed["command"]) + folder,))


def _check_run(typed: dict[str, Any]) -> None:
    command = typed["command"]
    if not isinstance(command, list) or {type(word) for word in command} != {str}:
        raise ValueError("run takes a list such as [git, status], never a shell line")
    if any(map(is_template, [command[0], *strings_in(typed.get("env", ()))])):
        raise ValueError("spell out the program and `env`, since an approval covers them")
    if flag := _flag_of_filled_script(command):
        raise ValueError(
            f"what is filled in after {flag} would run as code; pass it as a later argument"
        )


def _has_ended(process: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]]) -> bool:
    if is_output_too_large(outputs):
        raise HiveError(f"it printed over {MAX_OUTPUT_BYTES:,} bytes; make it quieter")
    return process.poll() is not None


def _flag_of_filled_script(command: list[str]) -> str | None:
    """The flag whose script would be filled in, if there is one."""
    for at, program in enumerate(command, 1):
        if _INTERPRETER.fullmatch(program):
            words = command[at:]
            if flag := _among_options(words) or _anywhere(words):
                return flag
    return None


def _among_options(words: list[str]) -> str | None:
    """The script's flag in `sh -c -- SCRIPT`, `bash -cx SCRIPT` or `node --eval=SCRIPT`."""
    flag = None
    for word in words:
        if is_template(word):
            return joined[0] if (joined := _JOINED_CODE_FLAG.match(word)) else flag
        if not word.startswith("-"):
            break
        if _OWN_CODE_FLAG.fullmatch(word):
            flag = word
    return None


def _anywhere(words: list[str]) -> str | None:
    """The script's flag after an option with a value, as in `bash -o pipefail -c SCRIPT`."""
    pairs = pairwise(words)
    return next(
        (flag for flag, then in pairs if _CODE_FLAG.fullmatch(flag) and is_template(then)), None
    )


RUN = Kind(RunArguments, _run, _run_effects, "command", _check_run)
