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
        "words": 1.0,
        "own words": 1.0,
        "coverage": 1.0,
        "phrase": 1.0,
        "identifier": 1.0,
        "same error": 1.0,
        "length": 1.0,
        "question": 1.0,
        "is prompt": 1.0,
        "is reply": 1.0,
        "is conclusion": 1.0,
        "is listing": 1.0,
        "is plan": 1.0,
        "is error": 1.0,
        "is edit": 1.0,
        "tells reason": 1.0,
        "tells fault": 1.0,
        "tells change": 1.0,
        "tells narration": 1.0,
        "reason asked": 1.0,
        "own words asked": 1.0,
        "command asked": 1.0,
        "change asked": 1.0,
        "fault asked": 1.0,
    },
    note={
        "note words": 1.0,
        "note related words": 1.0,
        "note length": 1.0,
        "edited": 1.0,
        "exchange before": 1.0,
        "conversation words": 1.0,
        "conversation related words": 1.0,
        "conversation length": 1.0,
    },
    pooling=1.0,
)
HISTORY_WITH_MEANING = Weights(
    passage={
        "words": 1.0,
        "own words": 1.0,
        "coverage": 1.0,
        "phrase": 1.0,
        "identifier": 1.0,
        "same error": 1.0,
        "length": 1.0,
        "question": 1.0,
        "is prompt": 1.0,
        "is reply": 1.0,
        "is conclusion": 1.0,
        "is listing": 1.0,
        "is plan": 1.0,
        "is error": 1.0,
        "is edit": 1.0,
        "tells reason": 1.0,
        "tells fault": 1.0,
        "tells change": 1.0,
        "tells narration": 1.0,
        "reason asked": 1.0,
        "own words asked": 1.0,
        "command asked": 1.0,
        "change asked": 1.0,
        "fault asked": 1.0,
        "related words": 1.0,
        "own related words": 1.0,
        "meaning": 1.0,
        "generic": 1.0,
        "context meaning": 1.0,
    },
    note={
        "note words": 1.0,
        "note related words": 1.0,
        "note length": 1.0,
        "edited": 1.0,
        "exchange before": 1.0,
        "conversation words": 1.0,
        "conversation related words": 1.0,
        "conversation length": 1.0,
        "note meaning": 1.0,
        "best meaning": 1.0,
        "conversation meaning": 1.0,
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
HISTORY_GATE_KEYWORDS_ONLY = {"constant": 1.0}
HISTORY_GATE_WITH_MEANING = {"constant": 1.0}
