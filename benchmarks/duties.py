"""Recall's latency through the daemon with 500 duties, against none.

    python benchmarks/duties.py WORK [--minutes 15]

The duties run throughout: each recalls and writes a note, their turns spread over the interval.
Rounds with and without them alternate, so that a drift in the machine's load falls on both.
"""

import argparse
import shutil
import statistics
import time
from itertools import cycle, takewhile
from pathlib import Path

import memories
from harness import Product, seconds, show

_DUTY = """---
type: workflow
schedule: "{when} * * * *"
---
```yaml
steps:
  - id: found
    recall: {{query: "{question}"}}
  - write_note: {{path: "Reports/{number}.md", text: "{{{{ steps.found.text }}}}"}}
```
"""
_PAUSE_SECONDS = 0.02


def write_duties(folder, questions, args):
    folder.mkdir()
    for number, question in zip(range(args.duties), cycle(questions)):
        second, minute = number % 60, (number + number // 60) % args.minutes
        when = f"{second} {minute}-59/{args.minutes}"
        text = _DUTY.format(when=when, question=question, number=number)
        (folder / f"Duty {number}.md").write_text(text)


def latencies(product, questions, duration):
    """In milliseconds. Agents ask with pauses between, and duties run in those."""
    found, end = [], time.monotonic() + duration
    for question in takewhile(lambda _: time.monotonic() < end, cycle(questions)):
        found.append(1000 * seconds(lambda q=question: product.get("recall", q=q)))
        time.sleep(_PAUSE_SECONDS)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder that does not exist yet")
    parser.add_argument("--duties", type=int, default=500)
    parser.add_argument("--minutes", type=int, default=15, help="between a duty's runs")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=20, help="of asking, in each round")
    args = parser.parse_args()
    vault, home = args.work / "vault", args.work / "home"
    home.mkdir(parents=True)
    (home / "config.toml").write_text("port = 0\n[embeddings]\nenabled = false\n")
    made = list(memories.facts(1000))
    memories.write(vault, made)
    questions = [question for *_, question in made]
    samples = {"no duties": [], f"{args.duties} duties": []}
    product = Product(vault, home)
    for _ in range(args.rounds):
        for with_duties, found in enumerate(samples.values()):
            shutil.rmtree(vault / "Duties", ignore_errors=True)
            if with_duties:
                write_duties(vault / "Duties", questions, args)
            with product.serving():
                latencies(product, questions, 3)  # Warms the caches while the duties load.
                found += latencies(product, questions, args.seconds)
    p95 = {name: statistics.quantiles(found, n=20)[-1] for name, found in samples.items()}
    for name, found in samples.items():
        median = round(statistics.median(found), 1)
        show(name, {"queries": len(found), "median ms": median, "p95 ms": round(p95[name], 1)})
    without, with_them = p95.values()
    runs = len(list(vault.glob("Reports/*.md")))
    show("difference", {"p95": f"{with_them / without - 1:+.0%}", "duties that ran": runs})


if __name__ == "__main__":
    main()
