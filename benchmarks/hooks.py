"""Times each hook by the real command, and the MCP handshake, on a vault with many lessons.

example:
  python benchmarks/hooks.py LARGE_VAULT WORK      (the vault is copied, not changed)
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from itertools import cycle, islice, product
from pathlib import Path

from harness import COMMAND, Product, seconds, show

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from helpers.lessons import found_team, signed
from helpers.vault import Vault
from hive_brain.core.routes import DECIDE, PROPOSE

AREAS = [
    "billing",
    "search",
    "export",
    "login",
    "upload",
    "report",
    "invoice",
    "email",
    "audit",
    "cache",
]
PARTS = [
    "handlers",
    "models",
    "queries",
    "jobs",
    "clients",
    "templates",
    "schemas",
    "fixtures",
    "metrics",
    "flags",
]
DUTIES = ("Document", "Version", "Benchmark", "Namespace", "Translate")
PROMPT = "Which plugin would help to {} the {} {} in my notes, and how is it set up?"


def add_lessons(vault, count):
    """One in fifty is locked, and one in five has a glob and a pattern."""
    found_team(vault)
    decisions = []
    for n, (duty, area, part) in enumerate(islice(product(DUTIES, AREAS, PARTS), count)):
        check = {"files": ["*.py"], "pattern": rf"\bold_{n}\(", "fix": f"Call new_{n}."}
        text = f"{duty} {area} {part} with tool_{n}."
        lesson = vault.call(PROPOSE, text=text, scope="team", **check if n % 5 == 0 else {})
        decisions.append(signed(vault, lesson["id"], "approved" if n % 50 else "locked"))
    vault.call(DECIDE, decisions=decisions)


def payloads(repo, words):
    """By case: the event, Claude Code's payload, and what the answer must hold."""
    file = repo / "app.py"
    file.write_text("".join(f"value_{n} = compute({n})\n" for n in range(500)))

    def edit(old, new):
        change = {"file_path": str(file), "old_string": old, "new_string": new}
        return {"tool_name": "Edit", "tool_input": change}

    return {
        "start": ("session-start", {"source": "startup"}, "Locked"),
        "prompt": ("prompt", {"prompt": PROMPT.format(*words)}, "Locked"),
        "prompt of 20,000 characters": (
            "prompt",
            {"prompt": (file.read_text() * 2)[:20_000] + PROMPT.format(*words)},
            "Locked",
        ),
        "before an edit": ("before-tool", edit("compute(7)", "other(7)"), "Locked"),
        "before an edit, denied": ("before-tool", edit("compute(7)", "old_0(7)"), "deny"),
        "after an edit": ("after-edit", edit("other(7)", "compute(7)"), "Locked"),
        "end": ("session-end", {"transcript_path": str(repo / "talk.jsonl")}, ""),
    }


def time_hooks(env, repo, rounds):
    """Each call is a new conversation, so that nothing is skipped as told already."""
    times = {}

    def timed(name, command, given="", expected=""):
        time.sleep(0.2)  # An agent's hooks are a model's turn apart.
        start = time.perf_counter()
        done = subprocess.run(command, input=given, env=env, capture_output=True, text=True)
        times.setdefault(name, []).append(time.perf_counter() - start)
        if expected not in done.stdout or done.stderr:
            raise RuntimeError(f"{name}: {done}")

    for n, words in enumerate(islice(cycle(product(DUTIES, AREAS, PARTS)), rounds)):
        timed("python -c pass", [sys.executable, "-c", "pass"])
        for name, (event, payload, expected) in payloads(repo, words).items():
            given = json.dumps(payload | {"session_id": f"{name} {n}", "cwd": str(repo)})
            timed(name, [COMMAND, "hook", "claude-code", event], given, expected)
    bare = statistics.median(times["python -c pass"])
    for name, taken in times.items():
        median = statistics.median(taken)
        ms = {"median ms": round(1000 * median, 1), "slowest ms": round(1000 * max(taken), 1)}
        show(name, ms | {"times python": round(median / bare, 1)})


def handshake(env):
    client = {"name": "benchmark", "version": "1"}
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
    pipe = subprocess.PIPE
    with subprocess.Popen([COMMAND, "mcp"], stdin=pipe, stdout=pipe, env=env, text=True) as server:
        print(hello, file=server.stdin, flush=True)
        return seconds(lambda: json.loads(server.stdout.readline())["result"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vault", type=Path)
    parser.add_argument("work", type=Path, help="a new folder")
    parser.add_argument("--lessons", type=int, default=500, help="from 1 to 500")
    parser.add_argument("--rounds", type=int, default=30)
    args = parser.parse_args()
    vault, repo = Vault(args.work.resolve()), args.work.resolve() / "repo"
    shutil.copytree(args.vault, vault.path, dirs_exist_ok=True)
    subprocess.run(["git", "init", "-q", repo], check=True)
    vault.configure(embeddings="")
    os.environ["HIVE_BRAIN_HOME"] = str(vault.home)
    ours = Product(vault.path, vault.home)
    taken = statistics.median(handshake(ours.env) for _ in range(5))
    show("MCP handshake, no daemon", {"median ms": round(1000 * taken)})
    with ours.serving():
        add_lessons(vault, args.lessons)
        ours.wait_for("pending", "pending_embeddings")
        show("vault", {"notes": ours.status()["notes"], "lessons": args.lessons})
        time_hooks(ours.env, repo, args.rounds)


if __name__ == "__main__":
    main()
