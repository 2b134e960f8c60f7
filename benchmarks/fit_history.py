"""Derives history's weights and its gate from labelled questions, and prints them for `weights.py`.

    python benchmarks/fit_history.py WORK_DIR TRANSCRIPTS_DIR QUESTIONS.jsonl...

TRANSCRIPTS_DIR is a `.claude` folder. A question has `question`, `conversations` and `evidence`,
the last two empty if it has no answer. Half of those should be on other subjects altogether.
The weights maximise the likelihood of the passage that
holds the evidence, and of the right conversation.
The gate is fitted on the whole history and on parts of it, so that it serves a new user too.
"""

import json
import os
import random
import shutil
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from fit_weights import softmax_loss
from harness import Product
from hive_brain.core.dirs import VaultDirs
from hive_brain.hive import Hive
from hive_brain.index.engine import Selection
from hive_brain.recall import ranker, weights
from hive_brain.recall.requests import Question
from hive_brain.recall.search import search
from hive_brain.service.savings import evidence_kept

KINDS = ("KEYWORDS_ONLY", "WITH_MEANING")
PENALTY, GATE_PENALTY = 1e-3, 3e-4
CONVERSATION_SHARE = 0.6
# How many conversations the smaller histories have, and how many such histories there are.
PARTS = ((16, 8), (2, 24))
# The gate is set to pass this share of the questions that have an answer.
PASSED = 0.9


@contextmanager
def history_of(transcripts, folder, kind):
    """A hive with an empty vault and these transcripts as its history."""
    vault = folder / "vault"
    if not vault.exists():
        vault.mkdir(parents=True)
        for file in transcripts:
            (copy := folder / ".claude/projects" / file.parent.name).mkdir(
                parents=True, exist_ok=True
            )
            shutil.copy(file, copy)
        Product(vault, folder / "home", user=folder).cli("history", "import")
    os.environ["HIVE_BRAIN_HOME"] = str(folder / "home")
    with Hive.open(VaultDirs(vault), with_vectors=kind == "WITH_MEANING") as hive:
        while hive.vectors and hive.vectors.state().pending:
            time.sleep(0.05)
        yield hive


def ask(hive, question):
    asked = Question(q=question["question"], scope="history")
    result = search(hive, asked, 8, exchanges=Selection(None, set()))
    return result.history if result.semantic == bool(hive.vectors) else None


def examples(hive, questions, current):
    """For each question: the signals of each passage, and which passages are right."""
    for question in questions:
        if not (found := ask(hive, question)):
            continue
        pool, signals = found.ranking.pool, found.ranking.signals
        right = np.array([n.note.conversation in question["conversations"] for n in pool.notes])
        quoted = (right := right[pool.note_of]).copy()
        for passage in np.flatnonzero(right):
            quoted[passage] = evidence_kept(question["evidence"], pool.passage(passage).text)
        if quoted.any():
            columns = [signals.passage[name] for name in current.passage]
            columns += [signals.note[name][pool.note_of] for name in current.note]
            yield np.stack(columns, 1), quoted, right


def fit_ranking(rows, current):
    signals, quoted, right = map(np.concatenate, zip(*rows, strict=True))
    sizes, shares = np.array([len(row[1]) for row in rows]), np.full(len(rows), 1 / len(rows))

    def loss(w):
        _, inner, slope, _ = softmax_loss(signals @ w, sizes, quoted, shares)
        _, outer, more, _ = softmax_loss(signals @ w, sizes, right, CONVERSATION_SHARE * shares)
        return inner + outer + PENALTY * w @ w, (slope + more) @ signals + 2 * PENALTY * w

    w = minimize(loss, np.zeros(signals.shape[1]), jac=True, method="L-BFGS-B").x.round(1).tolist()
    passage = dict(zip(current.passage, w, strict=False))
    return weights.Weights(passage, dict(zip(current.note, w[len(passage) :], strict=True)), 1.0)


def gate_examples(hive, questions, rng):
    """(measures, size, whether there is an answer). Some without one ask about absent work."""
    here = set(hive.history.revisions())
    answered = [q for q in questions if here.intersection(q["conversations"])]
    absent = [q for q in questions if q["conversations"] and here.isdisjoint(q["conversations"])]
    unanswerable = [q for q in questions if not q["conversations"]]
    for group, share in ((answered, 1), (unanswerable, 2 / 3), (absent, 1 / 3)):
        most = round(share * len(answered))
        for question in rng.sample(group, min(most, len(group))):
            if (found := ask(hive, question)) and len(found.ranking.passages):
                yield found.judge.measures(), found.judge.size, group is answered


def fit_gate(rows, whole):
    """Logistic regression. The first `whole` rows, from the whole history, set the constant."""
    measures, sizes, labels = zip(*rows, strict=True)
    signs, labels = np.array([list(each.values()) for each in measures]), np.array(labels)
    # A weight for all sizes, and what a small history adds to it.
    signs = np.c_[signs, signs * (1 - np.array(sizes)[:, None])]

    def loss(w):
        odds = signs @ w
        value = np.mean(np.logaddexp(0, np.where(labels, -odds, odds))) + GATE_PENALTY * w @ w
        return value, (expit(odds) - labels) @ signs / len(rows) + 2 * GATE_PENALTY * w

    w = minimize(loss, np.zeros(signs.shape[1]), jac=True, method="L-BFGS-B").x.round(1)
    shift = np.quantile((signs @ w)[:whole][labels[:whole]], 1 - PASSED)
    w[[0, len(w) // 2]] += -shift, shift
    for name, part in (("whole", slice(whole)), ("parts", slice(whole, None))):
        passes, answered = (signs @ w)[part] >= 0, labels[part]
        print(f"# {name}: passes {passes[answered].mean():.2f} and {passes[~answered].mean():.2f}")
    large, added = np.split(w, 2)
    pairs = np.c_[large + added, large].round(2).tolist()
    return dict(zip(measures[0], map(tuple, pairs), strict=True))


def main(work, transcripts, questions):
    for kind in KINDS:
        rng, current = random.Random(0), getattr(weights, f"HISTORY_{kind}")
        with history_of(transcripts, work / "whole", kind) as hive:
            answered = [q for q in questions if q["evidence"]]
            fitted = fit_ranking(list(examples(hive, answered, current)), current)
            print(f"HISTORY_{kind} =", fitted)
            ranker.FOR_HISTORY = (fitted, fitted)
            whole = len(rows := list(gate_examples(hive, questions, rng)))
        for size, count in PARTS:
            shuffled = random.Random(size).sample(transcripts, len(transcripts))
            for n in range(count):
                part = shuffled[n * size : (n + 1) * size]
                with history_of(part, work / f"{size}-{n}", kind) as hive:
                    rows += gate_examples(hive, questions, rng)
        print(f"HISTORY_GATE_{kind} =", fit_gate(rows, whole))


if __name__ == "__main__":
    lines = [line for file in sys.argv[3:] for line in Path(file).read_text().splitlines()]
    files = sorted(Path(sys.argv[2]).glob("projects/*/*.jsonl"))
    main(Path(sys.argv[1]).resolve(), files, list(map(json.loads, lines)))
