"""What an embedding model must do, and the prefixes that queries and passages need."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from hive_brain.core.settings import Embeddings
from hive_brain.semantic.cache import Vectors

Report = Callable[[str], None]

# Models that were trained with a prefix and do not say so in their files: (query, passage).
_PREFIXES = {
    "e5-": ("query: ", "passage: "),
    "nomic-embed": ("search_query: ", "search_document: "),
    "-en-v1.5": ("Represent this sentence for searching relevant passages: ", ""),
    "mxbai-embed": ("Represent this sentence for searching relevant passages: ", ""),
}


class Embedder(Protocol):
    query_prefix: str
    passage_prefix: str

    def embed(self, texts: list[str], *, urgent: bool) -> Vectors:
        """A unit vector for each text, or ModelUnavailableError. Urgent: a query waits."""

    def knows(self, word: str) -> bool:
        """Whether the model's vocabulary shows this to be a real word."""

    def close(self) -> None:
        """End its threads and connections."""


def embed_queries(embedder: Embedder, texts: list[str]) -> Vectors:
    return embedder.embed([embedder.query_prefix + text for text in texts], urgent=True)


def embed_passages(embedder: Embedder, texts: list[str], *, urgent: bool = False) -> Vectors:
    return embedder.embed([embedder.passage_prefix + text for text in texts], urgent=urgent)


def prefixes(settings: Embeddings, declared: tuple[str, str] = ("", "")) -> tuple[str, str]:
    """The prefixes of queries and passages: as set, else as declared, else as the family needs."""
    family = next((pair for mark, pair in _PREFIXES.items() if mark in settings.model), declared)
    query, passage = declared if any(declared) else family
    return (
        query if settings.query_prefix is None else settings.query_prefix,
        passage if settings.passage_prefix is None else settings.passage_prefix,
    )


def unit(vectors: ArrayLike) -> Vectors:
    """The vectors, scaled to length 1."""
    array = np.asarray(vectors, np.float32)
    return np.asarray(array / np.maximum(np.linalg.norm(array, axis=-1, keepdims=True), 1e-9))
