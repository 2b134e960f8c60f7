"""`benchmark e2e`: send the broad and the targeted context to a provider, and report its counts."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from hive_aeon.routes import E2E
from hive_brain.client import call
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import UsageError
from hive_brain.core.text import counted
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import BOLD, add_json_flag, print_json, styled, tell

_FIELDS = ("provider", "model", "scenario", "repeats", "tasks")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--provider", metavar="NAME", help="from config.toml (default the first)")
    parser.add_argument("--model", metavar="NAME", help="default: the provider's `model`")
    parser.add_argument("--scenario", action="append", metavar="NAME", help="default: all")
    parser.add_argument("--repeats", type=int, metavar="N", help="of each pair (default 1)")
    parser.add_argument("--tasks", type=int, metavar="N", help="of each scenario (default 1)")
    parser.add_argument("--output", type=Path, metavar="FILE", help="where to write the report")
    add_json_flag(parser)


def run(args: Namespace) -> int:
    dirs = find_vault(args.vault)
    # Checked before any money is spent.
    if args.output and (args.output.exists() or not args.output.parent.is_dir()):
        raise UsageError(f"cannot create {args.output}: name a new file in a folder that exists")
    report = call(dirs, E2E, {name: getattr(args, name) for name in _FIELDS})
    file = _save(dirs, report, args.output)
    (print_json if args.json else _print_comparisons)(report)
    for name, reason in report["skipped"].items():
        tell(f"{name} is skipped: {reason}")
    for flaw in dict.fromkeys(map(_flaw_of, report["calls"])):
        tell(flaw)
    tell(f"The report is in {file}")
    return int(any(made["error"] for made in report["calls"]))


def _save(dirs: VaultDirs, report: Any, file: Path | None) -> Path:
    file = file or Path(dirs.file("benchmarks"), f"e2e-{report['run']}.json")
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(report, indent=2) + "\n")
    return file


def _print_comparisons(report: Any) -> None:
    model = styled(f"{report['provider']}/{report['model']}")
    for found in report["comparisons"]:
        print(f"{styled(found['scenario'], BOLD)}: {counted(found['pairs'], 'pair')} on {model}")
        for pack in ("broad", "targeted"):
            print(f"  {pack:<9}{found[f'{pack}_tokens']:>9,} input tokens, as reported")
        print(f"  saved    {found['saved_percent']:>8}%\n")


def _flaw_of(made: Any) -> str | None:
    if made["error"]:
        return str(made["error"])
    if not made["usage"]:
        return f"{made['scenario']}: pairs with no reported usage are left out"
    if made["context_truncated"]:
        return (
            f"{made['scenario']}: pairs whose context the provider seems to have cut are left out"
        )
    return None
