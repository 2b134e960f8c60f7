"""Derives the ranker's weights from labelled question sets, and prints them for `weights.py`.

    python benchmarks/fit_weights.py WORK_DIR SET_DIR...

It maximises the likelihood of the right note among the candidates, and of the right passage
within it. There are few weights, a penalty keeps them small, and one set of them serves all data.
Looking a note up by its title is added as a set of its own, since question sets leave that out.
"""

import os
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from harness import question_set
from hive_brain.core.dirs import VaultDirs
from hive_brain.hive import Hive
from hive_brain.recall import weights
from hive_brain.recall.requests import Question
from hive_brain.recall.search import search
from hive_brain.service.savings import evidence_kept

PENALTY = 3e-4
PASSAGE_SHARE = 0.5
TITLES_SHARE = 0.15
TITLES_PER_VAULT = 40


def examples(hive, questions, current):
    """For each question: passage signals, note signals, passages per note, and both labels."""
    for question in questions:
        found = search(hive, Question(q=question["question"], scope="full-vault"), 8).found
        if not found:
            continue
        pool, signals = found.ranking.pool, found.ranking.signals
        notes = np.array([n.note.path in question["notes"] for n in pool.notes])
        if notes.any() and current.passage.keys() <= signals.passage.keys():
            right = notes[pool.note_of]
            quoted = right.copy()
            for passage in np.flatnonzero(right):
                text = pool.passage(passage).text
                quoted[passage] = question["evidence"] and evidence_kept(question["evidence"], text)
            yield (
                np.stack([signals.passage[name] for name in current.passage], 1),
                np.stack([signals.note.get(name, 0.0 * notes) for name in current.note], 1),
                np.bincount(pool.note_of),
                quoted if quoted.any() else right,
                notes,
            )


def titles(hive):
    notes = [stored.note for stored in hive.catalog.sample(TITLES_PER_VAULT)]
    named = [note for note in notes if not note.title[0].isdigit()]
    return [{"question": note.title, "notes": [note.path], "evidence": []} for note in named]


def softmax_loss(scores, sizes, labels, shares):
    """For groups of these sizes: the log-sum-exp, the loss, its gradient, and the softmax."""
    starts = np.cumsum(sizes) - sizes
    best = np.maximum.reduceat(scores, starts)
    odds = np.exp(scores - np.repeat(best, sizes)) + 1e-30
    total, right = np.add.reduceat(odds, starts), np.add.reduceat(odds * labels, starts) + 1e-40
    softmax = odds / np.repeat(total, sizes)
    gradient = np.repeat(shares, sizes) * (softmax - odds * labels / np.repeat(right, sizes))
    return best + np.log(total), shares @ np.log(total / right), gradient, softmax


def fit(rows, current):
    counts = Counter(group for group, _ in rows)
    shares = np.array([(TITLES_SHARE if g == "titles" else 1) / counts[g] for g, _ in rows])
    shares /= shares.sum()
    columns = list(zip(*(example for _, example in rows), strict=True))
    passages, notes, sizes, right_passages, right_notes = map(np.concatenate, columns)
    candidates = np.array([len(labels) for labels in columns[-1]])
    is_quoted = np.add.reduceat(right_passages, np.cumsum(sizes) - sizes) > 0
    quoted_notes = np.add.reduceat(is_quoted * 1.0, np.cumsum(candidates) - candidates)
    note_shares = PASSAGE_SHARE * is_quoted * np.repeat(shares / quoted_notes, candidates)
    split = len(current.passage)

    def loss(w):
        pooled, inner, slope, softmax = softmax_loss(
            passages @ w[:split], sizes, right_passages, note_shares
        )
        scores = w[-1] * pooled + notes @ w[split:-1]
        _, outer, note_slope, _ = softmax_loss(scores, candidates, right_notes, shares)
        slope += w[-1] * np.repeat(note_slope, sizes) * softmax
        gradient = np.r_[slope @ passages, note_slope @ notes, note_slope @ pooled]
        return inner + outer + PENALTY * w @ w, gradient + 2 * PENALTY * w

    result = minimize(loss, np.ones(split + len(current.note) + 1), jac=True, method="L-BFGS-B")
    print(f"# {dict(counts)}, loss {result.fun:.3f}: {result.message}")
    w = result.x.round(1).tolist()
    passage = dict(zip(current.passage, w, strict=False))
    return weights.Weights(passage, dict(zip(current.note, w[split:], strict=False)), w[-1])


def main(work, folders):
    os.environ["HIVE_BRAIN_HOME"] = str(work / "home")
    rows = {"KEYWORDS_ONLY": [], "WITH_MEANING": []}

    def gather(name, hive, groups):
        for group, questions in groups.items():
            rows[name] += [(group, e) for e in examples(hive, questions, getattr(weights, name))]

    for folder in folders:
        for vault, questions in question_set(folder, work).items():
            with Hive.open(VaultDirs(vault)) as hive:
                groups = {folder.name: [q for q in questions if q["notes"]], "titles": titles(hive)}
                gather("KEYWORDS_ONLY", hive, groups)
            with Hive.open(VaultDirs(vault), with_vectors=True) as hive:
                while hive.vectors.state().pending:
                    time.sleep(0.1)
                gather("WITH_MEANING", hive, groups)
    for name, found in rows.items():
        print(name, "=", fit(found, getattr(weights, name)))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), map(Path, sys.argv[2:]))
