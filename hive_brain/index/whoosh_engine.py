"""Keywords over typed memories, in Whoosh. A vault with no memories never loads it."""

import heapq
import math
import os
import threading
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from hive_brain.index.engine import CandidateRequest, search_until_enough
from hive_brain.index.entry import IndexedFile

_MAX_SEGMENTS = 8


class WhooshEngine:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._writer: Any = None
        self._reader: Any = None
        # The notes of each segment's documents, as far as they were needed. Segments never change.
        self._notes: dict[str, dict[int, int]] = {}
        self._searching = threading.Lock()  # A reader's file positions are shared.

    def remove(self, notes: list[int]) -> None:
        if not os.path.isdir(self._folder):
            return
        with self._searching:
            reader = self._reading()
            present = [note for note in notes if ("note", str(note)) in reader]
        for note in present:
            self._writing().delete_by_term("note", str(note))

    def add(self, note: int, record: IndexedFile) -> None:
        self._writing().add_document(note=str(note), terms=" ".join(record.passage_terms))

    def commit(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.commit(mergetype=_merge_smallest)
            self._drop_reader()

    def propose(self, request: CandidateRequest) -> list[int]:
        return search_until_enough(self._search, request)

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.cancel()
        self._drop_reader()

    def fingerprint(self) -> str:
        """Its files and their sizes: a check for damage that need not load Whoosh."""
        files = os.scandir(self._folder) if os.path.isdir(self._folder) else ()
        return " ".join(
            sorted(
                f"{f.name}:{f.stat().st_size}"
                for f in files
                if "LOCK" not in f.name and f.is_file()
            )
        )

    def is_as_left(self, fingerprint: str) -> bool:
        """Whether its files are still those of this fingerprint.

        What a failed commit added does no harm while no table of contents names it.
        """
        was, now = set(fingerprint.split()), set(self.fingerprint().split())
        return was <= now and not any(".toc:" in file for file in now - was)

    def _search(self, terms: Mapping[str, float], limit: int) -> list[int]:
        if not terms or not os.path.isdir(self._folder):
            return []
        with self._searching:
            reader = self._reading()
            # Memories are short, so which terms they hold is enough to propose them. Whoosh's own
            # scoring would take ten times as long.
            scores: dict[int, float] = defaultdict(float)
            for term, weight in terms.items():
                if ("terms", term) in reader:
                    # Counted here, since Whoosh's own figures include deleted documents.
                    documents = list(reader.postings("terms", term).all_ids())
                    rarity = weight * math.log(1 + reader.doc_count() / max(len(documents), 1))
                    for document in documents:
                        scores[document] += rarity
            # Among equals the note's id decides, not the order of indexing.
            least = min(heapq.nlargest(limit, scores.values()), default=0)
            notes = self._notes_of({d for d, score in scores.items() if score >= least})
            return [notes[d] for d in sorted(notes, key=lambda d: (-scores[d], notes[d]))[:limit]]

    def _notes_of(self, documents: set[int]) -> dict[int, int]:
        found, kept = {}, {}
        for leaf, first in self._reader.leaf_readers() if documents else ():
            name, end = leaf.segment().segment_id(), first + leaf.doc_count_all()
            known = kept[name] = self._notes.get(name, {})
            for document in (d for d in documents if first <= d < end):
                if (number := document - first) not in known:
                    known[number] = int(leaf.stored_fields(number)["note"])
                found[document] = known[number]
        self._notes = kept or self._notes
        return found

    def _reading(self) -> Any:
        self._reader = self._reader or self._open().reader()
        return self._reader

    def _writing(self) -> Any:
        # The owner's lock covers it. Whoosh would keep its own if the writer failed to start.
        self._writer = self._writer or self._open().writer(_lk=False)
        return self._writer

    def _drop_reader(self) -> None:
        with self._searching:
            reader, self._reader = self._reader, None
            if reader:
                reader.close()

    def _open(self) -> Any:
        from whoosh import fields, index

        if not os.path.isdir(self._folder):
            # Created aside, so that no reader meets a folder without an index in it.
            fresh = f"{self._folder}.new"
            os.makedirs(fresh, exist_ok=True)
            schema = fields.Schema(note=fields.ID(stored=True), terms=fields.KEYWORD())
            index.create_in(fresh, schema)
            os.rename(fresh, self._folder)
        return index.open_dir(self._folder)


def _merge_smallest(writer: Any, segments: list[Any]) -> list[Any]:
    """Merge segments of like size only: Whoosh's own policy may rewrite all for one memory."""
    from whoosh.reading import SegmentReader

    segments = [segment for segment in segments if segment.doc_count()]
    if len(segments) < _MAX_SEGMENTS:
        return segments
    kept = sorted(segments, key=lambda segment: -segment.doc_count())
    merged = 0
    while kept and (len(kept) > _MAX_SEGMENTS - 2 or kept[-1].doc_count() <= merged):
        segment = kept.pop()
        merged += segment.doc_count()
        with SegmentReader(writer.storage, writer.schema, segment) as reader:
            writer.add_reader(reader)
    return kept
