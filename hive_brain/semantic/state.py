"""How far embedding is. Kept in a file too, for `status` when no daemon runs."""

import os
from contextlib import closing

import msgspec
from msgspec import Struct

from hive_brain.index.catalog import Catalog
from hive_brain.place import Place
from hive_brain.settings import Embeddings

SWITCHED_OFF = "embeddings are switched off in config.toml"


class EmbeddingState(Struct, frozen=True):
    semantic: bool
    pending: int
    # What is going on, or why there are no embeddings.
    detail: str | None = None


def vectors_folder(place: Place) -> str:
    return place.file("vectors")


def label_file(place: Place) -> str:
    """Holds the settings with which the stored vectors were made."""
    return f"{vectors_folder(place)}/model.json"


def model_in_use(place: Place) -> str | None:
    try:
        with open(label_file(place), "rb") as file:
            return msgspec.json.decode(file.read(), type=Embeddings).model
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def failure_file(place: Place) -> str:
    return place.file("model-failure")


def state_at_rest(place: Place, settings: Embeddings, catalog: Catalog) -> EmbeddingState:
    if not settings.enabled:
        return EmbeddingState(False, 0, SWITCHED_OFF)
    if os.path.exists(failure_file(place)):
        with open(failure_file(place), encoding="utf-8") as file:
            return EmbeddingState(False, 0, file.read())
    path = f"{vectors_folder(place)}/cache.db"
    if settings.model not in ("", model_in_use(place)) or not os.path.exists(path):
        return EmbeddingState(False, catalog.count_passages())
    from hive_brain.semantic.cache import VectorCache

    with closing(VectorCache(path)) as cache:
        return EmbeddingState(True, len({slot.key for slot in catalog.vector_slots()} - cache.keys))
