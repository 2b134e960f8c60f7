"""What each signal adds to a score. The `fit_` scripts in `benchmarks` derive these."""

from typing import NamedTuple


class Weights(NamedTuple):
    passage: dict[str, float]
    note: dict[str, float]
    # What a note's score takes from those of its passages.
    pooling: float

    def with_set(self, passage: dict[str, float], note: dict[str, float]) -> "Weights":
        return Weights(self.passage | passage, self.note | note, self.pooling)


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

HISTORY_KEYWORDS_ONLY = Weights(
    passage={
        "words, if reworded": 1.6,
        "words": 4.2,
        "own words": 1.7,
        "coverage": 0.9,
        "phrase": 0.0,
        "identifier": -3.0,
        "length": 0.2,
        "question": -1.1,
        "is prompt": 0.7,
        "is reply": 1.3,
        "is conclusion": 0.8,
        "is listing": -0.9,
        "is plan": 0.1,
        "is error": -0.8,
        "is edit": -1.2,
        "tells reason": 0.5,
        "tells fault": 0.5,
        "tells change": 0.3,
        "tells narration": -0.4,
        "reason asked": 0.6,
        "own words asked": 5.0,
        "command asked": 3.9,
        "change asked": 1.9,
        "fault asked": 1.0,
    },
    note={
        "note words, if reworded": 0.9,
        "conversation words, if reworded": -0.9,
        "note words": 1.1,
        "note related words": 2.3,
        "note length": -0.8,
        "edited": 3.2,
        "exchange before": 1.5,
        "conversation words": 2.9,
        "conversation related words": 2.0,
        "conversation length": 0.2,
    },
    pooling=1.0,
)
HISTORY_WITH_MEANING = Weights(
    passage={
        "words, if reworded": -1.2,
        "related words, if reworded": 0.8,
        "meaning, if reworded": 1.1,
        "words": 0.9,
        "own words": -0.9,
        "coverage": -0.3,
        "phrase": -0.4,
        "identifier": -1.9,
        "length": 0.5,
        "question": -1.3,
        "is prompt": 0.2,
        "is reply": 0.9,
        "is conclusion": 0.6,
        "is listing": -0.7,
        "is plan": -0.1,
        "is error": -0.6,
        "is edit": -1.3,
        "tells reason": 0.2,
        "tells fault": 0.5,
        "tells change": 0.3,
        "tells narration": -0.6,
        "reason asked": 0.7,
        "own words asked": 4.1,
        "command asked": 3.3,
        "change asked": 1.8,
        "fault asked": 1.1,
        "related words": 1.5,
        "own related words": 1.6,
        "meaning": 2.0,
        "generic": -1.9,
        "context meaning": -0.1,
    },
    note={
        "note words, if reworded": 0.2,
        "conversation words, if reworded": -2.5,
        "note related words, if reworded": 0.8,
        "note meaning, if reworded": 0.4,
        "conversation meaning, if reworded": -1.0,
        "note words": 0.8,
        "note related words": 2.1,
        "note length": -0.6,
        "edited": 2.0,
        "exchange before": 2.5,
        "conversation words": 2.3,
        "conversation related words": 1.3,
        "conversation length": -0.4,
        "note meaning": 1.4,
        "best meaning": 2.5,
        "conversation meaning": 4.3,
    },
    pooling=1.0,
)

# Without vectors, and with. What is added here is set, not fitted: an identifier that stands in
# a note exactly, or an error that was seen before, outweighs any likeness.
FOR_NOTES = tuple(
    fitted.with_set({"identifier": 8.0}, {"this project": 1.0, "other project": -7.0})
    for fitted in (KEYWORDS_ONLY, WITH_MEANING)
)
FOR_HISTORY = tuple(
    fitted.with_set({"same error": 8.0}, {"date": 4.0})
    for fitted in (HISTORY_KEYWORDS_ONLY, HISTORY_WITH_MEANING)
)

# The log-odds that history answers a question, by the measures of `HistoryJudge`: each has a
# weight for a small history and one for a large.
HISTORY_GATE_KEYWORDS_ONLY = {
    "constant": (-3.3, -2.4),
    "terms": (-0.4, 1.3),
    "in passage": (2.2, 0.9),
    "in conversation": (-0.9, -0.8),
    "rarest lacking": (-2.8, -2.8),
    "unknown words": (0.3, 0.4),
    "unknown name": (-1.4, -1.5),
    "agreement": (2.0, 0.4),
    "phrase": (2.1, 0.8),
    "score": (2.7, 1.2),
}
HISTORY_GATE_WITH_MEANING = {
    "constant": (-3.4, -2.15),
    "terms": (-1.1, 0.9),
    "in passage": (1.9, 0.9),
    "in conversation": (0.0, 0.3),
    "rarest lacking": (-4.5, -3.7),
    "unknown words": (1.1, 0.8),
    "unknown name": (-1.4, -1.4),
    "agreement": (2.2, 0.6),
    "phrase": (1.8, 0.8),
    "score": (1.9, 0.5),
    "meaning": (0.0, -0.0),
    "exchange meaning": (1.2, 0.8),
    "generic": (-0.9, -1.2),
}
