"""Derives `hive_brain/corrections/weights.json` from labelled messages.

    python benchmarks/fit_corrections.py benchmarks/data/corrections-fit.jsonl

One multinomial logistic regression; it prints its accuracy under cross-validation. Words of like
meaning share weight through their vectors, which are then folded into one weight for each word. So
the classifier knows words that no message had, and needs no embedding model itself.
"""

import json
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from scipy.optimize import minimize
from scipy.sparse import block_diag, csr_array, diags_array, hstack, vstack
from scipy.special import log_softmax

from harness import show
from hive_brain.core.settings import Embeddings
from hive_brain.corrections import wording
from hive_brain.corrections.wording import LABELS
from hive_brain.language.correction_features import features_of
from hive_brain.semantic.embedder import embed_passages
from hive_brain.semantic.model_choice import ENGLISH_MODEL, open_embedder

PENALTY = 0.5
FOLDS = 5
COMMON_WORDS = 5000
# How freely a kind of feature may take weight: a cue holds for more messages than a pair of words.
FREEDOM = {"bias": 3, "cue": 1.5, "outline": 0.6, "word": 0.8, "first": 0.3, "pair": 0.6}
FREEDOM |= {"letters": 0.25, "meaning": 1}


def word_vectors(words):
    """Also for the commonest words of the model's own vocabulary."""
    tokenizer = json.loads(Path(hf_hub_download(ENGLISH_MODEL, "tokenizer.json")).read_bytes())
    common = [w for w in tokenizer["model"]["vocab"] if w.isascii() and w.isalpha() and len(w) > 2]
    words = sorted({*words, *common[:COMMON_WORDS]})
    with (
        tempfile.TemporaryDirectory() as home,
        closing(open_embedder(Embeddings(model=ENGLISH_MODEL), home, print)) as embedder,
    ):
        batches = (words[start : start + 256] for start in range(0, len(words), 256))
        vectors = np.vstack([embed_passages(embedder, batch) for batch in batches])
    return words, vectors - vectors.mean(axis=0)


def design(messages):
    """The features' names, which each message has, and how parameters make up their weights."""
    counts = Counter(name for features in messages for name in features)
    words, vectors = word_vectors(name[5:] for name in counts if name.startswith("word "))
    shared = [f"{kind} {word}" for kind in ("word", "first") for word in words]
    names = shared + sorted({name for name, count in counts.items() if count > 1} - set(shared))
    columns = {name: column for column, name in enumerate(names)}
    cells = [(row, columns[n]) for row, each in enumerate(messages) for n in each if n in columns]
    present = csr_array((np.ones(len(cells)), np.array(cells).T), (len(messages), len(names)))
    own = diags_array([float(FREEDOM[name.split()[0]]) for name in names])
    meaning = block_diag([FREEDOM["meaning"] * vectors] * 2)
    meaning = vstack([meaning, csr_array((len(names) - len(shared), meaning.shape[1]))])
    return names, present, hstack([own, meaning]).tocsr()


def fit(present, parts, labels):
    """Each feature's weight for each label, in hundredths."""
    matrix, truth = present @ parts, np.eye(len(LABELS))[labels]

    def loss(flat):
        weights = flat.reshape(-1, len(LABELS))
        logs = log_softmax(matrix @ weights, axis=1)
        slope = matrix.T @ (np.exp(logs) - truth) + PENALTY * weights
        return PENALTY * (weights**2).sum() / 2 - (truth * logs).sum(), slope.ravel()

    start = np.zeros(matrix.shape[1] * len(LABELS))
    flat = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-5).x
    return np.rint(100 * (parts @ flat.reshape(-1, len(LABELS)))).astype(int)


def main(files):
    messages = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    labels = np.array([LABELS.index(message["label"]) for message in messages])
    names, present, parts = design([features_of(message["text"]) for message in messages])
    weights = zip(names, fit(present, parts, labels), strict=True)
    kept = {name: row.tolist() for name, row in weights if abs(row).max() >= 3}
    target = Path(wording.__file__).with_name("weights.json")
    target.write_text(json.dumps(kept, separators=(",", ":")) + "\n")
    right = 0
    for fold in range(FOLDS):
        held = np.arange(len(labels)) % FOLDS == fold
        scores = present[held] @ fit(present[~held], parts, labels[~held])
        right += (scores.argmax(axis=1) == labels[held]).sum()
    accuracy = round(right / len(labels), 3)
    show("cross-validation", {"n": len(labels), "features": len(kept), "accuracy": accuracy})


if __name__ == "__main__":
    main(map(Path, sys.argv[1:]))
