"""List, compose, run, approve and resume the workflows that are saved as notes.

example:
  hive-brain workflow list
  hive-brain workflow run "Release skill" --dry-run
  hive-brain workflow approve "Nightly backup"
  hive-brain workflow resume 19895488440c
  hive-brain workflow fuse "list last week's decisions in a report"
"""

import os
from argparse import ArgumentParser, Namespace
from contextlib import closing
from typing import Any

from hive_aeon.routes import DRY_RUN, FUSE_WORKFLOW, RESUME_RUN, RUN_WORKFLOW, WORKFLOWS
from hive_brain.client import call
from hive_brain.core.errors import HiveError, UsageError
from hive_brain.core.state import open_state
from hive_brain.core.text import without_bidi_marks
from hive_brain.location.find import find_vault
from hive_cli.reports.runs import print_dry_run, print_run
from hive_cli.terminal.confirm import confirm, require_terminal
from hive_cli.terminal.output import BOLD, WARNING, add_json_flag, print_json, styled, tell


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    listing = actions.add_parser("list", help="list the saved workflows")
    listing.set_defaults(command=_list)
    running = actions.add_parser("run", help="run one now; exits 0 only if it succeeds")
    running.add_argument("name", metavar="NAME")
    running.add_argument("--input", action="append", default=[], metavar="NAME=VALUE")
    running.add_argument("--dry-run", action="store_true", help="only show what it would do")
    running.set_defaults(command=_run)
    approving = actions.add_parser("approve", help="let one run programs, connect and spend")
    approving.add_argument("name", metavar="NAME")
    approving.set_defaults(command=_approve)
    resuming = actions.add_parser("resume", help="go on with a run that stopped or is at a gate")
    resuming.add_argument("run", metavar="RUN")
    resuming.set_defaults(command=_resume)
    fusing = actions.add_parser("fuse", help="compose one for a goal, from existing parts")
    fusing.add_argument(
        "goal", nargs="+", metavar="GOAL", help="its steps in order, in plain words"
    )
    fusing.add_argument("--name", metavar="N", help="default: the goal's first words")
    fusing.set_defaults(command=_fuse)
    for action in (listing, running, resuming, fusing):
        add_json_flag(action)


def _list(args: Namespace) -> None:
    workflows = call(find_vault(args.vault), WORKFLOWS, {})
    if args.json:
        print_json(workflows)
        return
    for workflow in workflows:
        remark = workflow["problem"] or "needs approval" * workflow["awaits_approval"]
        warning = styled(f"  {remark}", WARNING) if remark else ""
        print(f"{styled(workflow['name'], BOLD)}  {styled(workflow['path'])}{warning}")


def _run(args: Namespace) -> int:
    if malformed := [pair for pair in args.input if "=" not in pair]:
        raise UsageError(f"--input {malformed[0]}: write it as NAME=VALUE")
    fields = {"name": args.name, "inputs": dict(pair.split("=", 1) for pair in args.input)}
    reply = call(find_vault(args.vault), DRY_RUN if args.dry_run else RUN_WORKFLOW, fields)
    if not args.dry_run:
        return _show_run(args, reply)
    (print_json if args.json else print_dry_run)(reply)
    return 0


def _approve(args: Namespace) -> None:
    """Shows and approves a workflow, here and not through the API, so that nothing is masked."""
    require_terminal("approve a workflow")
    from msgspec import to_builtins

    from hive_aeon.runs.approvals import approve
    from hive_aeon.runs.dry_run import preview
    from hive_aeon.steps import KINDS
    from hive_aeon.workflows.library import find_workflow
    from hive_brain.hive import Hive

    dirs = find_vault(args.vault)
    with Hive.open(dirs, read_only=True) as hive:
        workflow = find_workflow(hive, KINDS, args.name)
        for part in workflow.with_callees().values():
            print(styled(part.path, BOLD), styled(without_bidi_marks(part.plan.source)), sep="\n")
        print_dry_run(to_builtins(preview(hive, workflow)))
    if not confirm(f"Let {workflow.name} do this on this machine, until it is edited?"):
        raise HiveError("nothing was approved")
    with closing(open_state(dirs)) as state:
        approve(state, workflow)
    tell("Approved.")


def _resume(args: Namespace) -> int:
    from hive_aeon.runs.approvals import pass_gate

    dirs = find_vault(args.vault)
    report = call(dirs, RESUME_RUN, {"run": args.run})
    while gate := _waiting_gate(report):
        require_terminal(f"pass the gate at which run {report['id']} waits")
        if not confirm(f"{report['name']}: {gate['detail']}"):
            break
        with closing(open_state(dirs)) as state:
            pass_gate(state, report["id"], gate["position"])
        report = call(dirs, RESUME_RUN, {"run": args.run})
    return _show_run(args, report)


def _fuse(args: Namespace) -> None:
    fields = {"goal": " ".join(args.goal), "name": args.name, "cwd": os.getcwd()}
    fused = call(find_vault(args.vault), FUSE_WORKFLOW, fields)
    if args.json:
        print_json(fused)
        return
    print(styled(f"{fused['outcome']} {fused['path']}"))
    print_dry_run(fused["dry_run"])
    for heading in ("gates", "missing"):
        print(styled(f"{heading.capitalize()}:", BOLD) + ("" if fused[heading] else " none"))
        for line in fused[heading]:
            print(f"  {styled(line)}")


def _waiting_gate(report: Any) -> Any:
    waiting = (step for step in report["steps"] if step["outcome"] == "waiting")
    return next((step for step in waiting if step["kind"] == "gate"), None)


def _show_run(args: Namespace, report: Any) -> int:
    (print_json if args.json else print_run)(report)
    if report["outcome"] == "succeeded":
        return 0
    tell(f"`hive-brain workflow resume {report['id']}` goes on from there.")
    return 1
