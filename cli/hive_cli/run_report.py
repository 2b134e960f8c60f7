"""A workflow's run, for people."""

from typing import Any

from hive_cli.output import BOLD, DIM, WARNING, styled


def print_run(report: Any) -> None:
    print(styled(report["name"], BOLD), _outcome(report), styled(report["started"], DIM))
    for step in report["steps"]:
        print(f"  {step['kind']} {_outcome(step)}: {styled(step['detail'])}")


def _outcome(item: Any) -> str:
    return styled(item["outcome"], None if item["outcome"] == "succeeded" else WARNING)
