"""Indexing, memory, disk, and every command and route, on one large vault and on ten in one.

example:
  python benchmarks/scale.py WORK HUB.tar.xz

Each further copy has a word of its own added to its headings and prose, so that copies do not
just share their vectors.
"""

import argparse
import itertools
import json
import os
import random
import re
import statistics
import time
from pathlib import Path

import psutil

from harness import Product, seconds, show, unpack
from hive_aeon.routes import ROUTES
from hive_brain.core.commands import COMMANDS

PROSE = re.compile(rb"^(?:#+ .*\S|[A-Z][^\n:]{30,}[a-z.])$", re.MULTILINE)
DUTY = "Release skill"


def multiply(source, vault, copies):
    for copy, note in itertools.product(range(copies), source.rglob("*.md")):
        target = vault / f"Copy {copy}" / note.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        mark = f" edition{copy}".encode() if copy else b""
        target.write_bytes(PROSE.sub(rb"\g<0>" + mark, note.read_bytes()))
    os.sync()


class Cases:
    """Each case makes what it needs, untimed, and gives the arguments of the timed call."""

    def __init__(self, ours, work, names):
        self.ours, self.work, self.count = ours, work, itertools.count()
        self.questions = (f"notes on {name}" for name in itertools.cycle(names))
        (work / "project").mkdir(exist_ok=True)
        (work / "project/app.py").write_text("print(1)\n")
        self.cwd = str(work / "project")

    def claim(self):
        return f"Queue q{time.time_ns()} holds 5 jobs."

    def memory(self, content=None):
        return self.ours.post("memories", type="fact", content=content or self.claim())

    def conflict(self):
        self.memory(claim := self.claim())
        rival = self.memory(claim.replace(" 5 ", " 6 "))
        return {"conflict": rival["conflicts"][0], "winner": rival["id"]}

    def run(self):
        return self.ours.post("workflows/run", name=DUTY)["id"]

    def lesson(self):
        return self.ours.post("lessons", text=self.claim())["id"]

    def commands(self):
        ask, out = self.questions.__next__, lambda: str(self.work / f"wiki{next(self.count)}")
        plain = "status conflicts consolidate diff rules usage doctor index start".split()  # noqa: SIM905
        listing = ("lesson", "team", "workflow", "aeon", "skill")
        return {
            **{name: lambda name=name: [name] for name in plain},
            **{name: lambda name=name: [name, "list"] for name in listing},
            **{
                n: lambda n=n: [n, ask()]
                for n in ("answer", "recall", "capabilities", "assimilate")
            },
            "init": lambda: ["init", str(self.ours.vault)],
            "ui": lambda: ["ui", "--no-browser"],
            "remember": lambda: ["remember", "--type", "fact", "--content", self.claim()],
            "evolve": lambda: ["evolve", "--memory-id", self.memory()["id"], "--content", "New."],
            "forget": lambda: ["forget", self.memory()["id"]],
            "why": lambda: ["why", self.memory()["id"]],
            "resolve": lambda: [
                "resolve",
                (c := self.conflict())["conflict"],
                "--winner",
                c["winner"],
            ],
            "undo": lambda: self.memory() and ["undo"],
            "export": lambda: ["export", "wiki", out()],
            "check": lambda: ["check", self.cwd],
            "hook": lambda: ["hook", "claude-code", "session-start"],
            "service": lambda: ["service", "install", "--dry-run"],
            "completion": lambda: ["completion", "bash"],
            "benchmark": lambda: ["benchmark", "context-savings"],
        }

    def routes(self):
        ask, cwd = self.questions.__next__, self.cwd
        bare = """status memories/list conflicts wiki diff lessons rules usage workflows
            workflows/problems runs runs/active duties skills skills/drafts events""".split()  # noqa: SIM905
        named = ("workflows/dry-run", "workflows/run", "duties/pause", "duties/resume")
        return {
            **{f"GET {route}": dict for route in bare},
            **{f"GET {route}": lambda: {"q": ask()} for route in ("recall", "answer", "memories")},
            **{f"POST {route}": lambda: {"name": DUTY} for route in named},
            **{f"POST {r}": dict for r in ("index", "consolidate", "benchmarks/context-savings")},
            "GET notes": lambda: {"path": "Start here.md"},
            "GET why": lambda: {"id": self.memory()["id"]},
            "GET lessons/why": lambda: {"id": self.lesson()},
            "GET runs/detail": lambda: {"run": self.run()},
            "GET capabilities": lambda: {"task": ask(), "cwd": cwd},
            "POST memories": lambda: {"type": "fact", "content": self.claim()},
            "POST memories/evolve": lambda: {"memory_id": self.memory()["id"], "content": "New."},
            "POST memories/forget": lambda: {"id": self.memory()["id"]},
            "POST conflicts/resolve": self.conflict,
            "POST undo": lambda: self.memory() and {},
            "POST lessons": lambda: {"text": self.claim()},
            "POST rules/check": lambda: {"cwd": cwd},
            "POST corrections/classify": lambda: {"text": "We use pnpm here."},
            "POST corrections": lambda: {
                "texts": [f"Never {self.claim()}"],
                "source": "review",
                "cwd": cwd,
            },
            "POST hooks": lambda: {
                "agent": "codex",
                "event": "prompt",
                "cwd": cwd,
                "prompt": ask(),
            },
            "POST deliveries": lambda: {"conversation": "c", "cwd": cwd, "text": "A pack."},
            "POST runs/resume": lambda: {"run": self.run()},
            "POST duties/fuse": lambda: {"name": DUTY, "every": f"{next(self.count) + 1}d"},
            "POST skills/fuse": lambda: {"topic": "releasing the billing service"},
            "POST workflows/fuse": lambda: {"goal": "list decisions in a report", "cwd": cwd},
            "POST assimilate": lambda: {"task": ask(), "cwd": cwd},
        }


