"""Derives the weights of the conflict cues from labelled pairs, for `cue_weights.py`.

    python benchmarks/fit_cues.py CLAIMS.jsonl...

One logistic regression for each kind of difference. A penalty drops the cues that do not help.
"""

import json
import sys
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from hive_brain.language.cues import cues_of
from hive_brain.language.difference import Difference
from hive_brain.language.statement import read_statement

PENALTY = 0.5
CROSSED_WEIGHT = 0.1
# The other kinds of difference always contradict.
KINDS = ("value", "polarity", "choice")
# A false alarm marks a true memory as disputed, which is worse than a miss.
CAUTION = 0.3


def fit(rows):
    names = list(rows[0][0])
    cues = np.array([[cues[name] for name in names] for cues, *_ in rows], float)
    labels, shares = np.array([row[1:] for row in rows], float).T

    def loss(halves):  # Weights as two non-negative halves, which makes the L1 penalty smooth.
        weights = np.subtract(*np.split(halves, 2))
        scores = cues @ weights
        slope = shares * (expit(scores) - labels) @ cues + PENALTY * weights
        value = (
            shares @ (np.logaddexp(0, scores) - labels * scores) + PENALTY * weights @ weights / 2
        )
        return value + PENALTY * halves.sum(), np.r_[slope, -slope] + PENALTY

    start = np.zeros(2 * len(names))
    halves = minimize(loss, start, jac=True, bounds=[(0, None)] * len(start)).x
    weights = dict(zip(names, np.subtract(*np.split(halves, 2)).tolist(), strict=True))
    weights["bias"] -= CAUTION
    return {name: round(weight, 1) for name, weight in weights.items() if abs(weight) >= 0.15}


def examples(pairs):
    """For each kind of difference: (cues, whether it contradicts, its weight in the fit)."""
    rows = defaultdict(list)
    read = [(read_statement(pair["a"]), read_statement(pair["b"])) for pair in pairs]
    labelled = [
        (*both, pair["label"] == "contradicts", 1) for both, pair in zip(read, pairs, strict=True)
    ]
    # In a vault most pairs merely share a word, which labelled pairs never show.
    crossed = [
        (a, b, False, CROSSED_WEIGHT)
        for (a, _), (_, b) in combinations(read, 2)
        if a.terms & b.terms
    ]
    for a, b, label, weight in labelled + crossed:
        difference = Difference(a, b)
        if kind := difference.kind():
            rows[kind].append((cues_of(difference), label, weight))
    return rows


def main(files):
    rows = examples([json.loads(line) for file in files for line in file.read_text().splitlines()])
    weights = {kind: fit(rows[kind]) for kind in KINDS}
    print("CUE_WEIGHTS: dict[str, dict[str, float]] =", weights)


if __name__ == "__main__":
    main(map(Path, sys.argv[1:]))
