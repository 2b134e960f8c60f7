"""How far embedding is, and the files that tell so when no daemon runs."""

import os
from contextlib import closing

import msgspec
from msgspec import Struct

from hive_brain.core.dirs import VaultDirs
from hive_brain.core.settings import Embeddings
from hive_brain.index.catalog import Catalog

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


def state_at_rest(dirs: VaultDirs, settings: Embeddings, catalog: Catalog) -> EmbeddingState:
    """How far embedding is, judged from the files alone."""
    if not settings.enabled:
        return EmbeddingState(False, 0, SWITCHED_OFF)
    if os.path.exists(failure_file(dirs)):
        with open(failure_file(dirs), encoding="utf-8") as file:
            return EmbeddingState(False, 0, file.read())
    path = f"{vectors_folder(dirs)}/cache.db"
    if settings.model not in ("", model_in_use(dirs)) or not os.path.exists(path):
        return EmbeddingState(False, catalog.count_passages())
    from hive_brain.semantic.cache import VectorCache  # Loads numpy.

    with closing(VectorCache(path)) as cache:
        return EmbeddingState(True, len({slot.key for slot in catalog.vector_slots()} - cache.keys))
