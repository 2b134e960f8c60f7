"""Prints a workflow's run and its dry run."""

from typing import Any

from hive_cli.terminal.output import BOLD, DIM, WARNING, styled

_FINDINGS = {"changed": "Changed", "verified": "Verified", "unverified": "Not verified"}
_EFFECTS = ("reads", "writes", "runs", "contacts", "spends")


def print_steps(report: Any) -> None:
    """Prints a run's outcome, and a line for each step."""
    cut_short = " (cut short)" * report["interrupted"]
    when = styled(f"{report['started']}  run {report['id']}", DIM)
    print(styled(report["name"], BOLD), _outcome(report) + cut_short, when)
    for step in report["steps"]:
        tries = f" after {step['attempts']} attempts" if step["attempts"] > 1 else ""
        ending = f"{_outcome(step)}{tries}: {styled(step['detail'])}"
        print(f"  {step['position']} {step['kind']} {ending}")


def print_run(report: Any) -> None:
    """Prints a run's steps, and what it changed and verified."""
    print_steps(report)
    if report["skipped"]:
        print(f"  skipped by `if`: {', '.join(report['skipped'])}")
    for field, heading in _FINDINGS.items():
        print(styled(f"{heading}:", BOLD) + ("" if report[field] else " nothing"))
        for finding in report[field]:
            print(f"  {styled(finding)}")


def print_dry_run(preview: Any) -> None:
    print(styled(preview["name"], BOLD), styled(f"{preview['path']}  dry run", DIM))
    for name, default in preview["inputs"].items():
        print(styled(f"  input {name}: {'must be given' if default is None else default}"))
    for step in preview["steps"]:
        is_denied = step["needs_approval"] and not preview["approved"]
        warning = styled("  denied until approved", WARNING) if is_denied else ""
        heading = ", ".join([f"{step['position']} {step['kind']}", *step["control"]])
        print(f"  {styled(heading)}{warning}")
        doings = [f"{effect} {what}" for effect in _EFFECTS for what in step[effect]]
        doings += [f"{verb} {step[verb]}" for verb in ("calls", "asks") if step[verb]]
        for doing in doings:
            print(f"      {styled(doing)}")


def _outcome(item: Any) -> str:
    return styled(item["outcome"], None if item["outcome"] == "succeeded" else WARNING)
