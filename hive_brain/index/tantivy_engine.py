"""Keywords over every passage, in Tantivy."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import cast

from tantivy import Document, Index, IndexWriter, Occur, Query, SchemaBuilder

from hive_brain.index.entry import Record

_WRITER_HEAP_BYTES = 48_000_000
# Terms come ready from our analyzer, so Tantivy only splits them at spaces.
_SCHEMA = (
    SchemaBuilder()
    .add_integer_field("note", indexed=True, fast=True)
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .add_text_field("words", tokenizer_name="whitespace", index_option="basic")
    .add_text_field("scope", tokenizer_name="raw", index_option="basic")
    .build()
)


class TantivyEngine:
    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._folder.mkdir(exist_ok=True)
        self._index = Index(_SCHEMA, folder)
        self._index.config_reader("manual")
        self._searcher = self._index.searcher()
        self._writer: IndexWriter | None = None

    def remove(self, notes: list[int]) -> None:
        if notes:
            self._writing().delete_documents_by_query(Query.term_set_query(_SCHEMA, "note", notes))

    def add(self, note: int, record: Record) -> None:
        writer = self._writing()
        for position, terms in enumerate(record.passage_terms):
            document = Document()
            document.add_integer("note", note)
            document.add_text("terms", terms)
            if record.scope:
                document.add_text("scope", record.scope)
            if position == 0:
                document.add_text("words", record.words)
            writer.add_document(document)

    def commit(self) -> None:
        if self._writer:
            self._writer.commit()
            self._index.reload()
            self._searcher = self._index.searcher()

    def search(self, terms: Mapping[str, float], limit: int, scope: str | None = None) -> list[int]:
        """With a `scope`, only among the memories of one project."""
        searcher = self._searcher
        query = Query.boolean_query(
            [(Occur.Should, Query.boost_query(_term(t), weight)) for t, weight in terms.items()]
        )
        if scope:
            within = Query.term_query(_SCHEMA, "scope", scope, index_option="basic")
            query = query.and_must_match(Query.const_score_query(within, 0))
        hits = searcher.search(query, limit, count=False).hits
        return cast(list[int], searcher.fast_field_values("note", [place for _, place in hits]))

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.garbage_collect_files()
            writer.wait_merging_threads()

    def verify(self) -> None:
        """Check each file against the checksum in its footer. Merging a damaged one aborts."""
        meta = json.loads((self._folder / "meta.json").read_bytes())
        segments = {segment["segment_id"].replace("-", "") for segment in meta["segments"]}
        for file in self._folder.iterdir():
            if file.stem in segments:
                data = file.read_bytes()
                footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
                if json.loads(data[footer:-8])["crc"] != zlib.crc32(memoryview(data)[:footer]):
                    raise ValueError(f"{file.name} does not match its checksum")

    def count_passages(self) -> int:
        return self._searcher.num_docs

    def frequency(self, term: str) -> int:
        """How many passages hold the term. Tantivy's `doc_freq` would count deleted ones too."""
        return int(self._searcher.search(_term(term), 1).count)  # type: ignore[attr-defined]

    def terms_starting(self, prefix: str) -> list[str]:
        """May include terms whose passages were deleted; `frequency` tells."""
        return [term for term, _ in self._searcher.terms_with_prefix("terms", prefix)]

    def words_starting(self, prefix: str) -> list[str]:
        """The same for unstemmed words."""
        return [word for word, _ in self._searcher.terms_with_prefix("words", prefix)]

    def _writing(self) -> IndexWriter:
        self._writer = self._writer or self._index.writer(_WRITER_HEAP_BYTES, num_threads=1)
        return self._writer


def _term(term: str) -> Query:
    return Query.term_query(_SCHEMA, "terms", term, index_option="freq")
