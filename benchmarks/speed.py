"""Speed, side by side with qmd and MemPalace where they are given.

    python benchmarks/speed.py WORK_DIR LARGE_VAULT.tar.xz SET_DIR VAULT_NAME \\
        [--qmd PATH] [--mempalace PYTHON] [--only PART ...]

The large vault serves the command-line and upkeep figures; the set's vault and questions serve
the hybrid ones. The peers run with WORK_DIR/peer-home as their home, where MemPalace needs the
MiniLM ONNX files in `.cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx`.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

import memories
from harness import Product, median_ms, question_set, seconds, show, unpack

MEMPALACE_SEARCH = """
import json, statistics, sys, time
from mempalace.searcher import search_memories
times = []
for query in ["warm up", *json.load(sys.stdin)]:
    start = time.perf_counter()
    assert search_memories(query, sys.argv[1], n_results=8)["results"]
    times.append(time.perf_counter() - start)
print(round(1000 * statistics.median(times[1:]), 1))
"""


class Bench:
    def __init__(self, args):
        self.args = args
        self.work = args.work.resolve()
        self.large = unpack(args.large, self.work / "large")
        found = question_set(args.set, self.work).items()
        self.small, questions = next(item for item in found if item[0].name == args.name)
        self.questions = [question["question"] for question in questions]
        names = sorted(note.stem for note in self.large.rglob("*.md"))
        self.lookups = [f"notes on {name}" for name in random.Random(1).sample(names, 30)]

    def fresh(self):
        return Path(tempfile.mkdtemp(dir=self.work))

    def peer(self, *command, **options):
        (home := self.work / "peer-home").mkdir(exist_ok=True)
        env = {"PATH": os.environ["PATH"], "HOME": str(home)}
        options.setdefault("input", b"")
        return subprocess.run(command, env=env, capture_output=True, check=True, **options).stdout

    def compare(self, name, ours, theirs):
        versus = {"peer": theirs, "ratio": round(theirs / ours, 1)} if theirs else {}
        show(name, {"ours": ours} | versus)

    def keywords(self):
        product, qmd = Product(self.large, self.fresh()), self.args.qmd
        shutil.rmtree(self.work / "peer-home/.cache/qmd", ignore_errors=True)
        shutil.rmtree(self.work / "peer-home/.config/qmd", ignore_errors=True)
        for note in self.large.rglob("*.md"):
            note.read_bytes()  # So that neither side pays for the disk.
        cold = seconds(lambda: product.cli("index", "--no-embeddings"))
        theirs = qmd and seconds(lambda: self.peer(qmd, "collection", "add", self.large))
        self.compare("cold keyword index, s", round(cold, 2), theirs and round(theirs, 2))
        theirs = qmd and median_ms(lambda q: self.peer(qmd, "search", q), self.lookups)

        def answer():
            return median_ms(lambda q: product.cli("answer", q), self.lookups)

        self.compare("answer, no daemon, ms", answer(), theirs)
        with product.serving():
            self.compare("answer, daemon, ms", answer(), theirs)

    def hybrid(self):
        product, python = Product(self.small, self.fresh()), self.args.mempalace
        cold = round(seconds(lambda: product.cli("index")), 1)
        mined = searched = None
        if python:
            palace, copy = self.fresh(), shutil.copytree(self.small, self.fresh() / "notes")
            mine = (python, "-m", "mempalace", "--palace", palace, "mine", copy)
            mined = round(seconds(lambda: self.peer(*mine)), 1)
            asked = json.dumps(self.questions).encode()
            searched = float(self.peer(python, "-c", MEMPALACE_SEARCH, palace, input=asked))
        self.compare("cold index with embeddings, s", cold, mined)
        for route in ("recall", "answer"):
            with product.serving():  # Anew, so that no question has been seen before.
                ours = median_ms(lambda q, r=route: product.get(r, q=q), self.questions)
            self.compare(f"hybrid {route} through HTTP, ms", ours, searched)

    def upkeep(self):
        vault = shutil.copytree(self.large, self.fresh() / "vault")
        product = Product(vault, self.fresh())
        start = time.perf_counter()
        with product.serving(wait=False):
            product.wait_for("pending")
            show("first start until keywords, s", {"ours": round(time.perf_counter() - start, 1)})
            product.wait_for("pending_embeddings")
            show("first start until vectors, s", {"ours": round(time.perf_counter() - start, 1)})
            idle = self.p95(product)
            delays = [self.edit(product, number) for number in range(30)]
            show("edit to recall, ms", {"median": round(1000 * statistics.median(delays))})
            process = psutil.Process(product.pid)
            share = process.cpu_percent(interval=65)  # Long enough to hold one timed scan.
            show("idle", {"% of a core": share, "MB": process.memory_info().rss >> 20})
        start = time.perf_counter()
        with product.serving(wait=False):
            product.get("recall", q=self.lookups[0])
            show("restart until an answer, s", {"ours": round(time.perf_counter() - start, 2)})
        shutil.rmtree(Path(product.status()["state_folder"], "vectors"))
        with product.serving(wait=False):
            while not product.get("recall", q="ready")["semantic"]:
                time.sleep(0.2)
            time.sleep(10)
            busy = self.p95(product)
            assert product.get("status")["pending_embeddings"]
            show("query p95, ms", {"idle": idle, "embedding": busy})

    def p95(self, product):
        times = []
        for query in self.lookups * 5:
            times.append(seconds(lambda q=query: product.get("recall", q=q)))
            time.sleep(0.02)
        return round(1000 * statistics.quantiles(times, n=20)[-1], 1)

    def edit(self, product, number):
        time.sleep(0.2)
        start = time.perf_counter()
        (product.vault / "Edited.md").write_text(word := f"zq{number}x")
        while word not in str(product.get("recall", q=word)["hits"]):
            pass
        return time.perf_counter() - start

    def filters(self):
        vault = shutil.copytree(self.large, self.fresh() / "vault")
        memories.write(vault, facts := list(memories.facts(10_000)))
        questions = [question for *_, question in facts[::250]]
        folder = min(path.name for path in self.large.rglob("*") if path.is_dir())
        product = Product(vault, self.fresh())
        cold = seconds(lambda: product.cli("index", "--no-embeddings"))
        show("with 10,000 memories: cold keyword index, s", {"ours": round(cold, 1)})
        ours = median_ms(lambda q: product.cli("answer", q), questions[:15])
        show("with 10,000 memories: answer, no daemon, ms", {"ours": ours})
        with product.serving():
            for queries, fields in (
                (self.lookups, {}),
                (self.lookups, {"folder": folder}),
                (self.lookups, {"since": "2026-06"}),
                (self.lookups, {"where": "publish=true"}),
                (questions, {}),
                (questions, {"scope": "agent-memory"}),
                (questions, {"type": "decision", "project": "oak"}),
            ):
                ours = median_ms(lambda q, f=fields: product.get("recall", q=q, **f), queries)
                subject = "a memory" if queries is questions else "a note"
                show(
                    f"HTTP recall of {subject}, {'+'.join(fields) or 'no filter'}, ms",
                    {"ours": ours},
                )


def main():
    parts = ["keywords", "hybrid", "upkeep", "filters"]
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("work", "large", "set"):
        parser.add_argument(name, type=Path)
    parser.add_argument("name")
    parser.add_argument("--qmd")
    parser.add_argument("--mempalace")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    bench = Bench(args)
    for part in args.only:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
