"""Picks the command, and turns whatever goes wrong into one line and an exit code."""

import os
import sys

from hive_brain import __version__
from hive_brain.core.commands import COMMANDS
from hive_brain.core.errors import HiveError, UsageError


def main() -> int:
    """Runs the command in `sys.argv`, and returns its exit code."""
    # Our arrays are small: a BLAS thread pool only costs start-up time and idle CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        code = _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except HiveError as error:
        return _fail(str(error), error.exit_code)
    except BrokenPipeError:  # `| head` has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if os.environ.get("HIVE_BRAIN_DEBUG"):
            raise
        return _fail(f"{type(error).__name__}: {error} (HIVE_BRAIN_DEBUG=1 shows where)", 1)
    return code


def _dispatch(words: list[str]) -> int:
    position = _command_position(words)
    if position is None:
        if "--version" in words:
            print(f"hive-brain {__version__}")
            return 0
        asked = words in (["-h"], ["--help"])
        print(_overview(), file=sys.stdout if asked else sys.stderr)
        return 0 if asked else 2
    name = words.pop(position)
    if name == "help":
        return _dispatch([*words, "--help"])
    if not any(name in group for group in COMMANDS.values()):
        raise UsageError(_unknown(name))
    if name == "hook" and not {"-h", "--help"} & set(words):
        from hive_cli.hooks.run import run_hook

        run_hook(words)
    return _run(name, words)


def _run(name: str, words: list[str]) -> int:
    from hive_cli.parser import parser_for  # A hook has no time for argparse.

    args = parser_for(name).parse_args(words)
    vars(args).setdefault("vault", None)
    return int(args.command(args) or 0)


def _command_position(words: list[str]) -> int | None:
    """Finds the first word that is neither a flag nor the value of `--vault`."""
    for position, word in enumerate(words):
        if not word.startswith("-") and words[max(position - 1, 0) : position] != ["--vault"]:
            return position
    return None


def _overview() -> str:
    lines = [
        "usage: hive-brain [--vault DIR] COMMAND [options]",
        "",
        "Shared memory for people and their coding agents, kept in an Obsidian vault.",
    ]
    for heading, group in COMMANDS.items():
        lines += ["", f"{heading}:", *(f"  {name:<14}{about[0]}" for name, about in group.items())]
    example = '  hive-brain init ~/Notes && hive-brain start && hive-brain answer "what is this?"'
    ending = ["", "example:", example, "", "`hive-brain COMMAND --help` explains each one."]
    return "\n".join(lines + ending)


def _unknown(name: str) -> str:
    from hive_cli.parser import suggestion

    hint = suggestion(name, (known for group in COMMANDS.values() for known in group))
    return f"there is no command {name!r}; {hint or 'see `hive-brain --help`'}"


def _fail(message: str, code: int) -> int:
    print(f"hive-brain: {' '.join(message.splitlines())}", file=sys.stderr)
    return code
