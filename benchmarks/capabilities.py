"""How fast `capabilities` answers in a vault of 1,000 skills. The target is 100 ms.

python benchmarks/capabilities.py [--skills N] [--queries N] [--embeddings]
"""

import argparse
import os
import random
import statistics
import tempfile
from itertools import product
from pathlib import Path

from harness import Product, median_ms, seconds, show

ACTIONS = "deploy restore migrate audit rotate resize monitor archive profile upgrade"
SYSTEMS = "billing search gateway ledger mailer catalogue scheduler warehouse checkout identity"
PARTS = "database cache queue certificates cluster logs index bucket workers dashboards"
SUBJECTS = list(product(ACTIONS.split(), SYSTEMS.split(), PARTS.split()))


def write_skill(vault, action, system, part):
    file = vault / f"Skills/{action}-{system}-{part}/SKILL.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    steps = "".join(f"{n}. Run `ops {action} {system}/{part} --stage {n}`.\n" for n in range(1, 21))
    file.write_text(
        f"---\nname: {file.parent.name}\n"
        f"description: Use when you {action} the {part} of the {system} service.\n---\n{steps}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skills", type=int, default=len(SUBJECTS))
    parser.add_argument("--queries", type=int, default=100)
    parser.add_argument("--embeddings", action="store_true")
    args = parser.parse_args()
    subjects = SUBJECTS[: args.skills]
    asked = random.Random(0).choices(subjects, k=args.queries)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for subject in subjects:
            write_skill(work / "vault", *subject)
        enabled = str(args.embeddings).lower()
        (work / "config.toml").write_text(f"port = 0\n[embeddings]\nenabled = {enabled}\n")
        hive = Product(work / "vault", work)
        # The agents' settings in the real home folder stay out of it; the model's cache does not.
        hive.env.setdefault("HF_HOME", os.path.expanduser("~/.cache/huggingface"))
        hive.env["HOME"] = folder
        os.chdir(work / "vault")
        with hive.serving():
            measure(hive, asked)


def task_of(subject):
    return "{} the {} {}, then remember the decision".format(*subject)


def measure(hive, asked):
    chosen = []

    def ask(subject):
        reply = hive.get("capabilities", task=task_of(subject), cwd=os.getcwd())
        chosen.append(reply["intents"][0]["chosen"]["name"] == "-".join(subject))

    def ms(subject):
        return round(1000 * seconds(lambda: ask(subject)), 1)

    def ms_after_an_edit(subject):
        (hive.vault / "Diary.md").write_text(task_of(subject))
        hive.post("index")
        return ms(subject)

    first, times = ms(asked[0]), sorted(map(ms, asked))
    show(
        "API, ms", {"first": first, "p50": times[len(times) // 2], "p95": times[-len(times) // 20]}
    )
    show("API after an edit, ms", {"p50": statistics.median(map(ms_after_an_edit, asked[:11]))})
    show("CLI, ms", {"p50": median_ms(lambda s: hive.cli("capabilities", task_of(s)), asked[:11])})
    show("the right skill was chosen, %", {"of all": round(100 * statistics.fmean(chosen))})


if __name__ == "__main__":
    main()
