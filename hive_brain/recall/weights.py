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
        "words, if reworded": 1.4,
        "words": 4.2,
        "own words": 1.8,
        "coverage": 1.0,
        "phrase": 0.0,
        "identifier": -3.0,
        "length": 0.3,
        "question": -1.0,
        "is prompt": 0.7,
        "is reply": 1.4,
        "is conclusion": 0.9,
        "is listing": -0.9,
        "is plan": 0.1,
        "is error": -0.8,
        "is edit": -1.1,
        "tells reason": 0.4,
        "tells fault": 0.5,
        "tells change": 0.3,
        "tells narration": -0.3,
        "reason asked": 0.7,
        "own words asked": 5.0,
        "command asked": 4.0,
        "change asked": 1.8,
        "fault asked": 1.0,
    },
    note={
        "note words, if reworded": 1.0,
        "conversation words, if reworded": -0.8,
        "note words": 1.0,
        "note related words": 2.4,
        "note length": -0.8,
        "edited": 3.4,
        "exchange before": 1.6,
        "conversation words": 3.0,
        "conversation related words": 1.9,
        "conversation length": 0.2,
    },
    pooling=1.0,
)
HISTORY_WITH_MEANING = Weights(
    passage={
        "words, if reworded": -1.8,
        "related words, if reworded": 1.1,
        "meaning, if reworded": 1.1,
        "words": 0.7,
        "own words": -1.1,
        "coverage": -0.2,
        "phrase": -0.3,
        "identifier": -1.9,
        "length": 0.5,
        "question": -1.2,
        "is prompt": 0.2,
        "is reply": 0.9,
        "is conclusion": 0.6,
        "is listing": -0.7,
        "is plan": -0.1,
        "is error": -0.6,
        "is edit": -1.3,
        "tells reason": 0.2,
        "tells fault": 0.4,
        "tells change": 0.3,
        "tells narration": -0.6,
        "reason asked": 0.8,
        "own words asked": 4.1,
        "command asked": 3.4,
        "change asked": 1.6,
        "fault asked": 1.1,
        "related words": 1.6,
        "own related words": 1.8,
        "meaning": 1.9,
        "generic": -1.9,
        "context meaning": -0.1,
    },
    note={
        "note words, if reworded": 0.3,
        "conversation words, if reworded": -2.7,
        "note related words, if reworded": 1.0,
        "note meaning, if reworded": 0.6,
        "conversation meaning, if reworded": -1.3,
        "note words": 0.8,
        "note related words": 2.2,
        "note length": -0.6,
        "edited": 2.1,
        "exchange before": 2.6,
        "conversation words": 2.2,
        "conversation related words": 1.3,
        "conversation length": -0.4,
        "note meaning": 1.5,
        "best meaning": 2.7,
        "conversation meaning": 4.1,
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
    "constant": (-4.5, -3.44),
    "terms": (0.8, 2.0),
    "in passage": (1.9, 0.7),
    "in conversation": (-1.7, -1.2),
    "rarest lacking": (-2.2, -2.5),
    "unknown words": (0.3, -0.3),
    "unknown name": (-1.5, -1.7),
    "agreement": (1.6, 0.4),
    "phrase": (2.0, 1.0),
    "score": (2.8, 1.5),
}
HISTORY_GATE_WITH_MEANING = {
    "constant": (-4.2, -2.93),
    "terms": (-0.2, 1.4),
    "in passage": (1.4, 0.4),
    "in conversation": (-0.8, -0.5),
    "rarest lacking": (-4.3, -3.8),
    "unknown words": (1.2, 0.2),
    "unknown name": (-1.6, -1.7),
    "agreement": (1.9, 0.6),
    "phrase": (1.4, 0.8),
    "score": (2.3, 1.0),
    "meaning": (-0.1, -0.0),
    "exchange meaning": (1.5, 1.0),
    "generic": (-0.9, -1.0),
}