def median_of(prepare, action, rounds):
    times = []
    for _ in range(rounds):
        given = prepare()
        time.sleep(0.05)
        times.append(seconds(lambda given=given: action(given)))
    return round(1000 * statistics.median(times), 1)


def measure(source, work, copies, rounds):
    if not (vault := work / f"vault{copies}").exists():
        multiply(source, vault, copies)
    ours, figures = Product(vault, work / f"home{copies}"), {}
    ours.env |= {
        "HOME": str(work),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
    }
    names = random.Random(1).sample(sorted(note.stem for note in source.rglob("*.md")), 500)
    cases = Cases(ours, work, names)

    def command(words):
        ours.cli(*words, cwd=cases.cwd, input=json.dumps({"cwd": cases.cwd}).encode())

    def route(name, fields):
        method, path = name.split()
        (ours.get if method == "GET" else ours.post)(path, **fields)

    indexing = seconds(lambda: ours.cli("index", "--rebuild", "--no-embeddings"))
    figures["keyword index, s"] = round(indexing, 1)
    ours.cli("init", str(vault))
    figures["answer, no daemon"] = median_of(cases.commands()["answer"], command, 3 * rounds)
    start = time.perf_counter()
    with ours.serving():
        figures["start until all vectors, s"] = round(time.perf_counter() - start)
        status = ours.status()
        figures |= {name: status[name] for name in ("notes", "passages")}
        figures["disk, MB"] = status["size_on_disk"] >> 20
        for name, prepare in cases.commands().items():
            figures[name] = median_of(prepare, command, 6 * rounds if name == "answer" else rounds)
        for name, prepare in cases.routes().items():
            figures[name] = median_of(prepare, lambda fields, n=name: route(n, fields), rounds)
        figures["resident, MB"] = psutil.Process(ours.pid).memory_info().rss >> 20
        figures["forget --purge"] = median_of(
            lambda: ["forget", "--purge", cases.memory()["id"]], command, 1
        )
        figures["stop"] = median_of(lambda: ["stop"], command, 1)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("vault", type=Path)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    work = args.work.resolve()
    source = unpack(args.vault, work / "source")
    sizes = [measure(source, work, copies, args.rounds) for copies in args.copies]
    for name, first in sizes[0].items():
        row = {f"x{copies}": size[name] for copies, size in zip(args.copies, sizes, strict=True)}
        show(name, row | {"ratio": round(sizes[-1][name] / first, 1)})
    everything = {name for group in COMMANDS.values() for name in group}
    everything |= {f"{route.method} {route.path.removeprefix('/v1/')}" for route in ROUTES}
    print(
        "Times are in ms unless named. Not timed:", ", ".join(sorted(everything - sizes[0].keys()))
    )


if __name__ == "__main__":
    main()
