"""Prints the command reference, from each command's `--help`. `make docs` keeps it current."""

from hive_brain.core.commands import COMMANDS
from hive_cli.parser import parser_for


def reference() -> str:
    """The text of docs/commands.md."""
    lines = ["# Commands", "", "Generated from `--help` by `make docs`."]
    for heading, group in COMMANDS.items():
        lines += ["", f"## {heading}"]
        for command in map(parser_for, group):
            lines += ["", f"### {command.prog.split()[1]}"]
            for parser in (command, *command.actions.values()):
                lines += ["", "```", parser.format_help().rstrip(), "```"]
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference())
