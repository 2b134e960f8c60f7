"""History's speed and memory, at its own size and at a multiple of it.

    python benchmarks/history.py WORK_DIR TRANSCRIPTS_DIR QUESTIONS.jsonl [--times 1 20]

TRANSCRIPTS_DIR is a `.claude` folder. Each copy has ids of its own and a word of its own in most
sentences, so that it is stored, indexed and embedded anew.
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import statistics
import time
import uuid
from pathlib import Path

import psutil
from mcp import Client, StdioServerParameters

from harness import COMMAND, Product, median_ms, seconds, show
from hive_brain import HiveMemory

ID = re.compile(r"[0-9a-f]{8}(?=(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|(?<=toolu_)\w{8}")


def copy_transcripts(source, target, times):
    for file in source.glob("projects/*/*.jsonl"):
        (folder := target / "projects" / file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder)
        for copy in range(1, times):

            def renamed(text, copy=copy):
                return ID.sub(
                    lambda it: uuid.uuid5(uuid.NAMESPACE_OID, f"{copy}{it[0]}").hex[:8], text
                )

            text = re.sub(" (the|to|in|and) ", rf" \1 w{copy} ", renamed(file.read_text()))
            (folder / renamed(file.name)).write_text(text)


async def over_mcp(product, questions):
    server = StdioServerParameters(command=COMMAND, args=["mcp"], env=product.env, cwd="/")
    times = []
    async with Client(server) as client:
        for question in questions:
            start = time.perf_counter()
            await client.call_tool("answer", {"query": question})
            times.append(time.perf_counter() - start)
    return round(1000 * statistics.median(times), 1)


def measure(folder, questions):
    shutil.rmtree(folder / "home", ignore_errors=True)
    (folder / "vault").mkdir(exist_ok=True)
    product = Product(folder / "vault", folder / "home", user=folder)
    for file in folder.glob(".claude/projects/*/*"):
        file.read_bytes()  # So that the disk is not measured.
    figures = {"import, s": round(seconds(lambda: product.cli("history", "import")), 2)}

    def answer(question):
        return product.cli("answer", "--", question, cwd="/")

    figures["answer without the daemon, ms"] = median_ms(answer, questions[:15])
    start = time.perf_counter()
    with product.serving():
        figures["embedding, s"] = round(time.perf_counter() - start)
        # Each way in has questions of its own, so that none finds them cached.
        figures["answer, ms"] = median_ms(answer, questions[0::4])
        figures["by HTTP"] = median_ms(lambda q: product.get("answer", q=q), questions[1::4])
        figures["by MCP"] = asyncio.run(over_mcp(product, questions[2::4]))
        os.environ["HIVE_BRAIN_HOME"] = str(folder / "home")
        memory = HiveMemory(folder / "vault")
        figures["by Python"] = median_ms(lambda q: memory.answer(q, cwd=None), questions[3::4])
        figures["daemon, MB"] = psutil.Process(product.pid).memory_info().rss >> 20
        newest = json.loads(product.cli("history", "list", "--json", cwd="/"))[0]["id"]
        figures["forget, s"] = round(seconds(lambda: product.cli("history", "forget", newest)), 1)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("work", "transcripts", "questions"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 20])
    args = parser.parse_args()
    questions = [json.loads(line)["question"] for line in args.questions.read_text().splitlines()]
    for times in args.times:
        if not (folder := args.work.resolve() / str(times)).exists():
            copy_transcripts(args.transcripts, folder / ".claude", times)
        show(f"{times} times the history", measure(folder, questions))


if __name__ == "__main__":
    main()
