"""Keywords over every passage, in Tantivy."""

import json
import math
import os
import zlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, cast

from tantivy import Document, Index, IndexWriter, Occur, Query, SchemaBuilder, Searcher

from hive_brain.index.engine import CandidateRequest, search_until_enough
from hive_brain.index.entry import IndexedFile

_FOOTER_END = (1337).to_bytes(4, "little")
_MOST_TIED = 5000
# So few notes are quicker to name to Tantivy than to pick out of all that it finds.
_NAMED_UP_TO = 2000
_WRITER_HEAP_BYTES = 48_000_000
# Terms come ready from our analyzer, so Tantivy only splits them at spaces.
_SCHEMA = (
    SchemaBuilder()
    .add_integer_field("note", indexed=True, fast=True)
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .add_text_field("words", tokenizer_name="whitespace", index_option="basic")
    .build()
)


class _View:
    """The index as of one commit, with figures that leave deleted passages out."""

    def __init__(self, index: Index, folder: Path) -> None:
        while True:
            index.reload()
            self.searcher, segments = index.searcher(), _segments(folder)
            if len(segments) == self.searcher.num_segments:  # Else a merge came between.
                break
        self._with_deleted = sum(segment["max_doc"] for segment in segments)
        self.frequency = lru_cache(1024)(partial(_count, self.searcher))

    def boosted(self, term: str, weight: float) -> Query:
        """A query for a term, corrected since Tantivy's rarity counts deleted passages."""
        if (live := self.searcher.num_docs) < self._with_deleted:
            assumed = _rarity(self.searcher.doc_freq("terms", term), self._with_deleted)
            weight *= _rarity(self.frequency(term), live) / assumed
        return Query.boost_query(_term(term), weight)


class TantivyEngine:
    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._folder.mkdir(exist_ok=True)
        self._index = Index(_SCHEMA, folder)
        self._index.config_reader("manual")
        self._view = _View(self._index, self._folder)
        self._writer: IndexWriter | None = None

    def remove(self, notes: list[int]) -> None:
        if notes:
            self._writing().delete_documents_by_query(Query.term_set_query(_SCHEMA, "note", notes))

    def add(self, note: int, record: IndexedFile) -> None:
        writer = self._writing()
        for position, terms in enumerate(record.passage_terms):
            document = Document()
            document.add_integer("note", note)
            document.add_text("terms", terms)
            if position == 0:
                document.add_text("words", record.words)
            writer.add_document(document)

    def commit(self) -> None:
        if self._writer:
            self._writer.commit()
            self._view = _View(self._index, self._folder)

    def propose(self, request: CandidateRequest) -> list[int]:
        only = request.selection.only
        if only is None or len(only) > _NAMED_UP_TO:
            return search_until_enough(self._search, request)
        return search_until_enough(partial(self._search, among=only), request, applies_filters=True)

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            with suppress(ValueError):  # Only tidying, which the next writer makes up for.
                writer.garbage_collect_files()
                writer.wait_merging_threads()

    def verify(self) -> None:
        """Check each file against the checksum in its footer. Merging a damaged one aborts."""
        for file in self._segment_files():
            data = file.read_bytes()
            footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
            if json.loads(data[footer:-8])["crc"] != zlib.crc32(memoryview(data)[:footer]):
                raise ValueError(f"{file.name} does not match its checksum")

    def is_whole(self) -> bool:
        """A quick look for files that were cut short or deleted."""
        try:
            for file in self._segment_files():
                with suppress(FileNotFoundError), file.open("rb") as opened:  # Merged meanwhile.
                    opened.seek(-len(_FOOTER_END), os.SEEK_END)
                    if opened.read() != _FOOTER_END:
                        return False
        except (OSError, ValueError):
            return False
        return True

    def count_passages(self) -> int:
        return self._view.searcher.num_docs

    def frequency(self, term: str) -> int:
        """How many passages hold the term. Tantivy's `doc_freq` would count deleted ones too."""
        return self._view.frequency(term)

    def terms_starting(self, prefix: str) -> list[str]:
        """The terms with this prefix, even if their passages were deleted; `frequency` tells."""
        return [term for term, _ in self._view.searcher.terms_with_prefix("terms", prefix)]

    def words_starting(self, prefix: str) -> list[str]:
        """The unstemmed words with this prefix, even if their passages were deleted."""
        return [word for word, _ in self._view.searcher.terms_with_prefix("words", prefix)]

    def _search(
        self, terms: Mapping[str, float], limit: int, among: Collection[int] = ()
    ) -> list[int]:
        """The notes of the best `limit` passages, best first. With `among`, only those notes."""
        view = self._view
        searcher = view.searcher
        query = Query.boolean_query(
            [(Occur.Should, view.boosted(t, weight)) for t, weight in terms.items()]
        )
        if among:
            query = _within(query, Query.term_set_query(_SCHEMA, "note", list(among)))
        # Tantivy puts equals in the order of their indexing. So that this does not decide which
        # are recalled, fetch all that tie for the last place.
        fetched = 2 * limit
        hits = searcher.search(query, fetched, count=False).hits
        if len(hits) == fetched and _rank(hits[-1][0]) == _rank(hits[limit - 1][0]):
            hits = searcher.search(query, fetched + _MOST_TIED, count=False).hits
        notes = cast(list[int], searcher.fast_field_values("note", [place for _, place in hits]))
        ranked = sorted(zip((_rank(score) for score, _ in hits), notes, strict=True))
        return [note for _, note in ranked[:limit]]

    def _segment_files(self) -> list[Path]:
        segments = {segment["segment_id"].replace("-", "") for segment in _segments(self._folder)}
        return [file for file in self._folder.iterdir() if file.stem in segments]

    def _writing(self) -> IndexWriter:
        self._writer = self._writer or self._index.writer(_WRITER_HEAP_BYTES, num_threads=1)
        return self._writer


def _segments(folder: Path) -> Any:
    return json.loads((folder / "meta.json").read_bytes())["segments"]


def _within(query: Query, condition: Query) -> Query:
    return query.and_must_match(Query.const_score_query(condition, 0))


def _count(searcher: Searcher, term: str) -> int:
    return int(searcher.search(_term(term), 1).count)  # type: ignore[attr-defined]


def _rarity(holders: int, total: int) -> float:
    """How rare a term is, as BM25 has it."""
    return math.log((total + 1) / (holders + 0.5))


def _rank(score: float) -> float:
    """A sort key for a score. Rounded, as its last bits depend on the order of the sum."""
    return -round(score, 4)


def _term(term: str) -> Query:
    return Query.term_query(_SCHEMA, "terms", term, index_option="freq")
