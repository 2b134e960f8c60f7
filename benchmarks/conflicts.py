"""Conflict and duplicate detection on labelled pairs, through the product's own write path.

    python benchmarks/conflicts.py CLAIMS.jsonl...

Each line has `a`, `b` and a `label`: contradicts, duplicate or compatible.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import show
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.routes import REMEMBER
from hive_brain.hive import Hive
from hive_brain.service.operations import run_on


def measure(file):
    counts = Counter()
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as vault:
        os.environ["HIVE_BRAIN_HOME"] = home
        with Hive.open(VaultDirs(vault)) as hive:
            for number, pair in enumerate(map(json.loads, file.read_text().splitlines())):
                fields = {"type": "fact", "project": f"pair {number}"}
                _, reply = (run_on(hive, REMEMBER, fields | {"content": pair[k]}) for k in "ab")
                found = "contradicts" if reply["conflicts"] else reply["outcome"]
                counts.update([("label", pair["label"]), ("found", found), (pair["label"], found)])
    for kind in ("contradicts", "duplicate"):
        recall, precision = (
            counts[kind, kind] / max(counts[n, kind], 1) for n in ("label", "found")
        )
        figures = {"recall": round(recall, 2), "precision": round(precision, 2)}
        show(f"{file.name}, {kind}", {"n": counts["label", kind]} | figures)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        measure(Path(name))
