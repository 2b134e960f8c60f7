"""Recall quality on labelled question sets, with the daemon and without.

    python benchmarks/quality.py WORK_DIR SET_DIR... [--chart FILE.svg]

A set holds `vaults.tar.xz` and `questions.jsonl`, whose lines have `vault`, `kind`, `question`,
`notes` (the right paths) and `evidence` (text that answers it); both are empty if nothing does.
"""

import argparse
import os
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from chart import line_chart
from harness import Product, question_set, show
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.routes import ANSWER, RECALL
from hive_brain.hive import Hive
from hive_brain.service.operations import run_on
from hive_brain.service.savings import evidence_kept

BUDGETS = (50, 100, 200, 350, 500, 750, 1000)


def mark(question, ask, budgets):
    text = question["question"]
    marks = {"found": ask("answer", q=text)["found"]}
    if question["notes"]:
        paths = [hit["path"] for hit in ask("recall", q=text, limit=10)["hits"]]
        marks |= {f"hit@{k}": any(p in question["notes"] for p in paths[:k]) for k in (1, 3, 10)}
        for budget in budgets:
            pack = ask("answer", q=text, budget=budget)["text"]
            marks[f"evidence@{budget}"] = evidence_kept(question["evidence"], pack)
    return marks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--chart", type=Path, help="draw evidence kept against the budget")
    args = parser.parse_args()
    os.environ["HIVE_BRAIN_HOME"] = home = str(args.work.resolve() / "home")
    budgets = BUDGETS if args.chart else (500,)
    groups = defaultdict(list)
    for folder in args.sets:
        for vault, questions in question_set(folder, args.work.resolve()).items():

            def record(mode, ask, folder=folder, questions=questions):
                for question in questions:
                    marks = mark(question, ask, budgets)
                    group = "answerable" if question["notes"] else "unanswerable"
                    groups[folder.name, mode, group].append(marks)
                    if question["notes"]:
                        groups[folder.name, mode, f"vault {question['vault']}"].append(marks)

            with Product(vault, home).serving() as product:
                record("daemon", product.get)
            with Hive.open(VaultDirs(vault)) as hive:
                routes = {"recall": RECALL, "answer": ANSWER}
                record("no daemon", lambda name, h=hive, r=routes, **q: run_on(h, r[name], q))
    table = {
        group: {key: round(100 * fmean(row[key] for row in rows), 1) for key in rows[0]}
        for group, rows in sorted(groups.items())
    }
    for group, figures in table.items():
        show(", ".join(group), {"n": len(groups[group])} | figures)
    if args.chart:
        lines = {
            f"{name}, {mode}": [figures[f"evidence@{budget}"] for budget in budgets]
            for (name, mode, group), figures in table.items()
            if group == "answerable"
        }
        args.chart.write_text(line_chart(budgets, lines, "Budget (tokens)", "Evidence kept (%)"))


if __name__ == "__main__":
    main()
