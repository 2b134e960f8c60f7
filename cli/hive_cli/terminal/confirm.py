"""Asking a person. Agents and scripts have no terminal, and are refused."""

import sys

from hive_brain.core.errors import HiveError
from hive_cli.terminal.output import styled


def require_terminal(act: str) -> None:
    """Raises unless stdin is a terminal. `act` completes "only a person can"."""
    if not sys.stdin or not sys.stdin.isatty():
        raise HiveError(f"only a person can {act}: run this command in a terminal")


def confirm(question: str) -> bool:
    """Asks a question of yes or no. Anything but yes is no."""
    sys.stdout.flush()
    print(f"{styled(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def ask_passphrase(question: str = "Your passphrase") -> str:
    from getpass import getpass

    sys.stdout.flush()
    try:
        return getpass(f"{question}: ")
    except EOFError as error:
        raise HiveError("no passphrase was given, so nothing was signed") from error
