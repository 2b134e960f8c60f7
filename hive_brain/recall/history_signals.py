"""The evidence that only a conversation has: who spoke, when in the exchange, and to what end."""

from typing import TYPE_CHECKING

import numpy as np

from hive_brain.language.analyzer import analyze, term_id
from hive_brain.language.intents import TELLS, intents
from hive_brain.notes.model import ROLES
from hive_brain.recall.pool import Floats, Pool
from hive_brain.recall.query import Query
from hive_brain.recall.signals import Signals

if TYPE_CHECKING:
    from hive_brain.semantic.stores import VectorStores

_TELLING_IDS, _TELLING_KINDS = map(
    np.array,
    zip(
        *sorted((term_id(t), kind) for kind, terms in enumerate(TELLS.values()) for t in terms),
        strict=True,
    ),
)
# Lines of fewer terms, and lines that share less than this, turn up in different errors.
_SHORTEST_ERROR, _ALIKE = 5, 0.7
_ERRORS_COMPARED = 8
_USUAL_COVERAGE = 0.7
_DEPEND_ON_WORDING = {
    *("words", "note words", "conversation words", "related words", "note related words"),
    *("meaning", "note meaning", "conversation meaning"),
}


class HistorySignals(Signals):
    """The signals of any note, and more. The pool holds exchanges, in the order they took place."""

    def __init__(self, pool: Pool, query: Query, vectors: "VectorStores | None") -> None:
        super().__init__(pool, query, vectors)
        roles = np.frombuffer(b"".join(note.entry.roles for note in pool.notes), np.uint8)
        self._role = {role: (roles == number) * 1.0 for number, role in enumerate(ROLES)}
        self._own_words()
        self._kinds()
        self._conversation()
        self._if_reworded()

    def _own_words(self) -> None:
        """Every passage has the words of its prompt, so its own must count apart."""
        pool, weights, role = self._pool, self._query.weights, self._role
        own = weights @ np.minimum(self.counts, 1)
        self.passage |= {
            "own words": own,
            "own related words": weights @ self.like_own,
            "same error": self._same_error(role["error"] * own),
        }
        self.note["edited"] = pool.best_by_note(own * role["edit"])

    def _same_error(self, coverage: Floats) -> Floats:
        """Near 1 where the query quotes one of an error's lines, or most of one."""
        same, asked = np.zeros(len(coverage)), _without_numbers(self._query.sequence)
        for passage in np.argsort(-coverage)[:_ERRORS_COMPARED].tolist():
            lines = self._pool.passage(passage).plain.split("\n")[1:] if coverage[passage] else ()
            for terms in map(_without_numbers, map(analyze, lines)):
                if (fewer := min(len(terms), len(asked))) >= _SHORTEST_ERROR:
                    share = len(terms & asked) / fewer
                    same[passage] = max(same[passage], (share - _ALIKE) / (1 - _ALIKE))
        return same

    def _kinds(self) -> None:
        """What kind of passage it is, and whether the question asks for that kind."""
        pool, role, asks = self._pool, self._role, intents(self._query.text)
        places, which = pool.body.find(_TELLING_IDS.astype(np.uint32))
        found = np.zeros((len(TELLS), len(pool.note_of)))
        found[_TELLING_KINDS[which], pool.body.owners[places]] = 1
        tells = dict(zip(TELLS, found * (role["reply"] + role["conclusion"]), strict=True))
        self.passage |= {f"is {name}": values for name, values in role.items()}
        self.passage |= {f"tells {kind}": values for kind, values in tells.items()}
        self.passage |= {
            "reason asked": asks["reason"] * tells["reason"],
            "own words asked": asks["own words"] * role["prompt"],
            "command asked": asks["command"] * (role["command"] + role["error"] + role["listing"]),
            "change asked": asks["change"] * (tells["change"] + role["conclusion"]) / 2,
            "fault asked": asks["fault"] * (tells["fault"] + role["reply"]) / 2,
        }

    def _conversation(self) -> None:
        """How well the other exchanges of the same conversation match."""
        pool, words = self._pool, self.note["note words"]
        like = pool.best_by_note(self.like)
        self.note |= {
            "conversation words": self._best(words),
            "conversation related words": self._query.weights @ self._best(like),
            "conversation length": np.log(np.bincount(pool.source_of, pool.sizes))[pool.source_of],
            "exchange before": np.roll(words, 1) * (np.diff(pool.source_of, prepend=-1) == 0),
        }
        if "best meaning" in self.note:
            self.note["conversation meaning"] = self._best(self.note["best meaning"])

    def _if_reworded(self) -> None:
        """When no passage has the question's words, meaning counts for more and words for less."""
        reworded = 3 * (_USUAL_COVERAGE - self.passage["coverage"].max())
        for signals in (self.passage, self.note):
            for name in signals.keys() & _DEPEND_ON_WORDING:
                signals[f"{name}, if reworded"] = reworded * signals[name]

    def _best(self, values: Floats) -> Floats:
        """For each exchange, the greatest value in its conversation."""
        return self._pool.best_by_source(values)[..., self._pool.source_of]


def _without_numbers(terms: list[str]) -> set[str]:
    """Line numbers and times differ from run to run."""
    return {term for term in terms if not term.isdigit()}
