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
        "words, if reworded": 0,
        "words": 4.0,
        "own words": 1.7,
        "coverage": 1.0,
        "phrase": 0.6,
        "identifier": -3.0,
        "same error": 1.1,
        "length": 0.2,
        "question": -1.0,
        "is prompt": 0.5,
        "is reply": 1.3,
        "is conclusion": 0.9,
        "is listing": -0.9,
        "is plan": -0.2,
        "is error": -0.4,
        "is edit": -1.2,
        "tells reason": 0.5,
        "tells fault": 0.5,
        "tells change": 0.2,
        "tells narration": -0.4,
        "reason asked": 0.5,
        "own words asked": 5.0,
        "command asked": 3.8,
        "change asked": 1.7,
        "fault asked": 0.9,
    },
    note={
        "note words, if reworded": 0,
        "conversation words, if reworded": 0,
        "note words": 1.1,
        "note related words": 2.3,
        "note length": -0.7,
        "edited": 3.7,
        "exchange before": 1.1,
        "conversation words": 3.0,
        "conversation related words": 2.2,
        "conversation length": 0.2,
    },
    pooling=1.0,
)
HISTORY_WITH_MEANING = Weights(
    passage={
        "words, if reworded": 0,
        "related words, if reworded": 0,
        "meaning, if reworded": 0,
        "words": 1.0,
        "own words": -1.1,
        "coverage": -0.7,
        "phrase": -0.1,
        "identifier": -2.1,
        "same error": 1.4,
        "length": 0.4,
        "question": -1.3,
        "is prompt": 0.2,
        "is reply": 0.7,
        "is conclusion": 0.5,
        "is listing": -0.6,
        "is plan": -0.3,
        "is error": -0.4,
        "is edit": -1.4,
        "tells reason": 0.3,
        "tells fault": 0.5,
        "tells change": 0.3,
        "tells narration": -0.5,
        "reason asked": 0.6,
        "own words asked": 4.3,
        "command asked": 3.3,
        "change asked": 1.7,
        "fault asked": 1.0,
        "related words": 1.8,
        "own related words": 1.7,
        "meaning": 1.8,
        "generic": -1.9,
        "context meaning": -0.1,
    },
    note={
        "note words, if reworded": 0,
        "conversation words, if reworded": 0,
        "note related words, if reworded": 0,
        "note meaning, if reworded": 0,
        "conversation meaning, if reworded": 0,
        "note words": 0.8,
        "note related words": 2.1,
        "note length": -0.6,
        "edited": 2.2,
        "exchange before": 2.0,
        "conversation words": 2.2,
        "conversation related words": 1.6,
        "conversation length": -0.3,
        "note meaning": 1.2,
        "best meaning": 2.6,
        "conversation meaning": 4.0,
    },
    pooling=1.0,
)

# Without vectors, and with. What is added here is set, not fitted: an identifier that stands in
# a note exactly outweighs any likeness.
FOR_NOTES = tuple(
    fitted.with_set({"identifier": 8.0}, {"this project": 1.0, "other project": -7.0})
    for fitted in (KEYWORDS_ONLY, WITH_MEANING)
)
FOR_HISTORY = tuple(
    fitted.with_set({}, {"date": 4.0}) for fitted in (HISTORY_KEYWORDS_ONLY, HISTORY_WITH_MEANING)
)

# The log-odds that history answers a question, by the measures of `HistoryJudge`.
HISTORY_GATE_KEYWORDS_ONLY = {
    "constant": -1.47,
    "size": -0.1,
    "terms": 0.7,
    "in passage": 1.1,
    "in exchange": -0.1,
    "rarest lacking": -1.8,
    "unknown": -0.2,
    "any unknown": 0.0,
    "unknown name": -1.3,
    "phrase": 1.2,
    "score": 1.1,
}
HISTORY_GATE_WITH_MEANING = {
    "constant": -1.17,
    "size": -0.6,
    "terms": 0.6,
    "in passage": 0.9,
    "in exchange": 0.0,
    "rarest lacking": -2.5,
    "unknown": -0.1,
    "any unknown": 0.1,
    "unknown name": -1.3,
    "phrase": 1.0,
    "score": 0.7,
    "meaning": 0.6,
    "exchange meaning": 0.6,
    "generic": -1.2,
}
