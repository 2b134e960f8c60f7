"""`remember` through each interface, at 100 and at 10,000 memories.

python benchmarks/remember.py
"""

import os
import tempfile
from itertools import islice
from pathlib import Path

import memories
from harness import Product, median_ms, show
from hive_brain import HiveMemory

WRITES = 30


def measure(size, work):
    vault, os.environ["HIVE_BRAIN_HOME"] = work / "vault", str(work / "home")
    facts = memories.facts(size + 5 * WRITES)
    memories.write(vault, islice(facts, size))
    claims = (note.rstrip().rpartition("\n")[2] for _, note, _ in facts)
    product, hive = Product(vault, work / "home"), HiveMemory(vault)
    ways = {
        "CLI": lambda c: product.cli(
            "remember", "--type", "fact", "--project", "oak", "--content", c
        ),
        "Python": lambda claim: hive.write(claim, project="oak"),
    }
    product.cli("index", "--no-embeddings")
    figures = {
        f"{name}, no daemon": median_ms(way, islice(claims, WRITES)) for name, way in ways.items()
    }
    ways["HTTP"] = lambda claim: product.post("memories", type="fact", project="oak", content=claim)
    with product.serving():
        figures |= {name: median_ms(way, islice(claims, WRITES)) for name, way in ways.items()}
        figures["conflicts, HTTP"] = median_ms(lambda _: product.get("conflicts"), range(5))
    show(f"remember at {size:,} memories, ms", figures)


if __name__ == "__main__":
    for size in (100, 10_000):
        with tempfile.TemporaryDirectory() as work:
            measure(size, Path(work))
