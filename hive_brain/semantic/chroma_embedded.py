"""Chroma in this process.

A damaged Chroma folder crashes the process natively, past any `except`. So a folder is opened
only if it is byte for byte what was last closed; otherwise it is set aside and filled again.
"""

import json
import logging
import os
import zlib
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from hive_brain.index.stores import set_aside
from hive_brain.semantic.chroma_store import CONFIGURATION, ChromaStore

log = logging.getLogger(__name__)


@contextmanager
def embedded_chroma(folder: Path) -> Iterator[ChromaStore]:
    seal = Path(f"{folder}.seal")
    if folder.exists() and not (seal.exists() and seal.read_bytes() == _checksums(folder)):
        log.warning("rebuilding the vector store: it changed, or was not closed cleanly")
        set_aside(str(folder))
    seal.unlink(missing_ok=True)
    folder.mkdir(exist_ok=True)
    # Chroma reads a `.env` in the working folder when it is imported.
    with chdir(folder):
        import chromadb.config

        settings = chromadb.config.Settings(
            anonymized_telemetry=False, chroma_otel_granularity="none"
        )
        client: Any = chromadb.PersistentClient(folder, settings)
    store = ChromaStore(
        lambda name: client.get_or_create_collection(
            name, configuration=CONFIGURATION, embedding_function=None
        )
    )
    try:
        yield store
    finally:
        client.close()
        seal.write_bytes(_checksums(folder))


def _checksums(folder: Path) -> bytes:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return json.dumps({os.path.relpath(path, folder): _checksum(path) for path in files}).encode()


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
