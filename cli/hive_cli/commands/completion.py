"""Print a script that completes commands and flags in your shell. Write it anew after an upgrade.

example:
  hive-brain completion bash > ~/.local/share/bash-completion/completions/hive-brain
  hive-brain completion zsh > "${fpath[1]}/_hive-brain"
  hive-brain completion fish > ~/.config/fish/completions/hive-brain.fish
"""

from argparse import ArgumentParser, Namespace

import shtab

from hive_brain.core.commands import COMMANDS
from hive_cli.parser import Parser, parser_for

_BY_METAVAR = {"DIR": shtab.DIRECTORY, "FILE": shtab.FILE, "FILES": shtab.FILE, "PATH": shtab.FILE}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def run(args: Namespace) -> None:
    whole = _with_paths(Parser("hive-brain"))
    commands = whole.add_subparsers()
    for group in COMMANDS.values():
        for name, (summary, *_) in group.items():
            commands.add_parser(name, help=summary)
            whole.actions[name] = _with_paths(parser_for(name))
            whole.actions[name].description = summary
    print(shtab.complete(whole, args.shell))


def _with_paths(parser: Parser) -> Parser:
    for argument in parser._actions:
        if argument.metavar in _BY_METAVAR:
            vars(argument)["complete"] = _BY_METAVAR[argument.metavar]
    for action in parser.actions.values():
        _with_paths(action)
    return parser
