"""Reads a command line for the guards. It catches mistakes; it is no sandbox."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hive_aeon.agent.task import BlockedError
from hive_brain.core.shell import split_commands

_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "eval"}
# Programs and shell words that another command follows.
_WRAPPERS = {
    *("sudo", "doas", "env", "nice", "nohup", "time", "timeout", "xargs", "command", "exec"),
    *("busybox", "find", "if", "then", "else", "while", "do", "!", "{"),
}
_REDIRECTIONS = (">", ">>", "&>", "&>>", ">|")
_SCRIPT_OPTION = re.compile(r"-[a-zA-Z]*[cC]|--(?:init-)?command")
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
_WRITERS = {"rm", "mv", "tee", "touch", "mkdir", "rmdir", "unlink", "truncate"}

_FORCE_PUSH = re.compile(r"git push(?: .*)? (?:--force\S*|--mirror|-[a-z]*f[a-z]*|\+\S+)(?: |$)")
_DESTRUCTIVE = re.compile(
    r"""(?x)
      (?:sudo|doas|shred|dd|mkfs\S*|wipefs|fdisk|shutdown|reboot|halt|killall|pkill)(?:\s|$)
    | (?:rm|chmod|chown)(?:\s.*)?\s(?:--recursive|-[a-zA-Z]*[rR])
    | rm\s.*\*
    | find\s.*(?:-delete|-exec\S*\s\S*rm\s)
    | rsync\s.*--delete
    | git\s(?:
        reset\s.*--hard | clean\s(?:.*\s)?(?:--force|-[a-zA-Z]*f) | stash\s(?:drop|clear)
      | checkout\s(?:.*\s)?(?:--|\.|-f|--force)(?:\s|$) | restore\s(?!--staged\s[^-]*$)
      | branch\s(?:.*\s)?-D | push\s(?:.*\s)?(?:--delete|-d\s|:\S)
    )"""
)


def simple_commands(words: Sequence[str]) -> Iterator[list[str]]:
    """Each command that these words may run, seen through shells and wrappers such as `env`."""
    if not words:
        return
    program = os.path.basename(words[0])
    is_wrapped = program in _WRAPPERS or "=" in words[0]
    # Where a wrapper's own options end is not known, so any word may start the command.
    for start in range(len(words) if is_wrapped else 1):
        program, rest = os.path.basename(words[start]), list(words[start + 1 :])
        yield [program, *(_past_git_options(rest) if program == "git" else rest)]
        if program in _SHELLS:
            takes_script = program == "eval" or any(map(_SCRIPT_OPTION.match, rest))
            for script in rest:
                for command in _split(script, must_parse=takes_script):
                    yield from simple_commands(command)


def is_force_push(command: list[str]) -> bool:
    return bool(_FORCE_PUSH.match(" ".join(command)))


def is_destructive(command: list[str]) -> bool:
    return bool(_DESTRUCTIVE.match(" ".join(command)))


def written_paths(command: list[str]) -> list[str]:
    """The files that a redirection or a well-known program would change."""
    program, *rest = command
    paths = [word for before, word in pairwise(command) if before in _REDIRECTIONS]
    operands = [word for word in rest if not word.startswith(("-", ">", "<"))]
    if program in _WRITERS:
        paths += operands
    elif program in ("cp", "ln", "install"):
        paths += operands[-1:]
    elif program == "sed" and any(word.startswith(("-i", "--in-place")) for word in rest):
        paths += operands[1:]
    return [path for path in paths if path != os.devnull]


def _split(script: str, *, must_parse: bool) -> list[list[str]]:
    """The commands in a shell's argument, which may also be mere text for a script in a file."""
    try:
        return split_commands(script)
    except ValueError as error:
        if not must_parse:
            return []
        raise BlockedError(f"the guards cannot read this script ({error}): simplify it") from error


def _past_git_options(words: list[str]) -> list[str]:
    while words and words[0].startswith("-"):
        words = words[2 if words[0] in _GIT_OPTIONS_WITH_VALUE else 1 :]
    return words
