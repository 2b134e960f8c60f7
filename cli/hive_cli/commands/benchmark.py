"""Estimate the tokens that targeted context saves on this vault, or measure them at a provider.

example:
  hive-brain benchmark context-savings --input-price-per-million 3 --questions questions.jsonl
  hive-brain benchmark e2e
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from hive_aeon.routes import SAVINGS
from hive_brain.client import call
from hive_brain.core.errors import UsageError
from hive_brain.core.text import counted
from hive_brain.location.find import find_vault
from hive_cli.shared import benchmark_e2e
from hive_cli.terminal.output import BOLD, add_json_flag, print_json, styled, tell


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
    benchmark_e2e.configure(e2e)
    e2e.set_defaults(command=benchmark_e2e.run)


def _estimate(args: Namespace) -> None:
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
