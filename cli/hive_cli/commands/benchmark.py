"""Estimate the tokens that targeted context saves on this vault, or measure them at a provider.

example:
  hive-brain benchmark context-savings --input-price-per-million 3 --questions questions.jsonl
  hive-brain benchmark e2e
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from hive_aeon.routes import E2E, SAVINGS
from hive_brain.client import call
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import UsageError
from hive_brain.core.text import counted
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import BOLD, add_json_flag, print_json, styled, tell

_E2E_FIELDS = ("provider", "model", "scenario", "repeats", "tasks")


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="BENCHMARK")
    savings = actions.add_parser(
        "context-savings", help="compare broad context with targeted packs"
    )
    savings.add_argument(
        "--questions", type=Path, metavar="FILE", help='lines of {"question": …, "evidence": […]}'
    )
    savings.add_argument(
        "--scenario",
        action="append",
        metavar="S",
        help="brain-recall, software-build or workflow-reuse",
    )
    savings.add_argument("--budget", type=int, metavar="TOKENS", help="of a pack (default 500)")
    savings.add_argument("--input-price-per-million", type=float, metavar="X", help="adds a cost")
    add_json_flag(savings)
    savings.set_defaults(command=_estimate)
    e2e = actions.add_parser("e2e", help="send both contexts to a model; this spends money")
    _add_e2e_flags(e2e)
    e2e.set_defaults(command=_measure)


def _add_e2e_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--provider", metavar="NAME", help="from config.toml (default the first)")
    parser.add_argument("--model", metavar="NAME", help="default: the provider's `model`")
    parser.add_argument("--scenario", action="append", metavar="NAME", help="default: all")
    parser.add_argument("--repeats", type=int, metavar="N", help="of each pair (default 1)")
    parser.add_argument("--tasks", type=int, metavar="N", help="of each scenario (default 1)")
    parser.add_argument("--output", type=Path, metavar="FILE", help="where to write the report")
    add_json_flag(parser)


def _estimate(args: Namespace) -> None:
    """Runs `context-savings`, which counts tokens here and calls no model."""
    fields = {
        name: getattr(args, name) for name in ("scenario", "budget", "input_price_per_million")
    }
    fields["questions"] = _read_questions(args.questions) if args.questions else None
    report = call(find_vault(args.vault), SAVINGS, fields)
    if not report["semantic"]:
        tell("keywords only: with the daemon and its model, packs keep more of the evidence")
    for name, reason in report["skipped"].items():
        tell(f"{name} is skipped: {reason}")
    if args.json:
        print_json(report)
        return
    for scenario in report["scenarios"]:
        _print_scenario(scenario)
    print(report["estimate"])


def _read_questions(file: Path) -> list[Any]:
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"cannot read the questions: {error}") from error
    questions = []
    for number, line in enumerate(lines, 1):
        try:
            questions += [json.loads(line)] if line.strip() else []
        except ValueError as error:
            raise UsageError(f"{file}, line {number}: write one JSON object a line") from error
    if not questions:
        raise UsageError(f"{file} holds no questions")
    return questions


def _print_scenario(scenario: Any) -> None:
    print(f"{styled(scenario['name'], BOLD)}: the mean of {counted(scenario['tasks'], 'task')}")
    for kind, what in (("broad", scenario["baseline"]), ("targeted", scenario["pack"])):
        kept = scenario[f"{kind}_evidence_percent"]
        evidence = "" if kept is None else f"  {kept:5.1f}% of the evidence"
        print(f"  {kind:<9}{scenario[f'{kind}_tokens']:>9,} tokens{evidence}  ({what})")
    cost = "" if scenario["saved_cost"] is None else f", {scenario['saved_cost']:.4f} a task"
    print(f"  saved    {scenario['saved_percent']:>8}%{cost}\n")


def _measure(args: Namespace) -> int:
    """Runs `e2e`, which sends both contexts to a provider and reports its counts."""
    dirs = find_vault(args.vault)
    # Checked before any money is spent.
    if args.output and (args.output.exists() or not args.output.parent.is_dir()):
        raise UsageError(f"cannot create {args.output}: name a new file in a folder that exists")
    report = call(dirs, E2E, {name: getattr(args, name) for name in _E2E_FIELDS})
    file = _save_report(dirs, report, args.output)
    (print_json if args.json else _print_comparisons)(report)
    for name, reason in report["skipped"].items():
        tell(f"{name} is skipped: {reason}")
    for flaw in dict.fromkeys(map(_flaw_of, report["calls"])):
        tell(flaw)
    tell(f"The report is in {file}")
    return int(any(made["error"] for made in report["calls"]))


def _save_report(dirs: VaultDirs, report: Any, file: Path | None) -> Path:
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
