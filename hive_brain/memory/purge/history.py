"""Takes a purged memory's phrases out of history, and keeps later imports from bringing them back.

The agents' transcripts still hold them. So history keeps a hash of each phrase, to know it by.
"""

from collections import defaultdict
from collections.abc import Iterable
from zlib import crc32

from msgspec.structs import replace

from hive_brain.conversations.model import short_hash
from hive_brain.conversations.store import HistoryStore
from hive_brain.core.text import split_at_spans
from hive_brain.memory.purge.traces import PURGED, Words, words_of
from hive_brain.notes.sentences import sentences


class PurgedPhrases:
    """The phrases of all memories that were ever purged here."""

    def __init__(self, history: HistoryStore) -> None:
        self._by_start: dict[int, set[tuple[int, int]]] = defaultdict(set)
        for start, length, phrase in history.purged_phrases():
            self._by_start[start].add((length, phrase))

    def erased_from(self, text: str) -> str:
        """A text without the sentences that hold one. Without all, if one spans several."""
        if not self._by_start or not self._are_in(text):
            return text
        spans = [(start, end) for start, end in sentences(text) if self._are_in(text[start:end])]
        text = "".join(f"[{PURGED}]" if hit else part for part, hit in split_at_spans(text, spans))
        return f"[{PURGED}]" if self._are_in(text) else text

    def _are_in(self, text: str) -> bool:
        words = words_of(text)
        return any(
            _hash(words[place : place + length]) == phrase
            for place, word in enumerate(words)
            for length, phrase in self._by_start.get(_start(word), ())
        )


def purge_history(history: HistoryStore, phrases: Iterable[Words]) -> None:
    """Erase these phrases from history's file. Its index is for the caller to rebuild."""
    history.add_purged_phrases((_start(it[0]), len(it), _hash(it)) for it in phrases)
    erased = PurgedPhrases(history).erased_from
    for id in history.revisions():
        with history.writing():
            if not (conversation := history.get(id)):
                continue
            turns = history.tracked_turns(id)
            now = (replace(t, text=erased(t.text), errors=erased(t.errors)) for t in turns)
            changed = [new for new, old in zip(now, turns, strict=True) if new != old]
            if not changed and erased(conversation.title) == conversation.title:
                continue
            # A title is cut short, so it may hold too little of a phrase to be known by.
            first = next((turn for turn in turns if turn.kind == "prompt"), turns[0])
            may_hold = changed and (
                changed[0].number <= first.number or " – " in conversation.title
            )
            title = f"[{PURGED}]" if may_hold else erased(conversation.title)
            history.save([(replace(conversation, title=title), changed)])
            if sighting := history.sighting(id):
                history.save_sighting(replace(sighting, title=""))
    history.scrub()


def _start(word: str) -> int:
    """Enough of a hash to pass over most words quickly, and too little to tell the word."""
    return crc32(word.encode(errors="replace")) & 0xFFF


def _hash(words: Words) -> int:
    return short_hash(" ".join(words))
