"""Among 1,500 memories plus a vault, does a loosely related memory hide the note that answers?

    python benchmarks/tier_gate.py WORK_DIR SET_DIR VAULT_NAME

600 of the memories name one of the vault's notes without answering anything. The other 900 each
answer a question of their own.
"""

import shutil
import sys
from pathlib import Path
from statistics import fmean

import memories
from harness import Product, question_set, show


def percent(marks):
    return round(100 * fmean(marks), 1)


def main(work, folder, name):
    source, questions = next(v for v in question_set(folder, work).items() if v[0].name == name)
    vault = shutil.copytree(source, work / "tier-gate", dirs_exist_ok=True)
    facts = list(memories.facts(900))
    memories.write(vault, facts)
    memories.write(vault, memories.asides(sorted(note.stem for note in source.rglob("*.md")), 600))
    cases = {
        "a note answers": [(q["question"], q["notes"]) for q in questions if q["notes"]],
        "a memory answers": [(question, [path]) for path, _, question in facts[::7]],
    }
    for mode, settings in (("with vectors", ""), ("keywords only", "embeddings.enabled = false")):
        (home := work / "tier-gate-home").mkdir(exist_ok=True)
        (home / "config.toml").write_text(settings)
        with Product(vault, home).serving() as product:
            for case, pairs in cases.items():
                replies = [(product.get("recall", q=text), right) for text, right in pairs]
                ranks = [[hit["path"] in right for hit in r["hits"]] for r, right in replies]
                tier = percent(reply["tier"] == "agent-memory" for reply, _ in replies)
                hits = {f"hit@{k}": percent(any(rank[:k]) for rank in ranks) for k in (1, 3, 8)}
                show(f"{case}, {mode}", {"n": len(pairs), "memory tier": tier} | hits)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), sys.argv[3])
