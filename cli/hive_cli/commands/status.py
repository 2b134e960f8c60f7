"""Show the daemon, the indexes, and the notes that need attention.

example:
  hive-brain status --json
"""

from argparse import ArgumentParser, Namespace

from hive_aeon.routes import WORKFLOW_PROBLEMS
from hive_brain.client import call
from hive_brain.core.daemon import find_daemon
from hive_brain.core.routes import STATUS
from hive_brain.core.text import counted
from hive_brain.location.find import find_vault
from hive_cli.terminal.output import BOLD, WARNING, add_json_flag, print_json, styled, tell

_PROBLEMS_SHOWN = 30


def configure(parser: ArgumentParser) -> None:
    add_json_flag(parser)


def run(args: Namespace) -> None:
    dirs = find_vault(args.vault)
    status = call(dirs, STATUS, {})
    if not status["running"] and (daemon := find_daemon(dirs)) and not daemon.is_healthy():
        tell(f"Daemon {daemon.pid} does not answer: `hive-brain stop` ends it.")
    if not status["running"] and not status["vault_missing"]:  # A daemon's loop adds these itself.
        status["problems"] += call(dirs, WORKFLOW_PROBLEMS, {}, use_api=False)
    if args.json:
        print_json(status)
        return
    keywords = f"{counted(status['pending'], 'file')} to go" if status["pending"] else "up to date"
    waiting = status["pending_embeddings"]
    meaning = f"{counted(waiting, 'passage')} to go" if waiting else "up to date"
    counts = [counted(status["notes"], "note"), counted(status["memories"], "memory", "memories")]
    counts += [counted(status["conflicts"], "open conflict")] if status["conflicts"] else []
    counts += [counted(kept, "conversation")] if (kept := status["conversations"]) else []
    rows = {
        "Vault": f"{status['vault']} ({', '.join(counts)})",
        "Daemon": f"{status['url']}, pid {status['pid']}" if status["running"] else "not running",
        "Keywords": keywords,
        "Meaning": status["embeddings"] or meaning,
        "State": f"{status['state_folder']} ({status['size_on_disk'] / 1e6:,.0f} MB)",
    }
    for name, value in rows.items():
        print(styled(f"{name:<9}", BOLD), styled(value))
    if problems := status["problems"]:
        print(styled(f"\n{counted(len(problems), 'problem')}:", BOLD))
    for problem in problems[:_PROBLEMS_SHOWN]:
        where = "" if problem["path"] == "." else f"{styled(problem['path'], WARNING)}: "
        print(f"  {where}{styled(problem['reason'])}")
    if len(problems) > _PROBLEMS_SHOWN:
        print("  … --json lists them all")
