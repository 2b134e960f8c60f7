"""Keywords over typed memories, in Whoosh. A vault with no memories never loads it."""

import math
import os
import threading
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from hive_brain.index.entry import Record

_MAX_SEGMENTS = 8


class WhooshEngine:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._writer: Any = None
        self._reader: Any = None
        self._notes: dict[int, int] = {}  # By the reader's document numbers.
        self._searching = threading.Lock()  # A reader's file positions are shared.

    def remove(self, notes: list[int]) -> None:
        if not os.path.isdir(self._folder):
            return
        with self._searching:
            reader = self._reading()
            present = [note for note in notes if ("note", str(note)) in reader]
        for note in present:
            self._writing().delete_by_term("note", str(note))

    def add(self, note: int, record: Record) -> None:
        self._writing().add_document(note=str(note), terms=" ".join(record.passage_terms))

    def commit(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.commit(mergetype=_merge_smallest)
            self._drop_reader()

    def search(self, terms: Mapping[str, float], limit: int) -> list[int]:
        if not terms or not os.path.isdir(self._folder):
            return []
        with self._searching:
            reader = self._reading()
            # Memories are short, so which terms they hold is enough to propose them. Whoosh's own
            # scoring would take ten times as long.
            scores: dict[int, float] = defaultdict(float)
            for term, weight in terms.items():
                if frequency := reader.doc_frequency("terms", term):
                    rarity = weight * math.log(1 + reader.doc_count_all() / frequency)
                    for document in reader.postings("terms", term).all_ids():
                        scores[document] += rarity
            best = sorted(scores, key=scores.__getitem__, reverse=True)[:limit]
            for document in set(best) - self._notes.keys():
                self._notes[document] = int(reader.stored_fields(document)["note"])
            return [self._notes[document] for document in best]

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

    def _reading(self) -> Any:
        self._reader = self._reader or self._open().reader()
        return self._reader

    def _writing(self) -> Any:
        self._writer = self._writer or self._open().writer()
        return self._writer

    def _drop_reader(self) -> None:
        with self._searching:
            reader, self._reader, self._notes = self._reader, None, {}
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
