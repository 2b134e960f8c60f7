"""Keywords over typed memories, in Whoosh. A vault with no memories never loads it."""

import os
import threading
from collections.abc import Mapping
from typing import Any

from hive_brain.index.entry import Record

_MAX_SEGMENTS = 8


class WhooshEngine:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._writer: Any = None
        self._searcher: Any = None
        self._searching = threading.Lock()  # A searcher's file positions are shared.

    def remove(self, notes: list[int]) -> None:
        if not os.path.isdir(self._folder):
            return
        with self._searching:
            reader = self._reading().reader()
            present = [note for note in notes if ("note", str(note)) in reader]
        for note in present:
            self._writing().delete_by_term("note", str(note))

    def add(self, note: int, record: Record) -> None:
        self._writing().add_document(note=str(note), terms=" ".join(record.passage_terms))

    def commit(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.commit(mergetype=_merge_smallest)
            self._drop_searcher()

    def search(self, terms: Mapping[str, float], limit: int) -> list[int]:
        if not terms or not os.path.isdir(self._folder):
            return []
        from whoosh.query import Or, Term

        query = Or([Term("terms", term, boost=weight) for term, weight in terms.items()])
        with self._searching:
            return [int(hit["note"]) for hit in self._reading().search(query, limit=limit)]

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.cancel()
        self._drop_searcher()

    def count_notes(self) -> int:
        with self._searching:
            return int(self._reading().doc_count()) if os.path.isdir(self._folder) else 0

    def _reading(self) -> Any:
        self._searcher = self._searcher or self._open().searcher()
        return self._searcher

    def _writing(self) -> Any:
        self._writer = self._writer or self._open().writer()
        return self._writer

    def _drop_searcher(self) -> None:
        with self._searching:
            searcher, self._searcher = self._searcher, None
            if searcher:
                searcher.close()

    def _open(self) -> Any:
        from whoosh import fields, index

        if not os.path.isdir(self._folder):
            # Created aside, so that no reader meets a folder without an index in it.
            fresh = f"{self._folder}.new"
            os.makedirs(fresh, exist_ok=True)
            schema = fields.Schema(note=fields.ID(stored=True), terms=fields.KEYWORD(scorable=True))
            index.create_in(fresh, schema)
            os.rename(fresh, self._folder)
        return index.open_dir(self._folder)


def _merge_smallest(writer: Any, segments: list[Any]) -> list[Any]:
    """Merge segments of like size only: Whoosh's own policy may rewrite all for one memory."""
    from whoosh.reading import SegmentReader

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
