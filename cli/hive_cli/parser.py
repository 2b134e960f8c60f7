"""The argument parser that every command starts from."""

from __future__ import annotations

from argparse import (
    SUPPRESS,
    Action,
    ArgumentParser,
    Namespace,
    RawDescriptionHelpFormatter,
    _SubParsersAction,
)
from importlib import import_module

from hive_brain.core.errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, NoReturn


class _Formatter(RawDescriptionHelpFormatter):
    def __init__(self, prog: str, **options: object) -> None:
        # argparse would import shutil to ask the terminal, on every run.
        super().__init__(prog, width=100)


class _Actions(_SubParsersAction):  # type: ignore[type-arg]
    """A command's actions. Each one's help is its summary and the examples that are about it."""

    manual = ""

    def add_parser(self, name: str, **options: Any) -> Any:
        summary, prog = options["help"], f"{self._prog_prefix} {name} "
        examples = [line for line in self.manual.splitlines() if f"  {prog}" in f"{line} "]
        about = "\n".join([f"{summary[0].upper()}{summary[1:]}.", "", "example:", *examples])
        return super().add_parser(name, description=about, **options)


class Parser(ArgumentParser):
    """A parser that takes `--vault`, raises UsageError, and suggests what a typo may have meant."""

    def __init__(self, prog: str, description: str | None = None, **options: object) -> None:
        super().__init__(
            prog, description=description, formatter_class=_Formatter, allow_abbrev=False
        )
        self.add_argument("--vault", metavar="DIR", default=SUPPRESS, help="the vault to use")
        self.actions: dict[str, Parser] = {}

    def add_subparsers(self, **options: Any) -> Any:
        actions: Any = super().add_subparsers(action=_Actions, prog=self.prog, **options)
        actions.manual, self.actions = self.description or "", actions.choices
        return actions

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> tuple[Namespace, Any]:  # type: ignore[override]
        """Parses, and refuses unknown words here, where an action's own flags are at hand."""
        parsed, unknown = super().parse_known_args(args, namespace)
        if unknown:
            hint = suggestion(unknown[0].partition("=")[0], self._option_string_actions)
            self.error(f"unrecognized arguments: {' '.join(unknown)}", hint)
        return parsed, unknown

    def error(self, message: str, hint: str = "") -> NoReturn:
        raise UsageError(f"{message}; {hint or f'see `{self.prog} --help`'}")

    def _check_value(self, action: Action, value: Any) -> None:
        if action.choices and value not in action.choices:
            choices = list(map(str, action.choices))
            hint = suggestion(str(value), choices) or f"use one of {', '.join(choices)}"
            self.error(f"{value!r} is not known here", hint)


def parser_for(name: str) -> Parser:
    """Imports a command and builds its parser. The parsed `command` is the function to run."""
    module = import_module(f"hive_cli.commands.{name}")
    parser = Parser(f"hive-brain {name}", module.__doc__)
    module.configure(parser)
    parser.set_defaults(command=getattr(module, "run", None))
    return parser


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A "did you mean" for the closest known word, or "" if none is close."""
    from difflib import get_close_matches

    close = get_close_matches(typed.lower(), list(known), 1)
    return f"did you mean `{close[0]}`?" if close else ""
