"""Nearest-neighbour search in Chroma.

A damaged Chroma folder crashes the process natively, past any `except`. So a folder is opened
only if it is byte for byte what was last closed; otherwise it is set aside and filled again.
"""

import contextlib
import json
import logging
import os
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hive_brain.index.catalog import VectorSlot
from hive_brain.index.stores import set_aside
from hive_brain.semantic.cache import Vectors

_NAMES = {True: "memories", False: "passages"}
_PAGE = 5000

log = logging.getLogger(__name__)


class ChromaStore:
    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._seal = Path(f"{folder}.seal")
        if self._folder.exists() and not self._is_sealed():
            log.warning("rebuilding the vector store: it changed, or was not closed cleanly")
            set_aside(folder)
        self._seal.unlink(missing_ok=True)
        self._folder.mkdir(exist_ok=True)
        # Chroma reads a `.env` in the working folder when it is imported.
        with contextlib.chdir(folder):
            import chromadb.config

            settings = chromadb.config.Settings(anonymized_telemetry=False)
            self._client: Any = chromadb.PersistentClient(folder, settings)
        self._collections: dict[bool, Any] = {
            is_memory: self._client.get_or_create_collection(
                name,
                embedding_function=None,
                configuration={"hnsw": {"space": "ip", "ef_search": 64}},
            )
            for is_memory, name in _NAMES.items()
        }
        self._keys = {kind: set(_all_keys(c)) for kind, c in self._collections.items()}

    def __contains__(self, slot: VectorSlot) -> bool:
        return slot.key in self._keys[slot.is_memory]

    def slots(self) -> set[VectorSlot]:
        return {VectorSlot(kind, key) for kind, keys in self._keys.items() for key in keys}

    def add(self, vectors: Mapping[VectorSlot, Vectors]) -> None:
        for kind, collection in self._collections.items():
            if new := {s.key: vector for s, vector in vectors.items() if s.is_memory == kind}:
                collection.add(ids=list(map(str, new)), embeddings=list(new.values()))
                self._keys[kind].update(new)

    def remove(self, slots: set[VectorSlot]) -> None:
        for kind, collection in self._collections.items():
            keys = [slot.key for slot in slots if slot.is_memory == kind and slot in self]
            for start in range(0, len(keys), _PAGE):
                collection.delete(ids=list(map(str, keys[start : start + _PAGE])))
            self._keys[kind].difference_update(keys)

    def nearest(self, vector: Vectors, limit: int, *, is_memory: bool) -> list[int]:
        if not (limit := min(limit, len(self._keys[is_memory]))):
            return []
        found = self._collections[is_memory].query(vector, n_results=limit, include=[])
        return list(map(int, found["ids"][0]))

    def close(self) -> None:
        self._client.close()
        self._seal.write_text(json.dumps(self._checksums()))

    def _is_sealed(self) -> bool:
        return (
            self._seal.exists()
            and self._seal.read_bytes() == json.dumps(self._checksums()).encode()
        )

    def _checksums(self) -> dict[str, int]:
        files = sorted(path for path in self._folder.rglob("*") if path.is_file())
        return {os.path.relpath(path, self._folder): _checksum(path) for path in files}


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def _all_keys(collection: Any) -> Iterable[int]:
    for offset in range(0, collection.count(), _PAGE):
        yield from map(int, collection.get(include=[], limit=_PAGE, offset=offset)["ids"])
