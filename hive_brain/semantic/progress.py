"""The vectors' files, and what can be told from them and done to them with no model."""

import os
from contextlib import closing
from itertools import starmap
from pathlib import Path

import msgspec
from msgspec import Struct

from hive_brain.core.dirs import VaultDirs
from hive_brain.core.settings import Embeddings
from hive_brain.index.catalog import Catalog
from hive_brain.index.entry import key_of
from hive_brain.index.indexer import Indexer
from hive_brain.index.stores import Stores

NOTES_CACHE, HISTORY_CACHE = "cache.db", "history-cache.db"
SWITCHED_OFF = "embeddings are switched off in config.toml"


class EmbeddingState(Struct, frozen=True):
    semantic: bool
    pending: int
    # What is going on, or why there are no embeddings.
    detail: str | None = None


def vectors_folder(dirs: VaultDirs) -> str:
    return dirs.file("vectors")


def label_file(dirs: VaultDirs) -> str:
    """The file with the settings by which the stored vectors were made."""
    return f"{vectors_folder(dirs)}/model.json"


def model_in_use(dirs: VaultDirs) -> str | None:
    try:
        with open(label_file(dirs), "rb") as file:
            return msgspec.json.decode(file.read(), type=Embeddings).model
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def failure_file(dirs: VaultDirs) -> str:
    """The file that says why the model last failed."""
    return dirs.file("model-failure")


def state_at_rest(dirs: VaultDirs, settings: Embeddings, indexer: Indexer) -> EmbeddingState:
    """How far embedding is, judged from the files alone."""
    if not settings.enabled:
        return EmbeddingState(False, 0, SWITCHED_OFF)
    if os.path.exists(failure_file(dirs)):
        with open(failure_file(dirs), encoding="utf-8") as file:
            return EmbeddingState(False, 0, file.read())
    folder = vectors_folder(dirs)
    catalogs = {f"{folder}/{NOTES_CACHE}": indexer.stores.catalog}
    is_begun = settings.model in ("", model_in_use(dirs)) and all(map(os.path.exists, catalogs))
    if history := indexer.history.stores:
        catalogs[f"{folder}/{HISTORY_CACHE}"] = history.catalog
    if not is_begun:
        return EmbeddingState(False, sum(each.count_passages() for each in catalogs.values()))
    return EmbeddingState(True, sum(starmap(_count_missing, catalogs.items())))


def erase_unused_vectors(dirs: VaultDirs, cache_name: str, stores: Stores | None) -> None:
    """Erase from a cache the vectors of the passages and words that its stores no longer hold."""
    path = f"{vectors_folder(dirs)}/{cache_name}"
    Path(f"{path}.damaged").unlink(missing_ok=True)
    if stores and os.path.exists(path):
        from hive_brain.semantic.cache import VectorCache  # Loads numpy.

        words = map(key_of, stores.passages.words_starting(""))
        with closing(VectorCache(path)) as cache:
            cache.drop(cache.keys.difference(words, stores.catalog.vector_keys()))


def _count_missing(path: str, catalog: Catalog) -> int:
    if not os.path.exists(path):
        return catalog.count_passages()
    from hive_brain.semantic.cache import VectorCache  # Loads numpy.

    with closing(VectorCache(path)) as cache:
        return len(catalog.vector_keys() - cache.keys)
