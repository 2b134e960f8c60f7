"""What each signal adds to a score. `benchmarks/fit_weights.py` derives these."""

from typing import NamedTuple


class Weights(NamedTuple):
    passage: dict[str, float]
    note: dict[str, float]
    # What a note's score takes from those of its passages.
    pooling: float


# Set, not fitted. An identifier that stands in a passage exactly outweighs any likeness.
SET_FOR_PASSAGES = {"identifier": 8.0}
SET_FOR_NOTES = {"this project": 1.0, "other project": -7.0}

KEYWORDS_ONLY = Weights(
    passage={
        "words": 7.8,
        "coverage": 1.3,
        "phrase": 1.9,
        "reply": 2.3,
        "length": 0.3,
        "opening": 1.6,
        "question": -1.2,
    },
    note={"note words": 4.0, "note length": -0.7, "title": 1.9, "linked": 1.0, "date": 3.8},
    pooling=1.4,
)
WITH_MEANING = Weights(
    passage={
        "words": 1.8,
        "related words": 2.6,
        "phrase": 0.4,
        "reply": 2.5,
        "length": 0.4,
        "opening": 2.1,
        "question": -1.1,
        "meaning": 3.8,
        "generic": -1.4,
        "context meaning": 0.6,
    },
    note={
        "note words": 1.3,
        "note related words": 2.1,
        "note length": -0.8,
        "title": 0.6,
        "linked": 0.8,
        "date": 4.0,
        "note meaning": 2.0,
        "best meaning": 1.6,
    },
    pooling=1.2,
)
